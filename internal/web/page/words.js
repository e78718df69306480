// Finds the words in which a line differs from the one that it replaces.

/** @import {Span} from "./syntax.js" */

const mostWords = 300; // between the common start and end; the table has the square of it

/**
 * @param {string} before
 * @param {string} after
 * @returns {[Span[], Span[]]} what changed in each. Both are empty if the lines have too little in common for that to help.
 */
export function changedWords(before, after) {
  const [a, b] = [before, after].map((text) => text.match(/[\p{L}\p{M}\p{N}_]+|\s+|./gsu) ?? []);
  const [keptA, keptB] = common(a, b);
  const size = (/** @type {string[]} */ words) => words.join("").replace(/\s/g, "").length;
  if (size(a.filter((_, i) => keptA[i])) < 0.4 * Math.min(size(a), size(b))) return [[], []];
  return [spansOf(a, keptA), spansOf(b, keptB)];
}

/**
 * @param {string[]} a
 * @param {string[]} b
 * @returns {[boolean[], boolean[]]} which words of each are in their longest common subsequence
 */
function common(a, b) {
  let start = 0, endA = a.length, endB = b.length;
  while (start < endA && start < endB && a[start] === b[start]) start++;
  while (start < endA && start < endB && a[endA - 1] === b[endB - 1]) [endA, endB] = [endA - 1, endB - 1];
  const keptA = a.map((_, i) => i < start || i >= endA), keptB = b.map((_, j) => j < start || j >= endB);
  if (Math.max(endA, endB) - start > mostWords) return [keptA, keptB];

  const width = endB - start + 1, lengths = new Uint16Array((endA - start + 1) * width);
  const cell = (/** @type {number} */ i, /** @type {number} */ j) => (i - start) * width + j - start;
  for (let i = endA - 1; i >= start; i--) {
    for (let j = endB - 1; j >= start; j--) {
      lengths[cell(i, j)] = a[i] === b[j] ? lengths[cell(i + 1, j + 1)] + 1 : Math.max(lengths[cell(i + 1, j)], lengths[cell(i, j + 1)]);
    }
  }
  for (let i = start, j = start; i < endA && j < endB; ) {
    if (a[i] === b[j]) keptA[i++] = keptB[j++] = true;
    else if (lengths[cell(i + 1, j)] >= lengths[cell(i, j + 1)]) i++;
    else j++;
  }
  return [keptA, keptB];
}

/**
 * @param {string[]} words
 * @param {boolean[]} kept
 * @returns {Span[]} the runs of words that were not kept, joined across a single character
 */
function spansOf(words, kept) {
  /** @type {Span[]} */
  const spans = [];
  let at = 0;
  words.forEach((word, i) => {
    const last = spans.at(-1);
    if (!kept[i] && last && at - last.end <= 1) last.end = at + word.length;
    else if (!kept[i]) spans.push({ start: at, end: at + word.length, kind: "changed" });
    at += word.length;
  });
  return spans;
}
