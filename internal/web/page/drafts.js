// A review that is being written. The browser keeps it, so that neither a reload nor a restart of the inbox loses it.

/**
 * A comment on lines.
 * @typedef {object} Comment
 * @property {string} path
 * @property {number} first the lines in the proposed file; both are 0 if a finding cannot name them
 * @property {number} last
 * @property {{number: number, since: string, side: "before" | "after", text: string}} [on] the line that was chosen, if it is not in the proposed file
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

  /** Forgets it, once it is sent. */
  clear() {
    Object.assign(this, { summary: "", comments: [], viewed: [] });
    this.save();
  }

  /** The comments that say something. */
  get written() {
    return this.comments.filter((comment) => comment.text.trim());
  }

  /** The review's findings: its summary, then its comments by file and line. */
  get findings() {
    const inOrder = this.written.sort((a, b) => a.path.localeCompare(b.path) || a.first - b.first);
    return [this.summary.trim(), ...inOrder.map(findingOf)].filter(Boolean);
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

/**
 * @param {string} key
 * @returns {string} "" if nothing is stored, or storage is turned off
 */
export function recall(key) {
  try {
    return localStorage.getItem(key) ?? "";
  } catch {
    return "";
  }
}

/**
 * @param {string} key
 * @param {string} value "" removes it
 */
export function remember(key, value) {
  try {
    if (value) localStorage.setItem(key, value);
    else localStorage.removeItem(key);
  } catch {
    // Storage is off or full, so it lasts only as long as the page.
  }
}
