// One question at an address of its own, whatever became of it.

import { replace } from "./address.js";
import { readAsk } from "./api.js";
import { Card } from "./card.js";
import { el, fill, linkTo, redraw, when } from "./dom.js";

/** @import {Ask} from "./api.js" */
/** @import {Child} from "./dom.js" */
/** @import {Place, View} from "./shell.js" */

const links = el("span", "links"), ending = el("div", ""), holder = el("div", "");
/** @type {Card | undefined} */
let card;

/** @type {View} */
export const question = {
  name: "question",
  root: el("section", "single", el("div", "heading", el("h1", "", "Question"), links), holder, ending),
  show,
  key: (event) => card?.key(event) ?? false,
};

/** @param {Place} place its id is a question's */
async function show({ project, id }) {
  if (card?.ask.id !== id) for (const part of [holder, ending]) fill(part); // another question's buttons or answer must not stand under this address
  const ask = await readAsk(id);
  if (ask.project !== project) return replace({ project: ask.project, id });
  if (!card || !holder.firstChild) {
    card = new Card(ask, "opened");
    await card.load();
    card.pause();
    fill(holder, card.element);
  }
  if (ask.status !== "pending") card.settle(ask);
  redraw(links, [
    linkTo({ view: "log", query: { subject: ask.subject ?? ask.id } }, "quiet", "Its history"),
    linkTo({ view: "inbox" }, "quiet", "All that needs you"),
  ]);
  redraw(ending, [ask.decidedAt && el("p", "ending", ...tellEnding(ask, when(ask.decidedAt))), ask.note && el("p", "ending prose", `Note: ${ask.note}`)]);
}

/** @type {Record<string, string>} */
const channels = { web: "in the web inbox", terminal: "at a terminal", form: "in a form" };

/**
 * @param {Ask} ask
 * @param {HTMLElement} time when it was decided
 * @returns {Child[]}
 */
function tellEnding({ expired, by, status, channel = "", askedBy }, time) {
  const word = status === "go" ? "GO" : "No";
  if (expired) return ["It expired ", time, ` with no answer, which ${askedBy} takes as No. To allow it after all, have ${askedBy} ask again.`];
  if (by === "system") return ["It was withdrawn ", time, ", because it was no longer needed or its content changed."];
  if (channel === "relayed") return [`An agent or a program relayed ${word} `, time, ". Nothing shows that a person decided."];
  return [`You said ${word} ${channels[channel] ?? ""} `, time, "."];
}
