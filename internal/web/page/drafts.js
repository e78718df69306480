// A review that is being written. The browser keeps it, so that neither a reload nor a restart of the inbox loses it.

import { recall, remember } from "./storage.js";

/**
 * A comment on lines.
 * @typedef {object} Comment
 * @property {string} path
 * @property {number} first the lines in the proposed file; both are 0 if a finding cannot name them
 * @property {number} last
 * @property {{number: number, since: string, later?: number, side: "before" | "after", text: string}} [on] the line that was chosen, if it is
 *   not in the proposed file. Its since and later say in which diff, and in which part of that; see Threads.
 * @property {string} text
 */

export class Draft {
  summary = "";
  /** @type {Comment[]} */
  comments = [];
  /** @type {string[]} the files that are marked as viewed */
  viewed = [];
  #key;
  #onChange;

  /**
   * @param {string} name its project's id and its proposal's digest
   * @param {() => void} onChange
   */
  constructor(name, onChange) {
    this.#key = `review ${name}`;
    this.#onChange = onChange;
    this.load();
  }

  /** Takes what is stored, which another tab may have changed. */
  load() {
    const { summary = "", comments = [], viewed = [] } = JSON.parse(recall(this.#key) || "{}");
    Object.assign(this, { summary, comments, viewed });
  }

  save() {
    const { summary, written: comments, viewed } = this;
    remember(this.#key, summary || comments.length + viewed.length > 0 ? JSON.stringify({ summary, comments, viewed }) : "");
    this.#onChange();
  }

  /**
   * Forgets what was sent, and keeps what has been written since, in any tab.
   * @param {string[]} findings
   */
  markSent(findings) {
    this.load();
    if (findings.includes(this.summary.trim())) this.summary = "";
    this.comments = this.comments.filter((comment) => !findings.includes(findingOf(comment)));
    this.viewed = [];
    this.save();
  }

  /** @returns {Comment[]} those that say something */
  get written() {
    return this.comments.filter((comment) => comment.text.trim());
  }

  /** @returns {string[]} the comments as findings, by file and line */
  get findings() {
    return this.written.sort((a, b) => a.path.localeCompare(b.path) || a.first - b.first).map(findingOf);
  }
}

/**
 * @param {Comment} comment
 * @returns {string} it as a finding, which starts with its place if it can
 */
function findingOf({ path, first, last, on, text }) {
  const place = first ? `${path}:${first === last ? first : `${first}-${last}`}: ` : `In ${path}: `;
  const line = on ? `On the ${on.side === "before" ? "removed " : ""}line \`${on.text}\`: ` : "";
  return place + line + text.trim();
}
