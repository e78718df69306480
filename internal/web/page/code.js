// Draws one line of a diff, with its syntax and the words that changed.

import { button, el, fill } from "./dom.js";
import { changedWords } from "./words.js";

/** @import {Line} from "./diff.js" */
/** @import {Span} from "./syntax.js" */

/** A longer line is not coloured. */
export const longestColoured = 1000;
const longestShown = 10_000;

/**
 * @param {Line} line
 * @param {("before" | "after")[]} sides whose numbers it shows
 * @returns {HTMLElement}
 */
export function drawLine(line, sides) {
  const element = el("div", `line ${line.kind}`);
  for (const side of sides) {
    const number = element.appendChild(el("span", "number"));
    if (line[side]) number.dataset.n = String(line[side]);
  }
  // The tags tell a screen reader what the colours tell the eye.
  const code = element.appendChild(el(line.kind === "add" ? "ins" : line.kind === "del" ? "del" : "span", "code", ...pieces(line)));
  if (line.ending === "unended" || (line.ending && line.kind !== "same" && line.partner?.ending !== line.ending)) code.classList.add(line.ending);
  if (line.text.length > longestShown) {
    const more = `Show the other ${(line.text.length - longestShown).toLocaleString()} characters`;
    code.append(button(more, "quiet", () => fill(code, line.text)));
  }
  return element;
}

/**
 * @param {Line} line
 * @returns {(string | HTMLElement)[]} its text, cut wherever a colour or a mark starts or ends
 */
function pieces({ kind, text, partner, syntax = [] }) {
  if (text.length > longestShown) return [text.slice(0, longestShown)];
  /** @type {Span[]} */
  let changed = [];
  if (partner && partner.text.length <= longestShown) changed = kind === "del" ? changedWords(text, partner.text)[0] : changedWords(partner.text, text)[1];
  const spans = [...syntax, ...changed];
  const cuts = [...new Set([0, text.length, ...spans.flatMap(({ start, end }) => [start, end])])].sort((a, b) => a - b);
  return cuts.slice(1).map((end, i) => {
    const classes = spans.filter((span) => span.start < end && end <= span.end).map((span) => `t-${span.kind}`);
    const piece = text.slice(cuts[i], end);
    return classes.length > 0 ? el("span", classes.join(" "), piece) : piece;
  });
}
