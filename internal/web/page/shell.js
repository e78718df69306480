// The frame of the page: the tabs, the project picker, and the view that the address names.

import { address, go, href } from "./address.js";
import { currentDialog } from "./dialog.js";
import { byId, el, fill, problem, visible } from "./dom.js";

/** @import {Address} from "./address.js" */
/** @import {Project} from "./api.js" */
/** @typedef {Address & {refresh: () => void}} Place what a view is to show, and a way to have it shown again */
/**
 * A part of the page. Its module exports one, and main.js lists it.
 * @typedef {object} View
 * @property {string} name its word in the address
 * @property {string} [label] its tab; without one it is reached only by links
 * @property {HTMLElement} root the element that it draws in, which the shell adds, shows and hides
 * @property {(place: Place) => Promise<void>} [show] reads and draws. It is called when the address or the project's
 *   data changes, one call at a time, and only while the view shows. What it throws is shown in place of the view.
 * @property {(event: KeyboardEvent) => boolean} [key] acts on a key, and says whether the key meant something.
 *   It gets none while it is hidden or behind a dialog, none with Ctrl, Alt or Meta, and of those typed in a field only Escape.
 *   A bare key must never decide anything.
 * @property {boolean} [everyProject] whether it shows all projects at once
 */

const picker = /** @type {HTMLSelectElement} */ (byId("project"));
const failure = el("div", "");
/** @type {View[]} */
let views = [];
/** @type {Map<View, HTMLAnchorElement>} */
const tabs = new Map();
/** @type {Project[]} */
let projects = [];
let locked = false;
/** @type {Map<View, string>} the project whose data each view holds */
const holds = new Map();
/** @type {Set<View>} the views that are being read */
const reading = new Set();
/** @type {Set<View>} those to read again */
const stale = new Set();

/**
 * Adds the views to the page. The first is the default.
 * @param {View[]} all
 */
export function start(all) {
  views = all;
  byId("views").append(failure);
  for (const view of views) {
    byId("views").append(view.root);
    if (view.label) tabs.set(view, byId("tabs").appendChild(el("a", `tab-${view.name}`, view.label)));
  }
  picker.addEventListener("change", () => go({ project: picker.value }));
  addEventListener("hashchange", navigate);
  addEventListener("keydown", onKey);
  addEventListener("focus", refresh);
  document.addEventListener("visibilitychange", refresh);
  navigate();
}

/**
 * Takes the projects of a new model, and reads the view again, since something has changed.
 * @param {Project[]} list
 */
export function update(list) {
  if (JSON.stringify(list) !== JSON.stringify(projects)) {
    projects = list;
    fill(picker, ...list.map(({ id, label, repoPath }) => Object.assign(new Option(visible(label), id), { title: visible(repoPath) })));
  }
  navigate();
}

/** Hides every view, for a tab whose token the server refuses. */
export function lock() {
  locked = true;
  navigate();
}

/** @returns {View} */
function current() {
  return views.find((view) => view.name === address().view) ?? views[0];
}

function navigate() {
  const view = current();
  if (projects.length > 0) {
    const project = address().project || projects[0].id;
    const whole = href({ ...address(), project, view: view.name });
    if (whole !== location.hash) history.replaceState(null, "", whole);
  }
  const { project } = address();
  for (const [other, tab] of tabs) Object.assign(tab, { href: href({ view: other.name }), ariaCurrent: other === view ? "page" : null });
  const only = projects.length === 1 && (view.everyProject || projects[0].id === project);
  picker.hidden = projects.length === 0 || only || Boolean(view.everyProject);
  picker.value = project;
  byId("where").hidden = !picker.hidden;
  fill(byId("where"), only ? projects[0].label : projects.length > 1 && "all projects");
  byId("locked").hidden = !locked;
  reveal();
  refresh();
}

/** Shows the present view, unless what it holds is another project's. */
function reveal() {
  for (const view of views) view.root.hidden = locked || view !== current() || (!view.everyProject && holds.get(view) !== address().project);
  failure.hidden = locked || holds.get(current()) !== "";
}

/** Reads the present view again: one read of it at a time, and none in a tab that nobody sees. */
async function refresh() {
  const view = current();
  stale.add(view);
  if (reading.has(view)) return;
  reading.add(view);
  while (stale.delete(view) && address().project && !locked && !document.hidden && current() === view) {
    const place = { ...address(), refresh };
    try {
      await view.show?.(place);
      holds.set(view, place.project);
    } catch (thrown) {
      fill(failure, problem(thrown));
      holds.set(view, "");
    }
    reveal();
  }
  reading.delete(view);
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const typing = event.target instanceof Element && event.target.matches("textarea, select, input:not([type=radio], [type=checkbox])");
  if (locked || currentDialog() || event.defaultPrevented || event.ctrlKey || event.metaKey || event.isComposing || (typing && event.key !== "Escape")) return;
  const order = [...tabs.keys()];
  const step = { "[": order.length - 1, "]": 1 }[event.key]; // with Alt too, which some layouts need for brackets
  if (step) go({ view: order[(Math.max(order.indexOf(current()), 0) + step) % order.length].name });
  if (step || (!event.altKey && !current().root.hidden && current().key?.(event))) event.preventDefault();
}
