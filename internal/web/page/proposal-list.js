// The project's proposals, filtered and searched, with those that need the person first.

import { address, replace } from "./address.js";
import { readView } from "./api.js";
import { el, empty, link, linkTo, pill, redraw, when } from "./dom.js";
import { underMouse } from "./pointer.js";
import { failedFiles, signature, signerPill, statuses, statusPill } from "./standing.js";

/** @import {Place} from "./shell.js" */
/** @import {FailedFile, Person, Signer} from "./standing.js" */
/** @typedef {{id: string, title: string, from: string, to: string, createdAt: string, signer: Signer, status: string, revision: number, attention?: string, check_failed?: boolean}} Row */
/** @typedef {{proposals: Row[], counts: Record<string, number>, failures: FailedFile[], failed: number, you: Person}} Overview */

const pageRows = 50;
/** @type {Record<string, string>} */
const attentions = {
  asked: "An agent waits for your approval",
  revised: "Revised since your review",
  addressed: "Addressed to you",
  signoff: "Needs a signoff",
  contested: "Reviewers disagree",
  damaged: "A file about it is damaged",
};
const filters = { open: "Open", yours: "Needs you", ...Object.fromEntries(Object.entries(statuses).map(([name, [label]]) => [name, label])), all: "All" };

const search = Object.assign(el("input", "field"), { type: "search", placeholder: "Title, author or id", ariaLabel: "Search proposals" });
const failures = el("div", ""), tabs = el("div", "filters"), rows = el("div", "panel proposal-list"), more = el("div", "list-foot");
export const list = el("div", "", el("div", "heading", el("h1", "", "Proposals"), search), failures, tabs, rows, more);
/** The address and the order of the rows that are on the page. */
const shown = { hash: "", order: [""] };

search.addEventListener("input", () => replace({ query: { ...address().query, q: search.value, limit: "" } }));

/** @param {Place} place */
export async function showList({ project, query, refresh }) {
  const { filter = "open", q = "" } = query, limit = Number.parseInt(query.limit) || pageRows, { hash } = location;
  /** @type {Overview} */
  const { proposals, counts, failed, you, ...overview } = await readView(project, "proposals", { filter, search: q, limit });
  if (document.activeElement !== search) search.value = q;
  const which = failed === 1 ? "A file does not verify" : `${failed} files do not verify`;
  redraw(failures, [failed > 0 && failedFiles(`${which}. What one could be a rejection of is held up.`, overview.failures)]);
  redraw(tabs, Object.entries(filters).filter(([name]) => counts[name] || name === filter || name === "open").map(([name, label]) =>
    Object.assign(linkTo({ query: { filter: name, q } }, "", label, el("span", "", String(counts[name] ?? 0))), { ariaCurrent: name === filter ? "true" : null })));

  // Rows change their places only once the mouse has left them.
  if (hash === shown.hash && underMouse(rows)) rows.addEventListener("pointerleave", refresh, { once: true });
  else Object.assign(shown, { hash, order: proposals.map((row) => row.id) });
  const inOrder = shown.order.flatMap((id) => proposals.find((row) => row.id === id) ?? []);
  redraw(rows, inOrder.map((row) => drawRow(row, you)));
  const left = (counts[filter] ?? 0) - proposals.length;
  redraw(more, [
    left > 0 && linkTo({ query: { ...query, limit: String(limit + 4 * pageRows) } }, "quiet", `Show more of the other ${left.toLocaleString()}`),
    proposals.length === 0 && drawNone(counts.all ?? 0, q),
  ]);
}

/**
 * @param {number} others how many pass another filter
 * @param {string} q
 * @returns {HTMLElement}
 */
function drawNone(others, q) {
  if (others > 0) return empty("None here", `${others.toLocaleString()} ${others === 1 ? "is" : "are"} under All.`);
  return q ? empty("Nothing matches", "The search looks at titles, authors, recipients and ids.") : empty("No proposals yet", "Those that agents make, import or sync appear here.");
}

/**
 * @param {Row} row
 * @param {Person} you
 * @returns {HTMLElement}
 */
function drawRow(row, you) {
  return link("proposals", row.id, row.attention ? "proposal-row yours" : "proposal-row",
    el("b", "clamp", row.title),
    el("div", "marks", row.attention && pill(attentions[row.attention], "warn"), row.check_failed && pill("A check failed", "bad"), statusPill(row.status)),
    el("div", "byline", el("span", "", `${row.from} → ${row.to}`), signature(row, you)[1] === "warn" && signerPill(row, you),
      row.revision > 1 && el("span", "", `revision ${row.revision}`), when(row.createdAt), el("code", "", row.id)));
}

/**
 * @param {KeyboardEvent} event
 * @returns {boolean} whether the key meant something
 */
export function listKey({ key, target }) {
  const all = [...rows.querySelectorAll("a")], at = all.findIndex((row) => row === target);
  if (key === "/") search.focus();
  else if (key === "j" || key === "k" || (key === "Escape" && target === search)) all[key === "k" ? at - 1 : at + 1]?.focus();
  else return false;
  return true;
}
