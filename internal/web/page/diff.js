// Reads one file's diff into rows, and pairs each removed line with the line that replaces it.

/** @import {Span} from "./syntax.js" */
/**
 * @typedef {object} Line
 * @property {"same" | "add" | "del"} kind
 * @property {string} text
 * @property {number} before its number in the old file, or 0
 * @property {number} after its number in the new file, or 0
 * @property {string} [ending] what is unusual about its end: "crlf", or "unended" for no newline
 * @property {Line} [partner] the line that it replaces, or that replaces it
 * @property {Span[]} [syntax]
 */
/**
 * Lines that the diff leaves out, by their numbers in the new file. At the file's end, last is Infinity.
 * @typedef {{kind: "gap", first: number, last: number, shift: number, heading: string}} Gap
 */
/** @typedef {Line | Gap} Row */

/**
 * @param {string} line
 * @returns {{oldAt: number, olds: number, news: number, heading: string} | null} a hunk's header: it follows the first oldAt lines
 */
function hunkOf(line) {
  const parts = line[0] === "@" && /^@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@(.*)/s.exec(line);
  if (!parts) return null;
  const [start, olds, news] = parts.slice(1, 4).map((number) => Number(number ?? 1));
  return { oldAt: olds > 0 ? Math.max(start - 1, 0) : start, olds, news, heading: parts[4].trim() };
}

/**
 * @param {Line["kind"]} kind
 * @param {string} text
 * @param {number} before
 * @param {number} after
 * @returns {Line}
 */
export function lineOf(kind, text, before, after) {
  const crlf = text.endsWith("\r");
  return { kind, text: crlf ? text.slice(0, -1) : text, before, after, ending: crlf ? "crlf" : undefined };
}

/**
 * New lines are numbered from the old ones, as the server numbers findings. A hunk's counts say where it ends.
 * @param {string} diff
 * @returns {Row[]} the rows, with a gap at the end unless the file is known to end there
 */
export function rowsOf(diff) {
  /** @type {Row[]} */
  const rows = [];
  let before = 1, after = 1, olds = 0, news = 0, context = 0;
  for (const text of diff.split("\n")) {
    const last = rows.at(-1);
    if (text[0] === "\\") {
      if (last && last.kind !== "gap") last.ending = "unended";
      context = 0;
    } else if (olds > 0 || news > 0) {
      const kind = text[0] === "+" ? "add" : text[0] === "-" ? "del" : "same";
      rows.push(lineOf(kind, text.slice(1), kind === "add" ? 0 : before++, kind === "del" ? 0 : after++));
      if (kind !== "add") olds--;
      if (kind !== "del") news--;
      context = kind === "same" ? context + 1 : 0;
    } else {
      const hunk = hunkOf(text);
      if (!hunk) continue;
      const skipped = hunk.oldAt + 1 - before;
      if (skipped !== 0) rows.push({ kind: "gap", first: after, last: after + skipped - 1, shift: after - before, heading: hunk.heading });
      [before, after, olds, news] = [before + skipped, after + skipped, hunk.olds, hunk.news];
    }
  }
  if (context >= 3) rows.push({ kind: "gap", first: after, last: Infinity, shift: after - before, heading: "" });
  return rows;
}

/** @typedef {[Line | null, Line | null]} Pair the old and the new side of a row */

/**
 * Sets the lines' partners.
 * @param {Row[]} rows
 * @returns {(Pair | Gap)[]} the rows side by side
 */
export function paired(rows) {
  /** @type {(Pair | Gap)[]} */
  const pairs = [];
  for (let at = 0; at < rows.length; ) {
    const row = rows[at];
    if (row.kind === "gap" || row.kind === "same") {
      pairs.push(row.kind === "gap" ? row : [row, row]);
      at++;
      continue;
    }
    /** @param {string} kind */
    const run = (kind) => {
      const start = at;
      while (rows[at]?.kind === kind) at++;
      return /** @type {Line[]} */ (rows.slice(start, at));
    };
    align(run("del"), run("add"), (old, fresh) => {
      if (old && fresh) [old.partner, fresh.partner] = [fresh, old];
      pairs.push([old, fresh]);
    });
  }
  return pairs;
}

/**
 * Lines up a run of removed lines with the run that follows: first those that are alike, then the rest in order.
 * @param {Line[]} olds
 * @param {Line[]} news
 * @param {(old: Line | null, fresh: Line | null) => void} emit
 */
function align(olds, news, emit) {
  const reach = 12, alike = 0.5;
  let i = 0, j = 0;
  const upTo = (/** @type {number} */ oldEnd, /** @type {number} */ newEnd) => {
    while (i < oldEnd || j < newEnd) emit(i < oldEnd ? olds[i++] : null, j < newEnd ? news[j++] : null);
  };
  olds.forEach((old, at) => {
    const first = j + Math.max(at - i - reach, 0);
    const scores = news.slice(first, first + 2 * reach).map((fresh) => likeness(old.text, fresh.text));
    const best = Math.max(...scores);
    if (best < alike) return;
    const match = first + scores.indexOf(best);
    upTo(at, match);
    upTo(at + 1, match + 1);
  });
  upTo(olds.length, news.length);
}

/**
 * @param {string} one
 * @param {string} other
 * @returns {number} the share of two lines that is their common start and end; 0 for lines too short to tell by
 */
function likeness(one, other) {
  const a = one.trim(), b = other.trim(), shortest = Math.min(a.length, b.length);
  if (shortest < 4) return 0;
  let start = 0, end = 0;
  while (start < shortest && a[start] === b[start]) start++;
  while (start + end < shortest && a[a.length - 1 - end] === b[b.length - 1 - end]) end++;
  return (2 * (start + end)) / (a.length + b.length);
}
