// The "Needs you" list. A card joins only at the end, with its content already
// in it, and leaves only when no click can be on its way.

import { readAsk } from "./api.js";
import { Card, noteKey, outcome } from "./card.js";
import { byId, el, fill, linkTo, problem, redraw, when } from "./dom.js";
import { aimedAt, underMouse } from "./pointer.js";
import { recall, remember } from "./storage.js";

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
let live = false;
let adding = false;
let sweeper = 0;

/** @param {Model | undefined} next undefined while the server does not answer, when nothing is known of what waits */
export function showInbox(next) {
  live = next !== undefined;
  byId("unknown").hidden = live || cards.size > 0;
  if (!next) return drawFrame();
  model = next;
  reconcile();
  for (const card of cards.values()) card.project = projectLabel(card.ask);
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
    const card = new Card(ask, ask.id, afterSettling);
    await card.load();
    card.project = projectLabel(ask);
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
function projectLabel(ask) {
  return model.projects.length > 1 ? (model.projects.find((project) => project.id === ask.project)?.label ?? "") : "";
}

/**
 * @param {Ask} ask
 * @returns {HTMLElement}
 */
function drawDecided(ask) {
  const said = [ask.choice, ask.note].filter(Boolean).join(" · ");
  const project = projectLabel(ask);
  return el("li", "", linkTo({ project: ask.project, view: "question", id: ask.id }, "",
    el("p", "aside", outcome(ask), " ", ask.askedBy, project && ` in ${project}`, " · ", when(ask.decidedAt ?? ask.askedAt)),
    el("p", "clamp", ask.question),
    ask.expired && el("p", "aside", "It expired unanswered, which counts as No."),
    said && el("p", "clamp aside", said),
    recall(noteKey(ask)) && el("p", "note-lost", "Your note was not sent.")));
}

function drawFrame() {
  const more = unshown().length + (model.more ?? 0);
  fill(byId("more"), more > 0 && `${more} more will follow as you answer these.`);
  byId("calm").hidden = !live || cards.size > 0 || more > 0 || Boolean(model.problems);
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
    if (card.hasDraft) remember(noteKey(card.ask), ""); // only the person clears a card that holds one
    cards.delete(id);
    cleared.add(id);
  }
  drawFrame();
}

/**
 * Acts on a key that was pressed while the inbox shows. No key answers a card.
 * @param {KeyboardEvent} event
 * @returns {boolean} whether the key meant something
 */
function inboxKey(event) {
  const { key } = event;
  const all = [...cards.values()];
  const at = all.findIndex((card) => card.element.contains(document.activeElement));
  if (key === "j" || key === "k") {
    const ahead = key === "j" ? all.slice(at + 1) : all.slice(0, at < 0 ? undefined : at).reverse();
    const next = ahead.find((other) => !other.settled)?.element;
    next?.focus({ preventScroll: true });
    next?.scrollIntoView({ block: "nearest" });
    return true;
  }
  return all[at]?.key(event) ?? false;
}

byId("clear").addEventListener("click", () => clear(() => true));
byId("queue").addEventListener("pointerleave", sweepSoon);
byId("queue").addEventListener("focusout", sweepSoon);
addEventListener("hashchange", sweepSoon);
document.addEventListener("visibilitychange", sweepSoon);
