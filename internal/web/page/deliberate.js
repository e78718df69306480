// A button for what cannot be undone. Text typed into the wrong place never presses it.

import { el } from "./dom.js";

/**
 * Makes a button that acts on a click, or on Enter while it has the focus and is in view. Any
 * character typed on it, a space too, moves the focus off it, so that no later Enter presses it.
 * @param {string} label
 * @param {string} className
 * @param {() => void} action
 * @param {() => void} [rest] puts the focus where typing is harmless; by default on what is around the button
 * @returns {HTMLButtonElement}
 */
export function deliberate(label, className, action, rest) {
  const element = el("button", className, label);
  const leave = rest ?? (() => /** @type {HTMLElement | null} */ (element.parentElement?.closest("[tabindex]"))?.focus({ preventScroll: true }));
  element.addEventListener("click", ({ detail: clicks }) => {
    if (clicks === 0 && !inView(element)) return element.scrollIntoView({ block: "center" });
    leave();
    action();
  });
  element.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.repeat) {
      event.preventDefault();
    } else if (event.key === " ") {
      event.preventDefault(); // A browser presses the button on Ctrl+Space too.
      leave();
    } else if ([...event.key].length === 1 && !event.ctrlKey && !event.metaKey) {
      leave();
    }
  });
  return element;
}

/**
 * @param {Element} element
 * @returns {boolean} whether its middle is on the screen, with nothing over it
 */
function inView(element) {
  const { left, top, width, height } = element.getBoundingClientRect();
  return element.contains(document.elementFromPoint(left + width / 2, top + height / 2));
}
