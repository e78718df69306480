// A proposal's reviews with their findings, and what else has been signed about it.

import { button, el, link, pill, when } from "./dom.js";
import { reader } from "./reader.js";
import { signerPill } from "./standing.js";

/** @import {Proposal} from "./proposal.js" */
/** @import {Person, Signer} from "./standing.js" */
/** @typedef {{finding: number, at: string, status?: string, now?: string, code?: string}} Lines */
/** @typedef {{id: string, of?: string, from: string, verdict: string, stands?: boolean, signer: Signer, createdAt?: string, ignored?: string, findings: string[], lines?: Lines[]}} Review */
/** @typedef {{type: string, from: string, createdAt: string, signer: Signer, details: Record<string, string>}} SignedRecord */
/**
 * A finding on lines. Its path and last line are where the proposal that is shown has them; last is 0 if it does not.
 * @typedef {{review: Review, lines: Lines, text: string, path: string, last: number, revision: string, you: Person}} Finding
 */

/** @type {Record<string, string>} */
const whyIgnored = {
  "self-approval": "an author cannot approve their own proposal",
  "other-proposal": "it was written for another proposal",
  "untrusted-approval": "its signer is not trusted",
  replaced: "its reviewer has written a later one",
  dismissed: "it was dismissed",
};
/** @type {Record<string, string>} */
const fates = { unchanged: "Lines unchanged since", changed: "Lines changed since", removed: "Lines removed since", unknown: "Lines not in this diff" };

/**
 * @param {string} text
 * @param {string} name a file name for it
 * @returns {HTMLElement} the text with its `code` marked, or in a reader if it is long
 */
export function prose(text, name) {
  if (text.length > 3000) return reader(text, name);
  return el("p", "prose", ...text.split(/`([^`\n]+)`/).map((part, i) => (i % 2 ? el("code", "", part) : part)));
}

/**
 * @param {Proposal} proposal
 * @param {string | undefined} id
 * @returns {string} such as "revision 2"
 */
export function revisionName({ rounds }, id) {
  const at = rounds.findIndex((round) => round.id === id);
  return at < 0 ? `the same change as ${id}` : `revision ${at + 1}`;
}

/**
 * @param {Proposal} proposal
 * @returns {Finding[]}
 */
export function findingsOf(proposal) {
  return reviewsOf(proposal).flatMap((review) => (review.lines ?? []).map((lines) => {
    const [, path = "", first, last = first] = /^(.*):(\d+)(?:-(\d+))?$/s.exec(lines.now ?? lines.at) ?? [];
    const whole = review.findings[lines.finding], text = whole.startsWith(`${lines.at}:`) ? whole.slice(lines.at.length + 1).trim() : whole;
    return { review, lines, text, path, last: review.of && !lines.now ? 0 : Number(last), revision: review.of ? revisionName(proposal, review.of) : "", you: proposal.you };
  }));
}

/**
 * @param {Proposal} proposal
 * @returns {Review[]} those of its earlier revisions, then its own
 */
export function reviewsOf({ earlier_reviews = [], reviews = [] }) {
  return [...earlier_reviews, ...reviews];
}

/**
 * @param {Finding} finding
 * @returns {HTMLElement} it as it is shown in the diff
 */
export function drawFinding({ review, lines, text, revision, you }) {
  const range = lines.at.slice(lines.at.lastIndexOf(":") + 1).replace("-", "–");
  return el("div", lines.status === "changed" ? "finding outdated" : "finding",
    el("div", "byline", el("b", "", review.from), `on ${range.includes("–") ? "lines" : "line"} ${range}${revision && ` of ${revision}`}`,
      signerPill(review, you), lines.status && pill(fates[lines.status], lines.status === "unchanged" ? "warn" : "plain"), review.ignored && pill("Not counted")),
    lines.code && el("pre", "quote", lines.code.trimEnd()),
    prose(text, "finding.txt"));
}

/**
 * @param {Proposal} proposal
 * @param {Finding[]} findings its {@link findingsOf}
 * @param {{reveal: (finding: Finding) => void, dismiss: (review: Review) => void}} actions
 * @returns {HTMLElement[]} its reviews and records, oldest first
 */
export function drawActivity(proposal, findings, actions) {
  return [...reviewsOf(proposal), ...proposal.records]
    .sort((a, b) => (a.createdAt ?? "").localeCompare(b.createdAt ?? ""))
    .map((item) => ("verdict" in item ? drawReview(item, proposal, findings, actions) : drawRecord(item, proposal.you)));
}

/**
 * @param {Review} review
 * @param {Proposal} proposal
 * @param {Finding[]} findings
 * @param {Parameters<typeof drawActivity>[2]} actions
 * @returns {HTMLElement}
 */
function drawReview(review, proposal, findings, { reveal, dismiss }) {
  const { of, ignored, stands, createdAt } = review, rejects = review.verdict.toLowerCase() === "rejected";
  const counts = !ignored && (!of || stands), approval = proposal.held_by.length > 0 ? "plain" : "good";
  return el("li", "review",
    el("div", "byline", pill(rejects ? "Changes requested" : "Approved", !counts ? "plain" : rejects ? "bad" : approval), el("b", "", review.from), signerPill(review, proposal.you),
      of && link("proposals", of, "", `on ${revisionName(proposal, of)}`), createdAt && when(createdAt),
      counts && rejects && proposal.state === "open" && button("Dismiss…", "quiet dismiss", () => dismiss(review))),
    ignored && el("p", "aside", `Not counted: ${whyIgnored[ignored] ?? ignored}.`),
    stands && el("p", "aside", "It stands until its reviewer looks again, or you dismiss it."),
    ...review.findings.map((text, i) => {
      const placed = findings.find((finding) => finding.review === review && finding.lines.finding === i);
      if (!placed) return prose(text, "finding.txt");
      const fate = placed.lines.status && el("span", "aside", fates[placed.lines.status]);
      return el("div", "placed", el("div", "byline", button(placed.lines.at, "quiet place", () => reveal(placed)), fate), prose(placed.text, "finding.txt"));
    }));
}

/**
 * @param {SignedRecord} record
 * @param {Person} you
 * @returns {HTMLElement}
 */
function drawRecord(record, you) {
  const { type, from, createdAt, signer, details } = record, counts = signer.status === "trusted";
  const label = { dismissal: "Dismissed a rejection", landing: "Landed", signoff: "Signed off" }[type] ?? type;
  const proof = type === "signoff" ? pill(counts ? "a person's security key or passkey" : "not a signoff key that you have allowed", counts ? "good" : "warn") : signerPill(record, you);
  return el("li", "review",
    el("div", "byline", pill(label, counts && type !== "dismissal" ? "good" : "plain"), el("b", "", from), proof,
      details.commit && el("span", "", "as ", el("code", "", details.commit.slice(0, 12)), details.branch && ` on ${details.branch}`), when(createdAt)),
    details.reason && prose(details.reason, "reason.txt"));
}
