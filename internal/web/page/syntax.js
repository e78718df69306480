// Finds a line's comments, strings, keywords and the like. It only colours: a hunk that
// starts inside a long comment or string may be coloured wrongly, and its text is never changed.

import { grammarOf } from "./languages.js";

/** @import {Block, Grammar} from "./languages.js" */
/** @typedef {{start: number, end: number, kind: string}} Span */

/** Reads the lines of one side of a diff, in order. */
export class Highlighter {
  /** @type {Block | undefined} the comment or string that the last line left open */
  open;
  /** @type {string | undefined} the last line since a gap, until a triple quote shows whether the gap ended inside a string */
  sinceGap;

  /** @param {Grammar} grammar */
  constructor(grammar) {
    this.grammar = grammar;
  }

  /**
   * @param {string} path
   * @returns {Highlighter | undefined} none for a kind of file that is not known
   */
  static of(path) {
    const grammar = grammarOf(path);
    return grammar && new Highlighter(grammar);
  }

  /**
   * @param {string} text
   * @returns {Span[]} in order, and not overlapping
   */
  read(text) {
    const { pattern, rules, keywords, foldsCase } = this.grammar;
    /** @type {Span[]} */
    const spans = [];
    pattern.lastIndex = this.#readBlock(text, 0, 0, spans);
    for (let match; (match = pattern.exec(text)); ) {
      const rule = rules[match.findIndex((group, i) => i > 0 && group !== undefined) - 1];
      const start = match.index, end = pattern.lastIndex;
      if (typeof rule !== "string") {
        if (this.#closesUnseenString(rule, text, start, end)) {
          spans.splice(0, spans.length, { start: 0, end, kind: rule.kind });
          continue;
        }
        this.open = rule;
        pattern.lastIndex = this.#readBlock(text, start, end, spans);
      } else if (rule !== "word") {
        spans.push({ start, end, kind: rule });
      } else if (keywords.has(foldsCase ? match[0].toLowerCase() : match[0])) {
        if (text[start - 1] !== ".") spans.push({ start, end, kind: "keyword" });
      } else if (text[end] === "(" && keywords.size > 0) {
        spans.push({ start, end, kind: "name" });
      }
    }
    if (this.sinceGap !== undefined && text.trim()) this.sinceGap = text;
    return spans;
  }

  /**
   * Guesses whether the first triple quote after a gap ends a string, as where a hunk starts in a docstring.
   * @param {Block} block
   * @param {string} text
   * @param {number} start
   * @param {number} end
   * @returns {boolean} true if it ends its line, and follows nothing that calls for a value or a body
   */
  #closesUnseenString({ open, close }, text, start, end) {
    if (this.sinceGap === undefined || open !== close || open.length < 3) return false;
    const before = `${this.sinceGap} ${text.slice(0, start)}`;
    this.sinceGap = undefined;
    return !text.slice(end).trim() && !/([:=(,[{+]|\breturn)\s*[rbf]{0,2}$/.test(before);
  }

  /**
   * Adds the span of the open block, if there is one, and closes the block if it ends in this line.
   * @param {string} text
   * @param {number} start
   * @param {number} inside where its content starts
   * @param {Span[]} spans
   * @returns {number} where the rest of the line starts
   */
  #readBlock(text, start, inside, spans) {
    if (!this.open) return start;
    const { kind, close, escapes } = this.open;
    let at = inside;
    while (at < text.length && !text.startsWith(close, at)) at += escapes && text[at] === "\\" ? 2 : 1;
    if (at < text.length) this.open = undefined;
    const end = Math.min(at + close.length, text.length);
    spans.push({ start, end, kind });
    return end;
  }
}
