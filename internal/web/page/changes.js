// A proposal's changes: the list of its files, and each one's diff with its findings.

import { readView } from "./api.js";
import { button, el, fill, pill, visible } from "./dom.js";
import { FileDiff } from "./file-diff.js";
import { reader } from "./reader.js";
import { Threads } from "./threads.js";

/** @import {Line} from "./diff.js" */
/** @import {Child} from "./dom.js" */
/** @import {Draft} from "./drafts.js" */
/** @import {ChangedFile} from "./file-diff.js" */
/** @import {Proposal} from "./proposal.js" */
/** @import {Finding} from "./reviews.js" */
/** @typedef {{files: ChangedFile[], rest?: string, notes: string[]}} Diff */
/** @typedef {{diff: FileDiff, threads: Threads, element: HTMLElement, toggle: HTMLElement, entry: HTMLElement, badge: HTMLElement, viewed: HTMLInputElement}} Section */

const mostSearched = 20_000; // up to this many rows are all drawn in the background, so that the browser's search finds them
/** @type {Record<number, string>} */
const modes = { 0o100644: "not executable", 0o100755: "executable", 0o120000: "symbolic link" };

export class Changes {
  element = el("div", "changes");
  /** @type {Section[]} */
  #sections;
  #timer = 0;
  /** Marks in the list the file that crosses a line near the top of the view. */
  #inView = new IntersectionObserver((crossings) => {
    const crossing = crossings.findLast(({ isIntersecting }) => isIntersecting);
    if (!crossing) return;
    for (const { element, entry } of this.#sections) {
      entry.ariaCurrent = element === crossing.target ? "true" : null;
      const list = entry.ariaCurrent && entry.parentElement;
      if (!list || list.matches(":hover, :focus-within")) continue;
      list.scrollTop = Math.min(Math.max(list.scrollTop, entry.offsetTop + entry.offsetHeight - list.clientHeight), entry.offsetTop);
    }
  }, { rootMargin: "-18% 0px -81%" });

  /**
   * @param {string} project
   * @param {Proposal} proposal
   * @param {string} since the revision with which the diff compares, if any
   * @param {Diff} diff
   * @param {Draft} draft
   */
  constructor(project, { id, base }, since, { files, rest, notes }, draft) {
    this.draft = draft;
    const partsOf = Map.groupBy(files.toReversed(), (file) => file.path);
    this.#sections = files.map((file) => {
      /** @type {(() => Promise<string[]>) | null} */
      const readWhole = base && file.proposed ? () => readView(project, "file", { id, path: file.path }) : null;
      /** @type {FileDiff} */
      const diff = new FileDiff(file, readWhole, () => threads.place());
      const threads = new Threads(diff, draft, since, partsOf.get(file.path)?.indexOf(file) ?? 0);
      return this.#drawSection(diff, threads);
    });
    const sum = (/** @type {"added" | "removed"} */ key) => this.#sections.reduce((total, { diff }) => total + diff[key], 0);
    const list = el("details", "file-list", el("summary", "", `${files.length.toLocaleString()} ${files.length === 1 ? "file" : "files"}`, counts(sum("added"), sum("removed"))));
    list.open = files.length <= 8 || matchMedia("(min-width: 1000px)").matches;
    const diffs = el("div", "files", ...notes.map((note) => el("p", "banner", note)),
      rest?.trim() && el("section", "rest", el("p", "aside", files.length > 0 ? "This text is in the diff, but changes no file." : "This is no diff that can land."), reader(rest, `${id}.diff`)),
      !rest?.trim() && files.length + notes.length === 0 && el("p", "banner", "It has no diff."));
    for (const { entry, element } of this.#sections) {
      list.append(entry);
      diffs.append(element);
      this.#inView.observe(element);
    }
    fill(this.element, files.length > 0 && list, diffs);
  }

  /** @param {boolean} split */
  layOut(split) {
    const section = this.#sections[this.#current()], hadFocus = document.activeElement?.matches(".line");
    const line = section && (hadFocus || this.element.getBoundingClientRect().top < 0) && lineInView(section);
    for (const { diff } of this.#sections) diff.layOut(split);
    if (line) focusIn(section, section.diff.elementOf(line), hadFocus ? "center" : "start");
    clearTimeout(this.#timer);
    const left = this.#sections.map(({ diff }) => diff);
    const drawSome = () => {
      for (const until = performance.now() + 8; left.length > 0 && performance.now() < until; ) if (!left[0].drawMore()) left.shift();
      if (left.length > 0) this.#timer = setTimeout(drawSome, 10);
    };
    if (left.reduce((rows, diff) => rows + diff.rows.length, 0) <= mostSearched) this.#timer = setTimeout(drawSome, 200);
  }

  close() {
    clearTimeout(this.#timer);
    this.#inView.disconnect();
    for (const { diff } of this.#sections) diff.clear();
  }

  /** @param {Finding[]} findings */
  setFindings(findings) {
    for (const { threads } of this.#sections) threads.setFindings(findings);
    this.update();
  }

  /** Shows the draft as it now is. */
  update() {
    for (const { diff, threads, badge, entry, viewed } of this.#sections) {
      threads.place();
      const count = String(threads.count || "");
      if (badge.textContent !== count) fill(badge, count);
      viewed.checked = this.draft.viewed.includes(diff.file.path);
      entry.classList.toggle("viewed", viewed.checked);
    }
  }

  /**
   * Goes to a finding.
   * @param {Finding} finding
   * @returns {boolean} whether the diff has its file
   */
  reveal(finding) {
    return this.#sections.some((section) => {
      const element = section.threads.reveal(finding);
      if (element) focusIn(section, element, "center");
      return element;
    });
  }

  /**
   * @param {FileDiff} diff
   * @param {Threads} threads
   * @returns {Section}
   */
  #drawSection(diff, threads) {
    const { path, old_path, copied } = diff.file, slash = path.lastIndexOf("/") + 1;
    const badge = el("span", "badge"), viewed = Object.assign(el("input", ""), { type: "checkbox" });
    const toggle = button("", "file-name", () => setOpen(section, toggle.ariaExpanded !== "true"));
    fill(toggle, el("code", "", old_path && old_path !== path && `${old_path} ${copied ? "copied to" : "→"} `, path));
    const entry = button("", "file-entry", () => focusIn(section, toggle, "start"));
    fill(entry, el("span", "path", el("b", "", path.slice(slash)), slash > 0 && el("span", "", path.slice(0, slash - 1))), badge, counts(diff.added, diff.removed));
    entry.title = visible(path);
    const element = el("section", "file",
      el("header", "", toggle, ...facts(diff.file), counts(diff.added, diff.removed), el("label", "", viewed, "Viewed")),
      el("div", "file-body", threads.elsewhere, diff.element, diff.rows.length === 0 && el("p", "aside", diff.file.binary ? binaryNote(diff.file) : "No lines change.")));
    const section = { diff, threads, element, toggle, entry, badge, viewed };
    setOpen(section, !this.draft.viewed.includes(path));
    viewed.addEventListener("change", () => {
      this.draft.viewed = [...this.draft.viewed.filter((other) => other !== path), ...(viewed.checked ? [path] : [])];
      setOpen(section, !viewed.checked);
      element.scrollIntoView({ block: "nearest" });
      this.draft.save();
    });
    listenForComments(section);
    return section;
  }

  /**
   * Moves through lines and files, and begins a comment.
   * @param {KeyboardEvent} event
   * @returns {boolean} whether the key meant something
   */
  key({ key }) {
    const focused = document.activeElement ?? document.body, at = this.#current(), section = this.#sections[at];
    if (!section) return false;
    const line = focused.matches(".line") ? section.diff.lineAt(focused) : undefined;
    const lineStep = { j: 1, k: -1, ...(line && { ArrowDown: 1, ArrowUp: -1 }) }[key], fileStep = { n: 1, p: -1 }[key];
    if (fileStep) {
      const next = this.#sections[section.element.contains(focused) ? at + fileStep : at];
      if (next) focusIn(next, next.toggle, "start");
    } else if (lineStep) {
      const start = !line && lineInView(section);
      if (start) focusIn(section, section.diff.elementOf(start), "nearest");
      else this.#stepLine(at, line, lineStep);
    } else if (line && ["c", "C", "Enter"].includes(key)) {
      section.threads.comment(line, key === "C");
    } else {
      return false;
    }
    return true;
  }

  /** @returns {number} the section that has the focus, or else the first in view */
  #current() {
    const focused = this.#sections.findIndex(({ element }) => element.contains(document.activeElement));
    return focused >= 0 ? focused : this.#sections.findIndex(({ element }) => element.getBoundingClientRect().bottom > innerHeight / 3);
  }

  /**
   * @param {number} at the section
   * @param {Line | undefined} from
   * @param {number} step
   */
  #stepLine(at, from, step) {
    for (let section; (section = this.#sections[at]); at += step, from = undefined) {
      const lines = section.toggle.ariaExpanded === "true" ? section.diff.lines : [];
      const next = from ? lines[lines.indexOf(from) + step] : lines.at(step > 0 ? 0 : -1);
      if (next) return focusIn(section, section.diff.elementOf(next), "nearest");
    }
  }
}

/**
 * @param {Section} section
 * @returns {Line | undefined} its line that has the focus, or else the first that is drawn below its header
 */
function lineInView({ diff, toggle }) {
  const top = Math.max(toggle.getBoundingClientRect().bottom, 0);
  const below = (/** @type {Element} */ element) => element.getBoundingClientRect().bottom > top;
  const chunk = [...diff.element.children].find(below);
  const element = diff.element.querySelector(".line:focus") ?? [...(chunk?.querySelectorAll(".line:not(.none)") ?? [])].find(below);
  return element && diff.lineAt(element);
}

/** @param {Section} section */
function listenForComments({ diff, threads }) {
  const lineAt = (/** @type {Event} */ { target }) => target instanceof Element && !target.closest("button") && diff.lineAt(target);
  diff.element.addEventListener("mousedown", (event) => {
    if (event.shiftKey && lineAt(event)) event.preventDefault(); // It extends a comment, not the selection.
    diff.element.classList.toggle("selects-old", event.target instanceof Element && event.target.closest(".pair > :first-child") !== null);
  });
  diff.element.addEventListener("click", (event) => {
    const line = lineAt(event);
    if (line && (event.shiftKey || getSelection()?.type !== "Range")) threads.comment(line, event.shiftKey);
  });
  // Its first click began a comment, but the person is selecting a word.
  diff.element.addEventListener("dblclick", (event) => {
    if (!lineAt(event)) return;
    threads.draft.comments = threads.draft.written;
    threads.draft.save();
  });
}

/**
 * @param {Section} section
 * @param {boolean} open
 */
function setOpen({ toggle, element }, open) {
  toggle.ariaExpanded = String(open);
  element.classList.toggle("closed", !open);
}

/**
 * @param {Section} section
 * @param {HTMLElement} element
 * @param {ScrollLogicalPosition} block
 */
function focusIn(section, element, block) {
  setOpen(section, true);
  if (element !== section.toggle) element.tabIndex = -1;
  element.focus({ preventScroll: true });
  (element === section.toggle ? section.element : element).scrollIntoView({ block });
}

/**
 * @param {number} added
 * @param {number} removed
 * @returns {HTMLElement}
 */
function counts(added, removed) {
  return el("span", "counts", added > 0 && el("span", "added", `+${added.toLocaleString()}`), removed > 0 && el("span", "removed", `−${removed.toLocaleString()}`));
}

/**
 * @param {ChangedFile} file
 * @returns {Child[]} a pill for each thing that its lines do not show
 */
function facts({ old_path, deleted, old_mode, new_mode, guarded }) {
  const notable = new_mode && (old_path ? old_mode !== new_mode || new_mode === 0o120000 : new_mode !== 0o100644);
  return [!old_path && pill("New"), deleted && pill("Deleted"), Boolean(notable) && pill(modes[new_mode] ?? `mode ${new_mode.toString(8)}`, "warn"), guarded && pill(guarded, "warn")];
}

/**
 * @param {ChangedFile} file
 * @returns {string}
 */
function binaryNote({ text }) {
  const sizes = /^Binary files of (\S+) and (\S+) bytes differ$/m.exec(text);
  return `Its content is binary, or not in the diff, and cannot be shown${sizes ? `: ${sizes[1]} bytes before, ${sizes[2]} after` : ""}.`;
}
