// Builds elements. A string only ever becomes text, with its hidden characters spelled out.

import { href } from "./address.js";

/** @import {Target} from "./address.js" */
/** @typedef {Node | string | false | null | undefined} Child */

// Line ends, tabs and the two joiners that emoji and several scripts need are left alone.
const hidden = /((?:(?![\n\t\u200c\u200d]|\r\n)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]){1,1000})/u;

/**
 * @param {string} characters
 * @returns {string} escapes such as \x1b and \u202e
 */
function spell(characters) {
  return Array.from(characters, (character) => {
    const point = character.codePointAt(0) ?? 0;
    const [prefix, width] = point < 0x80 ? ["\\x", 2] : point <= 0xffff ? ["\\u", 4] : ["\\U", 8];
    return prefix + point.toString(16).padStart(width, "0");
  }).join("");
}

/**
 * @param {string} text
 * @returns {string} the text for a place that takes no elements, such as a tooltip
 */
export function visible(text) {
  return text.split(hidden).map((part, i) => (i % 2 ? spell(part) : part)).join("");
}

/**
 * @param {Element} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren();
  for (const child of children) {
    if (typeof child !== "string") {
      if (child) parent.append(child);
      continue;
    }
    child.split(hidden).forEach((part, i) => {
      if (!part) return;
      const node = i % 2 ? el("mark", "escape") : new Text();
      node.textContent = i % 2 ? spell(part) : part;
      parent.append(node);
    });
  }
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {string} className
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[K]}
 */
export function el(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  fill(element, ...children);
  return element;
}

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} label
 * @param {string} className
 * @param {() => void} action
 * @returns {HTMLButtonElement}
 */
export function button(label, className, action) {
  return Object.assign(el("button", className, label), { onclick: action }); // not a listener, so that redraw can replace it
}

/**
 * @param {string} view
 * @param {string} id
 * @param {string} className
 * @param {Child[]} children
 * @returns {HTMLAnchorElement} a link to one item of a view, in this project
 */
export function link(view, id, className, ...children) {
  return linkTo({ view, id }, className, ...children);
}

/**
 * @param {Target} target
 * @param {string} className
 * @param {Child[]} children
 * @returns {HTMLAnchorElement} a link to any address
 */
export function linkTo(target, className, ...children) {
  return Object.assign(el("a", className, ...children), { href: href(target) });
}

/** @typedef {"good" | "bad" | "warn" | "plain"} Tone */

/**
 * @param {string} label
 * @param {Tone} [tone]
 * @returns {HTMLElement}
 */
export function pill(label, tone = "plain") {
  return el("span", `pill ${tone}`, label);
}

/**
 * @param {unknown} failure a Fault, or whatever was thrown
 * @returns {HTMLElement}
 */
export function problem(failure) {
  const { message, hint } = /** @type {{message: string, hint?: string}} */ (failure);
  return el("p", "problem", el("strong", "", message), hint && el("span", "", hint));
}

/**
 * @param {string} title
 * @param {string} text
 * @returns {HTMLElement}
 */
export function empty(title, text) {
  return el("div", "empty", el("h2", "", title), el("p", "", text));
}

/**
 * @param {string} at
 * @returns {string}
 */
function relative(at) {
  const minutes = (Date.parse(at) - Date.now()) / 60_000;
  if (Number.isNaN(minutes)) return visible(at); // an entry's time is whatever its author wrote
  const size = Math.abs(minutes);
  if (size < 1) return minutes > 0.1 ? "in under a minute" : "just now";
  const span = size < 90 ? `${Math.round(size)} min` : size < 2880 ? `${Math.round(size / 60)} h` : `${Math.round(size / 1440)} days`;
  return minutes > 0 ? `in ${span}` : `${span} ago`;
}

/**
 * @param {string} at
 * @returns {HTMLTimeElement} a time such as "5 min ago", which {@link updateTimes} keeps true
 */
export function when(at) {
  return Object.assign(el("time", "", relative(at)), { dateTime: at, title: new Date(at).toLocaleString() });
}

/** Brings the relative times on the page up to date. */
export function updateTimes() {
  for (const time of document.querySelectorAll("time")) time.textContent = relative(time.dateTime);
}

/**
 * Makes some elements a parent's only children. One that is in its place is not moved, and so keeps the focus.
 * @param {Element} parent
 * @param {Element[]} children
 */
export function arrange(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  children.forEach((child, i) => parent.children[i] === child || parent.insertBefore(child, parent.children[i] ?? null));
}

/**
 * Gives a region new children, and leaves in place each that looks the same, with any selection or focus in it.
 * The buttons in such a child take the new ones' actions, which may be for another project or branch.
 * @param {Element} region
 * @param {Child[]} wanted
 */
export function redraw(region, wanted) {
  const identity = (/** @type {Element | null} */ control) => control?.getAttribute("href") ?? control?.ariaLabel ?? control?.textContent;
  const active = document.activeElement;
  const focused = region.contains(active) && identity(active);
  const old = new Set(region.children);
  arrange(region, [...el("div", "", ...wanted).children].map((fresh) => {
    const same = [...old].find((child) => child.isEqualNode(fresh));
    if (!same) return fresh;
    old.delete(same);
    const buttons = fresh.querySelectorAll("button");
    same.querySelectorAll("button").forEach((kept, i) => (kept.onclick = buttons[i].onclick));
    return same;
  }));
  if (!focused || document.activeElement === active) return;
  /** @type {NodeListOf<HTMLElement>} */
  const controls = region.querySelectorAll("a, button");
  [...controls].find((control) => identity(control) === focused)?.focus({ preventScroll: true });
}
