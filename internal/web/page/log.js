// The audit trail in plain words, a page at a time, newest first.

import { address, go, replace } from "./address.js";
import { readView } from "./api.js";
import { el, empty, linkTo, problem, redraw } from "./dom.js";

/** @import {Target} from "./address.js" */
/** @import {Place, View} from "./shell.js" */
/**
 * @typedef {object} LogRow
 * @property {number} seq
 * @property {string} at
 * @property {string} who
 * @property {string} what
 * @property {string} type
 * @property {string} [branch]
 * @property {string} [subject]
 * @property {string} [question]
 * @property {string} [kind]
 * @property {string} [topic]
 * @property {string} [text]
 */
/** @typedef {{rows: LogRow[], older?: number, on_hub: boolean, failure?: Error}} LogPage */

const clock = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" });
const kinds = {
  "": "All events", question: "Questions and approvals", "question.decided": "Decisions", ledger: "Proposals and reviews", handoff: "Handoffs",
  task: "Tasks", message: "Messages", lock: "Locks", vote: "Votes", member: "Members",
};

const search = Object.assign(el("input", ""), { id: "log-search", type: "search", placeholder: "Search the log", ariaLabel: "Search the log" });
const kind = Object.assign(el("select", "", ...Object.entries(kinds).map(([type, label]) => new Option(label, type))), { id: "log-kind", ariaLabel: "Kind of event" });
const journals = el("span", "links"), chips = el("span", "chips"), pager = el("p", "pager");
const events = Object.assign(el("div", ""), { id: "events" });
let typing = 0;

/** @type {View} */
export const log = {
  name: "log",
  label: "Log",
  root: Object.assign(el("section", "", el("div", "heading", el("h1", "", "Log"), journals), el("div", "search-bar", search, kind, chips), events, pager), { id: "log" }),
  show,
  key: ({ key }) => {
    if (key === "/") search.focus();
    if (key === "Escape") search.blur();
    return key === "/";
  },
};

/**
 * @param {Record<string, string>} filters
 * @returns {Target} the newest page of the present log, with those filters changed
 */
function filtered(filters) {
  const here = address();
  return { ...here, query: { ...here.query, before: "", ...filters } };
}

kind.addEventListener("change", () => go(filtered({ type: kind.value })));
search.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(() => {
    typing = 0;
    if (address().view === log.name) replace(filtered({ search: search.value }));
  }, 150);
});

/** @param {Place} place its id is "hub" for the hub's log */
async function show({ project, id, query }) {
  const hub = id === "hub";
  const { type = "", subject = "", who = "", search: words = "", before = "" } = query;
  if (!typing) search.value = address().query.search ?? "";
  kind.value = type;
  /** @type {LogPage} */
  const page = await readView(project, "log", { hub, type, subject, who, search: words, before: Number(before) || 0 }).catch((failure) => ({ rows: [], on_hub: hub, failure }));
  const kept = { ...query, before: "" };
  redraw(journals, !page.on_hub ? [] : [
    linkTo({ query: kept }, hub ? "quiet" : "quiet on", "This machine"),
    linkTo({ id: "hub", query: kept }, hub ? "quiet on" : "quiet", "Hub"),
  ]);
  redraw(chips, [who && linkTo(filtered({ who: "" }), "quiet on", `By ${who} ×`), subject && linkTo(filtered({ subject: "" }), "quiet on", `About ${subject} ×`)]);
  const none = type || subject || who || words
    ? empty("No event matches", page.older ? "Not among the last few thousand, that is. Older ones may." : "Try fewer words or filters.")
    : empty("Nothing to show", "Each step that an agent or a person takes is listed here.");
  redraw(events, page.failure ? [problem(page.failure)] : page.rows.length > 0 ? page.rows.map((row) => drawEvent(row, target(row, hub, page.on_hub))) : [none]);
  redraw(pager, [before && linkTo(filtered({}), "quiet", "Newest"), page.older ? linkTo(filtered({ before: String(page.older) }), "quiet", "Older") : null]);
}

/**
 * @param {LogRow} row
 * @param {boolean} hub whether the row is the hub's
 * @param {boolean} onHub
 * @returns {Target | undefined} the page of what the event concerns. Questions stay on their machine, and the team's work is in one journal.
 */
function target({ question, kind, subject = "", branch = "" }, hub, onHub) {
  if (question && !hub) return { view: "question", id: question };
  if (subject.startsWith("ldg-") && kind !== "review") return { view: "proposals", id: subject };
  if (/^(task|msg)-\d+$/.test(subject) && hub === onHub) return { view: "team", id: subject, query: { branch } };
}

/**
 * @param {LogRow} row
 * @param {Target} [about]
 * @returns {HTMLElement}
 */
function drawEvent({ seq, at, who, what, type, subject, topic, text }, about) {
  const title = topic ?? text;
  return el("div", "event",
    el("span", "at", clock.format(new Date(at))),
    el("div", "what",
      el("p", "", linkTo(filtered({ who }), "who", who), ` ${what}`),
      about ? el("p", "", linkTo(about, "inline", title ?? about.id)) : title && el("p", "", title),
      topic && text && el("p", "aside", text)),
    el("span", "source", el("code", "", `${seq} ${type}`), subject && Object.assign(linkTo(filtered({ subject, who: "", type: "", search: "" }), "", el("code", "", subject)), { title: "All events about this" })));
}
