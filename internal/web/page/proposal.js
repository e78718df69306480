// One proposal's page: its summary, its reviews, and its changes under a bar that stays in view.

import { go } from "./address.js";
import { readView } from "./api.js";
import { Changes } from "./changes.js";
import { button, el, fill, link, linkTo, problem, redraw } from "./dom.js";
import { Draft } from "./drafts.js";
import { drawActivity, findingsOf } from "./reviews.js";
import { statuses, statusPill } from "./standing.js";
import { recall, remember } from "./storage.js";
import { drawDescription, drawFailures, drawHeading, drawReadiness } from "./summary.js";
import { openDismissal, openVerdict } from "./verdict.js";

/** @import {Diff} from "./changes.js" */
/** @import {Child} from "./dom.js" */
/** @import {Finding, Review, SignedRecord} from "./reviews.js" */
/** @import {FailedFile, Person, Signer} from "./standing.js" */
/**
 * @typedef {object} Proposal
 * @property {string} id
 * @property {string} digest
 * @property {string} title
 * @property {string} from
 * @property {string} to
 * @property {string} createdAt
 * @property {Signer} signer
 * @property {"open" | "landed" | "withdrawn" | "superseded"} state
 * @property {string} status
 * @property {FailedFile[]} held_by
 * @property {{id: string, createdAt: string, status: string, reviewed: boolean}[]} rounds
 * @property {SignedRecord[]} records
 * @property {{name: string, passed: boolean, record?: SignedRecord, output?: string}[]} checks
 * @property {Person} you
 * @property {string[]} [needs]
 * @property {string[]} [notes]
 * @property {string} [rationale]
 * @property {string} [base]
 * @property {string} [revises]
 * @property {string[]} [depends_on]
 * @property {{id: string}[]} [suggestions]
 * @property {boolean} [is_suggestion]
 * @property {string} [withdrawn_because]
 * @property {Review[]} [reviews]
 * @property {Review[]} [earlier_reviews]
 * @property {string} [target_branch]
 * @property {string} [question]
 */

const wide = matchMedia("(min-width: 800px)");

export class ProposalPage {
  #heading = el("div", "proposal-heading");
  #description = el("div", "panel description");
  #failures = el("div", "");
  #activity = el("ol", "panel activity");
  #readiness = el("section", "panel readiness");
  #bar = el("div", "review-bar");
  #body = el("div", "");
  #review = button("", "primary open-review", () => this.#openVerdict());
  /** @type {Changes | undefined} none while the diff cannot be shown, and then there is no verdict to give */
  #changes;
  /** @type {Finding[]} */
  #findings = [];
  /** @type {string | undefined} */
  #since;
  #drawn = "";
  #split = recall("layout") === "split";
  #closed = new AbortController();

  /**
   * @param {string} project
   * @param {Proposal} proposal
   * @param {HTMLElement} back a link to the list
   */
  constructor(project, proposal, back) {
    this.project = project;
    this.proposal = proposal;
    this.draft = new Draft(`${project} ${proposal.digest}`, () => this.#showDraft());
    this.element = el("article", "proposal", back, this.#heading,
      el("div", "overview", el("div", "", this.#description, this.#failures, this.#activity), this.#readiness), this.#bar, this.#body, drawKeys());
    const { signal } = this.#closed;
    wide.addEventListener("change", () => this.#split && this.#layOut(), { signal });
    addEventListener("storage", () => {
      this.draft.load();
      this.#showDraft();
    }, { signal });
  }

  close() {
    this.#closed.abort();
    this.#changes?.close();
  }

  /**
   * Draws what has changed. The diff is read only once for each comparison, since a proposal never changes.
   * @param {Proposal} proposal
   * @param {string} since the revision to compare with, or ""
   */
  async show(proposal, since) {
    this.proposal = proposal;
    const drawn = JSON.stringify([proposal, since]);
    if (drawn === this.#drawn && this.#changes) return;
    if (since !== this.#since || !this.#changes) await this.#readChanges(since);
    this.#drawn = drawn;
    this.#findings = findingsOf(proposal);
    this.#changes?.setFindings(this.#findings);
    redraw(this.#heading, drawHeading(proposal));
    redraw(this.#description, drawDescription(proposal));
    redraw(this.#failures, drawFailures(proposal));
    redraw(this.#activity, drawActivity(proposal, this.#findings, { reveal: (finding) => this.#reveal(finding), dismiss: (review) => openDismissal(this.project, proposal, review) }));
    redraw(this.#readiness, drawReadiness(this.project, proposal));
    this.#drawBar();
    this.#showDraft();
  }

  /** @param {string} since */
  async #readChanges(since) {
    /** @type {Diff | Error} */
    const diff = await readView(this.project, "changes", { id: this.proposal.id, since }).catch((failure) => failure);
    this.#changes?.close();
    this.#since = since;
    this.#changes = diff instanceof Error ? undefined : new Changes(this.project, this.proposal, since, diff, this.draft);
    const partial = since && el("p", "banner", "This is only what changed since an earlier revision. A verdict is for ", link("proposals", this.proposal.id, "", "the whole change"), ".");
    fill(this.#body, partial, this.#changes?.element ?? problem(diff));
    this.#layOut();
  }

  #layOut() {
    this.#changes?.layOut(this.#split && wide.matches);
  }

  /** @param {Finding} finding */
  #reveal(finding) {
    if (this.#changes?.reveal(finding)) return;
    // Its file is not in this diff. It is in the whole diff of the revision that was reviewed.
    go({ id: finding.review.of ?? this.proposal.id });
  }

  #showDraft() {
    const count = this.draft.written.length;
    fill(this.#review, "Review…", count > 0 && el("span", "badge", String(count)));
    this.#review.hidden = !this.#changes;
    this.#changes?.update();
  }

  #openVerdict() {
    if (this.#changes) openVerdict(this.project, this.proposal, this.draft);
  }

  #drawBar() {
    const { id, rounds, status } = this.proposal, since = this.#since ?? "";
    const earlier = rounds.slice(0, rounds.findIndex((round) => round.id === id)), lastReviewed = earlier.findLast((round) => round.reviewed);
    const revisions = rounds.map((round, i) => [round.id, `Revision ${i + 1} of ${rounds.length}${round.id === id ? "" : ` · ${statuses[round.status][0]}`}`]);
    const comparisons = earlier.map((round, i) => [round.id, round === lastReviewed ? "Since my last review" : `Since revision ${i + 1}`]).reverse();
    const layouts = ["Unified", "Side by side"].map((label, i) => Object.assign(button(label, `layout-${i}`, () => this.#setSplit(i === 1)), { ariaPressed: String(this.#split === (i === 1)) }));
    refill(this.#bar, [
      statusPill(status),
      rounds.length > 1 && select("revision", "Revision", revisions, id, (other) => go({ id: other })),
      earlier.length > 0 && select("since", "Compare", [["", "Whole change"], ...comparisons], since, (other) => go({ id, query: { since: other } })),
      lastReviewed && since !== lastReviewed.id && linkTo({ view: "proposals", id, query: { since: lastReviewed.id } }, "quiet since-mine", "Since my last review"),
      el("span", "aside hint", "Click a line to comment"),
      el("span", "segments", ...layouts),
      this.#review,
    ]);
  }

  /** @param {boolean} split */
  #setSplit(split) {
    this.#split = split;
    remember("layout", split ? "split" : "");
    this.#drawBar();
    this.#layOut();
  }

  /**
   * @param {KeyboardEvent} event
   * @returns {boolean} whether the key meant something
   */
  key(event) {
    if (event.key === "r") this.#openVerdict();
    else if (event.key === "s") this.#setSplit(!this.#split);
    else return this.#changes?.key(event) ?? false;
    return true;
  }
}

/**
 * Fills a region anew, and gives the focus to the control that takes the place of the one that had it.
 * Unlike redraw it keeps no element, since two selectors can be equal as nodes and show different choices.
 * @param {HTMLElement} region
 * @param {Child[]} children
 */
function refill(region, children) {
  const had = region.contains(document.activeElement) && document.activeElement;
  fill(region, ...children);
  const same = had && [...region.querySelectorAll("a, button, select")].find((control) => control.className === had.className);
  if (same instanceof HTMLElement) same.focus({ preventScroll: true });
}

/**
 * @param {string} className
 * @param {string} ariaLabel
 * @param {string[][]} options each a value and a label
 * @param {string} value
 * @param {(value: string) => void} onChange
 * @returns {HTMLSelectElement}
 */
function select(className, ariaLabel, options, value, onChange) {
  const element = Object.assign(el("select", className, ...options.map(([value, label]) => new Option(label, value))), { ariaLabel, value });
  element.addEventListener("change", () => onChange(element.value));
  return element;
}

/** @returns {HTMLElement} */
function drawKeys() {
  const keys = { "j k": "line", "n p": "file", c: "comment", C: "stretch it to this line", s: "side by side", r: "review" };
  return el("p", "aside review-keys", "Click a line to comment, and Shift-click another for a range.",
    ...Object.entries(keys).map(([names, meaning]) => el("span", "", ...names.split(" ").map((name) => el("kbd", "", name)), meaning)));
}
