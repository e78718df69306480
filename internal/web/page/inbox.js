// The "Needs you" list. A card joins only at the end, with its content already
// in it, and leaves only when no click can be on its way.

import { readAsk } from "./api.js";
import { Card, outcome } from "./card.js";
import { byId, el, fill, problem, redraw, when } from "./dom.js";
import { aimedAt, underMouse } from "./pointer.js";

/** @import {Ask, Model} from "./api.js" */
/** @import {View} from "./shell.js" */

/** @type {View} */
export const inbox = { name: "inbox", label: "Needs you", root: byId("inbox"), everyProject: true, key: inboxKey };

const mostCards = 50;
const linger = 2000; // milliseconds for which a decision stays in view

/** @type {Map<string, Card>} in the order of the page */
const cards = new Map();
/** @type {Set<string>} cards that have left, which a late model must not bring back */
const cleared = new Set();
/** @type {Model} */
let model = { asks: [], projects: [] };
let adding = false;
let sweeper = 0;

/** @param {Model} next */
export function showInbox(next) {
  model = next;
  reconcile();
  const decided = model.asks.filter((ask) => ask.decidedAt).sort((a, b) => String(b.decidedAt).localeCompare(String(a.decidedAt)));
  redraw(byId("decided"), decided.length ? decided.slice(0, 10).map(drawDecided) : [el("li", "aside", "Nothing yet.")]);
  redraw(byId("problems"), (model.problems ?? []).map(problem));
  addCards();
}

/** Settles the cards whose questions were decided elsewhere, or expired. */
function reconcile() {
  const listed = new Map(model.asks.map((ask) => [ask.id, ask]));
  for (const [id, card] of cards) {
    const ask = listed.get(id);
    if (card.settled || ask?.status === "pending") continue;
    if (ask) card.settle(ask);
    // It has left the last ten decisions, or its project cannot be read just now.
    else readAsk(id).then((now) => now.status === "pending" || card.settle(now), (failure) => failure.code === "not-found" && card.settle());
  }
}

/** @returns {Ask[]} */
function unshown() {
  return model.asks.filter((ask) => ask.status === "pending" && !cards.has(ask.id) && !cleared.has(ask.id));
}

async function addCards() {
  if (adding) return;
  adding = true;
  for (let ask; openCards().length < mostCards && ([ask] = unshown()) && ask; ) {
    const card = new Card(ask, projectName(ask), afterSettling);
    await card.load();
    cards.set(ask.id, card);
    byId("calm").hidden = true;
    byId("cards").append(card.element);
    if (underMouse(card.element)) card.pause();
    reconcile();
  }
  adding = false;
  drawFrame();
}

/** @returns {Card[]} */
function openCards() {
  return [...cards.values()].filter((card) => !card.settled);
}

/**
 * @param {Ask} ask
 * @returns {string}
 */
function projectName(ask) {
  return model.projects.length > 1 ? (model.projects.find((project) => project.id === ask.project)?.name ?? "") : "";
}

/**
 * @param {Ask} ask
 * @returns {HTMLElement}
 */
function drawDecided(ask) {
  const said = [ask.choice, ask.note].filter(Boolean).join(" · ");
  return el("li", ask.expired ? "missed" : "",
    el("div", "meta", outcome(ask), el("span", "", ask.askedBy, " · ", when(ask.decidedAt ?? ask.askedAt))),
    el("p", "clamp", ask.question),
    said && el("p", "clamp aside", said));
}

function drawFrame() {
  const more = unshown().length + (model.more ?? 0);
  fill(byId("more"), more > 0 && `${more} more will follow as you answer these.`);
  byId("calm").hidden = cards.size > 0 || more > 0 || Boolean(model.problems);
  byId("clear").classList.toggle("offered", cards.size > openCards().length);
}

function afterSettling() {
  drawFrame();
  sweepSoon();
}

function sweepSoon() {
  clearTimeout(sweeper);
  sweeper = setTimeout(() => {
    if (aimedAt(byId("queue"))) return;
    clear((card) => !card.hasDraft && !card.element.matches(":focus-visible, :has(:focus-visible)"));
  }, linger);
}

/** @param {(card: Card) => boolean} mayGo */
function clear(mayGo) {
  for (const [id, card] of cards) {
    if (!card.settled || !mayGo(card)) continue;
    if (card.element.contains(document.activeElement)) byId("queue-title").focus({ preventScroll: true });
    card.element.remove();
    cards.delete(id);
    cleared.add(id);
  }
  drawFrame();
}

/**
 * Acts on a key that was pressed while the inbox shows. Only the card that has the focus is ever answered.
 * @param {KeyboardEvent} event
 * @returns {boolean} whether the key meant something
 */
function inboxKey({ key, repeat, target }) {
  const all = [...cards.values()];
  const at = all.findIndex((card) => card.element.contains(document.activeElement));
  /** @type {Card | undefined} */
  const card = all[at];
  if (target === card?.note) {
    if (key === "Escape") card.element.focus();
    return key === "Escape";
  }
  if (key === "j" || key === "k") {
    const ahead = key === "j" ? all.slice(at + 1) : all.slice(0, at < 0 ? undefined : at).reverse();
    const next = ahead.find((other) => !other.settled)?.element;
    next?.focus({ preventScroll: true });
    next?.scrollIntoView({ block: "nearest" });
    return true;
  }
  if (!card || card.settled || repeat) return false;
  if (key === "g" || key === "n") card.decide(key === "g" ? "go" : "deny");
  else if (key === "m") card.note.focus();
  else if (/^[1-9]$/.test(key)) card.options[Number(key) - 1]?.click();
  else return false;
  return true;
}

byId("clear").addEventListener("click", () => clear(() => true));
byId("queue").addEventListener("pointerleave", sweepSoon);
byId("queue").addEventListener("focusout", sweepSoon);
addEventListener("hashchange", sweepSoon);
document.addEventListener("visibilitychange", sweepSoon);
