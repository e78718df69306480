// The team's messages, and the box in which the person writes one.

import { act } from "./api.js";
import { deliberate } from "./deliberate.js";
import { el, fill, linkTo, problem, redraw, visible, when } from "./dom.js";
import { bind, recall, remember } from "./storage.js";

/** @import {Board} from "./team.js" */
/**
 * @typedef {object} Message
 * @property {string} id
 * @property {string} from
 * @property {string} to
 * @property {string} at
 * @property {string} text
 * @property {string} [reply_to]
 * @property {string[]} [acked_by]
 * @property {boolean} [corrected]
 * @property {boolean} [redacted]
 * @property {boolean} [cut]
 */

const everyone = "#general";
const recipient = Object.assign(el("select", ""), { ariaLabel: "Recipient" });
const text = Object.assign(el("textarea", "note"), { rows: 1, placeholder: "Write to your agents", ariaLabel: "Message" });
const send = deliberate("Send", "go", submit);
const state = Object.assign(el("div", "aside"), { role: "status" });
/** @type {Board | undefined} */
let board;

export const composer = Object.assign(el("div", "panel", text, el("footer", "", el("label", "", "To ", recipient), send), state), { id: "composer", tabIndex: -1 });

text.addEventListener("keydown", (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && submit());
recipient.addEventListener("change", () => choose(recipient.value));

/** @param {Board} next */
export function showComposer(next) {
  const moved = next.project !== board?.project;
  board = next;
  drawRecipients();
  if (!moved) return;
  bind(text, `message ${board.project}`, () => {
    drawRecipients();
    describe();
  });
  describe();
}

/** @param {string} agent */
export function writeTo(agent) {
  choose(agent);
  text.focus();
}

/**
 * Stores the recipient, so that a message that is kept for one agent never comes back addressed to all.
 * @param {string} name
 */
function choose(name) {
  remember(`recipient ${board?.project}`, name === everyone ? "" : name);
  drawRecipients();
  describe();
}

/** Lists who can be written to. The one that is chosen stays listed. */
function drawRecipients() {
  if (!board) return;
  const chosen = recall(`recipient ${board.project}`) || everyone;
  const names = new Set([everyone, ...board.agents.map(({ agent }) => agent), ...board.names, chosen]);
  redraw(recipient, [...names].map((name) => new Option(name === everyone ? "Every agent" : visible(name), name)));
  if (recipient.value !== chosen) recipient.value = chosen;
}

function describe() {
  const written = text.value.trim() !== "";
  const away = recipient.value !== everyone && !board?.agents.some(({ agent, online }) => online && agent === recipient.value);
  send.ariaDisabled = String(!written || text.readOnly);
  fill(state, written && "Not sent yet. ", away && `${recipient.value} is not running, so a message will wait for it.`);
}

async function submit() {
  if (!board || send.ariaDisabled === "true") return;
  const { project, agents } = board, to = recipient.value;
  // An agent reads only the branch of the conversation that it is on.
  const branch = agents.find(({ agent }) => agent === to)?.branch ?? board.branch;
  text.readOnly = true;
  describe();
  /** @type {unknown} */
  const failure = await act(project, "tell", { to, text: text.value, branch }).then(() => remember(`message ${project}`, ""), (thrown) => thrown);
  text.readOnly = false;
  if (!failure && board.project === project) text.value = "";
  describe();
  fill(state, failure ? problem(failure) : `Sent to ${to}${branch === board.branch ? "" : `, in the conversation ${branch}`}.`);
}

/**
 * @param {Message} message
 * @param {Board} board
 * @returns {HTMLElement}
 */
export function drawMessage({ id, from, to, at, text, reply_to, acked_by = [], corrected, redacted, cut }, { you, branch }) {
  const whole = { view: "team", id, query: { branch } };
  const named = (/** @type {string} */ name) => (name === you ? "you" : name);
  return el("li", from === you || to === you ? "yours" : "",
    el("p", "aside", el("b", "", named(from)), reply_to ? " replied to " : " to ", named(to), " · ", linkTo(whole, "", when(at)),
      corrected && !redacted && " · corrected",
      from === you && (acked_by.length > 0 ? ` · acknowledged by ${acked_by.join(", ")}` : " · not acknowledged yet")),
    redacted ? el("p", "aside", "Redacted by its author.") : el("p", cut ? "prose cut" : "prose", text),
    cut && linkTo(whole, "inline", "Read all of it"));
}
