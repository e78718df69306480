// One file's diff, unified or side by side. It is drawn in chunks, those near the view first.

import { drawLine, longestColoured } from "./code.js";
import { lineOf, paired, rowsOf } from "./diff.js";
import { button, el, fill, problem } from "./dom.js";
import { Highlighter } from "./syntax.js";

/** @import {Gap, Line, Pair, Row} from "./diff.js" */
/** @typedef {{path: string, old_path: string, deleted: boolean, copied: boolean, binary: boolean, old_mode: number, new_mode: number, proposed: boolean, guarded?: string, text: string}} ChangedFile */
/** @typedef {{element: HTMLElement, rows: (Row | Pair)[], drawn: boolean}} Chunk */

const chunkRows = 60;
const rowHeight = 20;
const mostColoured = 20_000; // lines of a file; colouring must start at the top
const step = 20; // lines that a gap gives up at each end

/** @type {WeakMap<Element, () => void>} */
const drawers = new WeakMap();
const nearView = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) if (isIntersecting) drawers.get(target)?.();
}, { rootMargin: "1200px" });

export class FileDiff {
  element = el("div", "code-lines");
  /** @type {Map<Line, HTMLElement>} what is shown under a line */
  #threads = new Map();
  /** @type {Map<Line, HTMLElement>} the lines that are drawn; side by side, an unchanged one's right half */
  #elements = new Map();
  /** @type {WeakMap<Element, Line>} */
  #lines = new WeakMap();
  /** @type {Chunk[]} */
  #chunks = [];
  #split = false;
  #coloured = 0;
  /** @type {Highlighter[]} for the old side and the new */
  #highlighters = [];
  /** @type {string[] | undefined} all of the proposed file's lines */
  #whole;

  /**
   * @param {ChangedFile} file
   * @param {(() => Promise<string[]>) | null} readWhole null if the lines between the hunks cannot be had
   * @param {() => void} onExpanded
   */
  constructor(file, readWhole, onExpanded) {
    this.file = file;
    this.readWhole = readWhole;
    this.onExpanded = onExpanded;
    this.rows = rowsOf(file.text).filter((row) => row.kind !== "gap" || row.last < Infinity || readWhole);
    this.lines = this.rows.filter(isLine);
    this.added = this.rows.filter((row) => row.kind === "add").length;
    this.removed = this.rows.filter((row) => row.kind === "del").length;
  }

  /** @param {boolean} split whether to show the two sides next to each other. A new or deleted file has only one. */
  layOut(split) {
    this.clear();
    this.#split = split && Boolean(this.file.old_path) && !this.file.deleted;
    this.#coloured = 0;
    this.#highlighters = this.rows.length > mostColoured ? [] : [0, 1].flatMap(() => Highlighter.of(this.file.path) ?? []);
    const pairs = paired(this.rows), rows = this.#split ? pairs : this.rows;
    for (let at = 0; at < rows.length; at += chunkRows) {
      const chunk = { element: el("div", "chunk"), rows: rows.slice(at, at + chunkRows), drawn: false };
      chunk.element.style.setProperty("--guess", `${chunk.rows.length * rowHeight}px`);
      drawers.set(chunk.element, () => this.#draw(chunk));
      nearView.observe(chunk.element);
      this.#chunks.push(chunk);
      this.element.append(chunk.element);
    }
    const highest = this.lines.reduce((most, line) => Math.max(most, line.before, line.after), 0);
    this.element.style.setProperty("--digits", String(Math.max(String(highest).length, 3)));
    this.element.classList.toggle("side-by-side", this.#split);
  }

  /** Takes all that is drawn off the page. */
  clear() {
    for (const chunk of this.#chunks) nearView.unobserve(chunk.element);
    this.#chunks = [];
    this.#elements.clear();
    fill(this.element);
  }

  /** @returns {boolean} whether there was a chunk left to draw */
  drawMore() {
    const next = this.#chunks.find((chunk) => !chunk.drawn);
    if (next) this.#draw(next);
    return Boolean(next);
  }

  /**
   * @param {Line} line
   * @returns {HTMLElement} its element, which is drawn if need be
   */
  elementOf(line) {
    const chunk = !this.#elements.has(line) && this.#chunks.find(({ rows }) => rows.flat().includes(line));
    if (chunk) this.#draw(chunk);
    return /** @type {HTMLElement} */ (this.#elements.get(line));
  }

  /**
   * @param {Element} element
   * @returns {Line | undefined} the line that it is in
   */
  lineAt(element) {
    return this.#lines.get(element.closest(".line") ?? element);
  }

  /** @param {Map<Line, HTMLElement>} threads what to show under lines. One that is in place stays, with any focus in it. */
  setThreads(threads) {
    for (const [line, thread] of this.#threads) if (threads.get(line) !== thread) thread.remove();
    this.#threads = threads;
    for (const line of threads.keys()) this.#placeThread(line);
  }

  /** @param {Line} line */
  #placeThread(line) {
    const thread = this.#threads.get(line), element = this.#elements.get(line);
    if (thread && element && !this.element.contains(thread)) (element.closest(".pair") ?? element).after(thread);
  }

  /** @param {Chunk} chunk */
  #draw(chunk) {
    if (chunk.drawn) return;
    chunk.drawn = true;
    nearView.unobserve(chunk.element);
    const lines = chunk.rows.flat().filter(isLine);
    for (const line of lines) this.#colourUpTo(line);
    fill(chunk.element, ...chunk.rows.map((row) => {
      if (Array.isArray(row)) return el("div", "pair", this.#drawLine(row[0], ["before"]), this.#drawLine(row[1], ["after"]));
      return row.kind === "gap" ? this.#drawGap(row) : this.#drawLine(row, ["before", "after"]);
    }));
    for (const line of lines) this.#placeThread(line);
  }

  /** @param {Line} last */
  #colourUpTo(last) {
    const [old, fresh] = this.#highlighters;
    while (fresh && !last.syntax) {
      const row = this.rows[this.#coloured++];
      if (row.kind === "gap") {
        old.open = fresh.open = undefined;
        old.sinceGap = fresh.sinceGap = "";
        continue;
      }
      const text = row.text.length > longestColoured ? "" : row.text, inStep = old.open === fresh.open && old.sinceGap === fresh.sinceGap;
      row.syntax = (row.kind === "del" ? old : fresh).read(text);
      if (row.kind === "same" && inStep) Object.assign(old, fresh);
      else if (row.kind === "same") old.read(text);
    }
  }

  /**
   * @param {Line | null} line
   * @param {("before" | "after")[]} sides
   * @returns {HTMLElement}
   */
  #drawLine(line, sides) {
    if (!line) return el("div", "line none");
    const element = drawLine(line, sides);
    this.#elements.set(line, element);
    this.#lines.set(element, line);
    return element;
  }

  /**
   * @param {Gap} gap
   * @returns {HTMLElement}
   */
  #drawGap(gap) {
    const size = gap.last - gap.first + 1, element = el("div", "gap");
    const count = size === Infinity ? "the lines below" : `${size.toLocaleString()} ${size === 1 ? "line" : "lines"}`;
    const label = size === Infinity || size <= 3 * step ? `Show ${count}` : `Show more of ${count}`;
    const expand = () => this.#expand(gap).catch((failure) => fill(element, problem(failure)));
    fill(element, size > 0 && (this.readWhole ? button(label, "quiet", expand) : el("span", "aside", `${count} not shown`)), el("code", "", gap.heading));
    return element;
  }

  /**
   * Shows all of a short gap, and of a long one the lines that are next to a hunk.
   * @param {Gap} gap
   */
  async #expand(gap) {
    const whole = (this.#whole ??= await this.readWhole?.()) ?? [];
    const at = this.rows.indexOf(gap), last = Math.min(gap.last, whole.length), size = Math.max(last - gap.first + 1, 0);
    if (at < 0) return;
    /** @type {(first: number, length: number) => Line[]} */
    const lines = (first, length) => Array.from({ length }, (_, i) => lineOf("same", whole[first + i - 1], first + i - gap.shift, first + i));
    const [top, bottom] = size <= 3 * step ? [size, 0] : [at > 0 ? step : 0, at < this.rows.length - 1 ? step : 0];
    const rest = top + bottom < size ? [{ ...gap, first: gap.first + top, last: last - bottom }] : [];
    const [above, below] = [lines(gap.first, top), lines(last - bottom + 1, bottom)];
    this.rows.splice(at, 1, ...above, ...rest, ...below);

    this.lines = this.rows.filter(isLine);
    for (const line of this.lines) line.syntax = undefined;
    const scrolled = scrollY, upToGap = this.rows.slice(0, at + 1).filter(isLine);
    this.layOut(this.#split);
    this.onExpanded();
    for (const line of upToGap) this.elementOf(line);
    scrollTo({ top: scrolled });
    const next = above.at(-1) ?? below[0] ?? upToGap.at(-1);
    Object.assign(this.elementOf(next), { tabIndex: -1 }).focus({ preventScroll: true });
  }
}

/**
 * @param {Row | null} row
 * @returns {row is Line}
 */
function isLine(row) {
  return row !== null && row.kind !== "gap";
}
