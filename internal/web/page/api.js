// The server's routes, and the token that opens them.

/**
 * @typedef {object} Ask
 * @property {string} id
 * @property {string} project
 * @property {string} question
 * @property {string} askedBy
 * @property {string} askedAt
 * @property {string} expiryAt
 * @property {"pending" | "go" | "deny"} status
 * @property {string | null} decidedAt
 * @property {string | null} by
 * @property {boolean} expired
 * @property {string[]} [options]
 * @property {string} [choice]
 * @property {string} [note]
 * @property {string} [channel]
 * @property {string} [action]
 * @property {string} [digest]
 * @property {string} [subject]
 * @property {string} [context]
 */
/** @typedef {{id: string, name: string, label: string, repoPath: string}} Project */
/** @typedef {{code: string, message: string, hint: string}} Fault */
/** @typedef {{asks: Ask[], more?: number, projects: Project[], problems?: Fault[], hubsDown?: (Fault & {project: string})[]}} Model */
/** @typedef {{id: string, decision: "go" | "deny", choice?: string, note?: string}} Answer */

/** A request that the server refused, or that did not reach it. */
export class Refusal extends Error {
  /** @param {Fault} fault */
  constructor(fault) {
    super(fault.message);
    this.code = fault.code;
    // The server's hint for this one is for agents.
    this.hint = fault.code === "hub-unreachable" ? "Questions and proposals work without it. This page catches up when the hub is back." : fault.hint;
  }
}

/**
 * Moves the token from the address to the tab's storage, which only this host and port can read.
 * @returns {string}
 */
function takeToken() {
  const given = new URLSearchParams(location.search).get("token");
  history.replaceState(null, "", "/" + location.hash);
  try {
    if (given) sessionStorage.setItem("token", given);
    return sessionStorage.getItem("token") ?? "";
  } catch {
    return given ?? ""; // storage is turned off, so a reload will need the link again
  }
}

const token = takeToken();

/** The name under which tabs share the server's news. Only those with the same token know it. */
export const streamName = `events ${token}`;

/**
 * Opens the present address under another name of this server, and takes the token along.
 * @param {string} hostname
 */
export function reopenOn(hostname) {
  location.assign(Object.assign(new URL(location.href), { hostname, search: `token=${token}` }));
}

/**
 * @param {string} path
 * @param {RequestInit} [init]
 * @returns {Promise<Response>}
 */
async function request(path, init = {}) {
  // A placeholder keeps a tab with no token from being served as an orchestrator, without approvals.
  const headers = { ...init.headers, Authorization: `Bearer ${token || "none"}` };
  // Under no-referrer some browsers send a POST with "Origin: null".
  const response = await fetch(path, { ...init, headers, referrerPolicy: "strict-origin" }).catch(() => {
    throw new Refusal({ code: "offline", message: "The inbox did not answer", hint: "Check that ledger-mcp ui is running, and try again." });
  });
  if (!response.ok) throw new Refusal(await response.json());
  return response;
}

/**
 * @template T
 * @param {string} path
 * @returns {Promise<T>}
 */
async function get(path) {
  return (await request(path, { signal: AbortSignal.timeout(30_000) })).json();
}

/**
 * @param {string} id
 * @returns {Promise<Ask>} the question with all that it covers
 */
export function readAsk(id) {
  return get(`/ask/${encodeURIComponent(id)}`);
}

/**
 * @template T
 * @param {string} path
 * @param {unknown} body
 * @returns {Promise<T>}
 */
async function post(path, body) {
  return (await request(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: encode(body) })).json();
}

/**
 * @param {unknown} value
 * @returns {string} JSON with no half of a surrogate pair, which the server would refuse
 */
function encode(value) {
  return JSON.stringify(value, (_, part) => (typeof part === "string" ? part.toWellFormed() : part));
}

/**
 * Runs a verb that reads: a `view` route of views.go.
 * @template T
 * @param {string} project
 * @param {string} name
 * @param {unknown} [args] the verb's arguments
 * @returns {Promise<T>} its result; a {@link Refusal} is thrown
 */
export function readView(project, name, args) {
  return get(`/view/${project}/${name}?${new URLSearchParams(args === undefined ? {} : { args: encode(args) })}`);
}

/**
 * Runs a verb that changes something, as the person: an `action` route of views.go.
 * @template T
 * @param {string} project
 * @param {string} name
 * @param {unknown} args the verb's arguments
 * @returns {Promise<T>} its result; a {@link Refusal} is thrown
 */
export function act(project, name, args) {
  return post(`/act/${project}/${name}`, args);
}

/**
 * @param {Answer} answer
 * @returns {Promise<Ask>}
 */
export function sendAnswer(answer) {
  return post("/answer", answer);
}

/**
 * Yields the model after each change and null for each pulse, until the connection ends. EventSource
 * is no use here: it cannot send the token in a header.
 * @param {AbortSignal} signal
 * @returns {AsyncGenerator<Model | null>}
 */
export async function* models(signal) {
  const { body } = await request("/events?pulse", { signal });
  if (!body) return;
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; ; ) {
    const { value, done } = await reader.read();
    if (done) return;
    const events = (rest + value).split("\n\n");
    rest = events.pop() ?? "";
    const latest = events.findLast((event) => event.startsWith("data: "));
    yield latest ? JSON.parse(latest.slice("data: ".length)) : null;
  }
}
