// What is shown under a file's lines: reviewers' findings, and the person's own comments as they write them.

import { arrange, button, el, pill } from "./dom.js";
import { drawFinding } from "./reviews.js";

/** @import {Line} from "./diff.js" */
/** @import {Comment, Draft} from "./drafts.js" */
/** @import {FileDiff} from "./file-diff.js" */
/** @import {Finding} from "./reviews.js" */

const longestQuote = 80;

export class Threads {
  /** Holds what is about lines that the diff does not show. */
  elsewhere = el("div", "thread");
  /** @type {Map<Line, HTMLElement>} */
  #threads = new Map();
  /** @type {Map<Comment, HTMLElement>} */
  #editors = new Map();
  /** @type {Map<Finding, HTMLElement>} */
  #findings = new Map();
  /** @type {Comment | undefined} the last that was begun, which a range extends */
  #latest;

  /**
   * @param {FileDiff} diff
   * @param {Draft} draft
   * @param {string} since the revision with which the diff compares, if any
   * @param {number} later how many later parts of the diff change the same file. Findings go in the last.
   */
  constructor(diff, draft, since, later) {
    this.diff = diff;
    this.draft = draft;
    this.since = since;
    this.later = later;
  }

  /** @returns {number} how many findings and comments the file has */
  get count() {
    return this.#findings.size + this.#comments.filter((comment) => comment.text.trim()).length;
  }

  /** @returns {Comment[]} those that belong in this part of the diff */
  get #comments() {
    return this.draft.comments.filter(({ path, on }) => path === this.diff.file.path && this.later === ((on?.since === this.since && on.later) || 0));
  }

  /** @param {Finding[]} findings those of all files */
  setFindings(findings) {
    const here = this.later === 0 ? findings.filter((finding) => finding.path === this.diff.file.path) : [];
    this.#findings = new Map(here.map((finding) => [finding, drawFinding(finding)]));
    this.place();
  }

  /**
   * @param {Finding} finding one that {@link setFindings} was given
   * @returns {HTMLElement | undefined} its element, in place, if it is on this file
   */
  reveal(finding) {
    const element = this.#findings.get(finding), line = element && this.#numbered(finding.last);
    if (line) this.diff.elementOf(line);
    return element;
  }

  /** Puts each finding and comment under its line. An element that is in place is not moved, so typing goes on. */
  place() {
    /** @type {Map<Line | undefined, HTMLElement[]>} */
    const wanted = new Map([[undefined, []]]);
    const add = (/** @type {Line | undefined} */ line, /** @type {HTMLElement} */ item) => wanted.set(line, [...(wanted.get(line) ?? []), item]);
    for (const [finding, element] of this.#findings) add(this.#numbered(finding.last), element);
    this.#editors = new Map(this.#comments.map((comment) => [comment, this.#editors.get(comment) ?? this.#drawEditor(comment)]));
    for (const [comment, editor] of this.#editors) add(this.#lineOf(comment), editor);

    /** @type {Map<Line, HTMLElement>} */
    const threads = new Map();
    for (const [line, items] of wanted) {
      const thread = line ? (this.#threads.get(line) ?? el("div", "thread")) : this.elsewhere;
      arrange(thread, items);
      if (line) threads.set(line, thread);
    }
    this.#threads = threads;
    this.diff.setThreads(threads);
  }

  /**
   * @param {number} number in the proposed file
   * @returns {Line | undefined}
   */
  #numbered(number) {
    return this.diff.file.proposed && number > 0 ? this.diff.lines.find((line) => line.after === number) : undefined;
  }

  /**
   * @param {Comment} comment
   * @returns {Line | undefined} none if the diff does not show it
   */
  #lineOf({ on, last }) {
    return on?.since === this.since ? this.diff.lines.find((line) => line[on.side] === on.number) : this.#numbered(last);
  }

  /**
   * Opens the person's comment on a line, or begins one.
   * @param {Line} line
   * @param {boolean} extend whether to stretch the last comment to this line instead
   */
  comment(line, extend) {
    const named = this.diff.file.proposed && line.after > 0;
    let comment = this.#comments.find((other) => this.#lineOf(other) === line);
    if (extend && named && this.#latest && !this.#latest.on && this.#editors.has(this.#latest)) {
      comment = this.#latest;
      Object.assign(comment, { first: Math.min(comment.first, line.after), last: Math.max(comment.first, line.after) });
      this.#editors.delete(comment);
    }
    comment ??= this.#begin(line, named);
    this.#latest = comment;
    this.draft.comments = [...this.draft.written.filter((other) => other !== comment), comment];
    this.draft.save();
    this.#editors.get(comment)?.querySelector("textarea")?.focus();
  }

  /**
   * A finding names lines of the proposed file, so one on a removed line goes to the nearest of those, and quotes its own.
   * @param {Line} line
   * @param {boolean} named
   * @returns {Comment}
   */
  #begin(line, named) {
    const { lines, file } = this.diff, at = lines.indexOf(line);
    if (named) return { path: file.path, first: line.after, last: line.after, text: "" };
    const near = file.proposed ? ((line.partner ?? lines.slice(at).find((l) => l.after) ?? lines.findLast((l) => l.after))?.after ?? 0) : 0;
    const side = line.after ? "after" : "before";
    return { path: file.path, first: near, last: near, on: { number: line[side], side, since: this.since, later: this.later, text: line.text.trim().slice(0, longestQuote) }, text: "" };
  }

  /**
   * @param {Comment} comment
   * @returns {HTMLElement}
   */
  #drawEditor(comment) {
    const { first, last, on } = comment;
    const where = on ? `${on.side === "before" ? "removed " : ""}line ${on.number}` : first === last ? `line ${first}` : `lines ${first}–${last}`;
    const text = Object.assign(el("textarea", "field"), { value: comment.text, placeholder: "What should the author know?", ariaLabel: `Comment on ${where}` });
    const leave = (/** @type {boolean} */ keep) => {
      const line = this.#lineOf(comment);
      if (line) Object.assign(this.diff.elementOf(line), { tabIndex: -1 }).focus({ preventScroll: true });
      else text.blur();
      this.draft.comments = this.draft.written.filter((other) => keep || other !== comment);
      this.draft.save();
    };
    text.addEventListener("input", () => {
      comment.text = text.value;
      this.draft.save();
    });
    text.addEventListener("keydown", (event) => {
      if (event.isComposing || !(event.key === "Escape" || (event.key === "Enter" && (event.ctrlKey || event.metaKey)))) return;
      event.preventDefault();
      leave(true);
    });
    return el("div", "finding comment",
      el("div", "byline", el("b", "", "You"), `on ${where}`, pill("Not sent yet", "warn")),
      text,
      el("div", "buttons", el("span", "aside", "It is sent with your review."), button("Done", "plain", () => leave(true)), button("Delete", "quiet", () => leave(false))));
  }
}
