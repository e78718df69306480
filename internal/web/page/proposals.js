// The project's proposals, and the chosen one with its reviews and its diff.

import { readView } from "./api.js";
import { byId, el, empty, fill, link, pill, problem, redraw, when } from "./dom.js";
import { underMouse } from "./pointer.js";
import { reader } from "./reader.js";

/** @import {Place} from "./main.js" */
/** @import {Tone} from "./dom.js" */
/** @typedef {{status: "trusted" | "unknown" | "unsigned", key?: string}} Signer */
/** @typedef {{id: string, title: string, resolution: string, state?: string, from: string, to: string, createdAt: string, signer: Signer}} Row */
/** @typedef {{proposals: Row[], tally: Record<string, number>, signers: Record<string, number>, failures: {file: string, code: string, detail: string}[], failed: number}} List */
/** @typedef {{from: string, verdict: string, signer: Signer, findings: string[], ignored?: string}} Review */
/** @typedef {Row & {kind: string, digest: string, rationale?: string, files?: string[], diff?: string, reviews?: Review[]}} Proposal */

/** @type {Record<string, Tone>} */
const tones = { pending: "plain", approved: "good", rejected: "bad", contested: "warn", landed: "good", superseded: "plain", withdrawn: "plain" };
/** @type {Record<string, string>} */
const reasons = {
  "self-approval": "an author cannot approve their own proposal",
  "other-proposal": "it was written for another proposal",
  "untrusted-approval": "its signer is not trusted",
};

const summary = el("div", "");
const changes = el("div", "");
/** What is on the page: the rows' order, the chosen proposal, its row, and the digest whose diff is drawn. */
const shown = { order: "", id: "", project: "", row: "", digest: "" };

/** @param {Place} place its id is a proposal's */
export async function showProposals({ project, id, refresh }) {
  /** @type {List} */
  const list = await readView(project, "proposals").catch((failure) => failure);
  if (list instanceof Error) {
    Object.assign(shown, { order: "", row: "", digest: "" });
    for (const region of ["proposal-list", "proposal-notes", "tally"]) fill(byId(region));
    return fill(byId("proposal"), problem(list));
  }
  // A proposal that arrives does not displace the one being read.
  const kept = project === shown.project && list.proposals.some((row) => row.id === shown.id) ? shown.id : "";
  Object.assign(shown, { project, id: id || kept || (list.proposals[0]?.id ?? "") });
  drawList(list, refresh);

  // Only a change of entries or of trust changes a proposal, so a long diff is not read again at each event.
  const row = JSON.stringify([project, shown.id, list.failed, list.signers, list.proposals.find((other) => other.id === shown.id)]);
  if (row === shown.row) return;
  try {
    if (shown.id) drawProposal(await readView(project, "proposal", shown.id));
    else drawInstead(empty("No proposals yet", "Those that agents make, import or sync appear here."));
    shown.row = row;
  } catch (failure) {
    drawInstead(problem(failure));
  }
}

/** @param {HTMLElement} notice */
function drawInstead(notice) {
  Object.assign(shown, { row: "", digest: "" });
  fill(byId("proposal"), notice);
}

/**
 * @param {List} list
 * @param {() => void} refresh
 */
function drawList({ proposals, tally, failures, failed }, refresh) {
  const region = byId("proposal-list");
  const order = proposals.map((row) => row.id).join();
  if (order !== shown.order && underMouse(region)) {
    region.addEventListener("pointerleave", refresh, { once: true });
  } else {
    shown.order = order;
  }
  const rows = shown.order.split(",").map((id) => proposals.find((row) => row.id === id));
  redraw(region, rows.map((row) => row && drawRow(row)));
  fill(byId("tally"), Object.keys(tones).filter((name) => tally[name]).map((name) => `${tally[name]} ${name}`).join(" · "));
  const older = Object.values(tally).reduce((sum, n) => sum + n, 0) - proposals.length;
  redraw(byId("proposal-notes"), [
    ...failures.map(({ file, code, detail }) => problem({ message: `A file does not verify: ${code}`, hint: `${file}: ${detail}` })),
    failed > 0 && el("p", "aside", failed > failures.length && `${failed - failures.length} more fail. `,
      "Each can hold up landings until you set it aside with ", el("code", "", "ledger-mcp quarantine FILE"), "."),
    older > 0 && el("p", "aside", `${older} older ones are in `, el("code", "", "ledger-mcp list"), "."),
  ]);
}

/**
 * @param {Row} row
 * @returns {HTMLElement}
 */
function drawRow(row) {
  const status = row.state && row.state !== "open" ? row.state : row.resolution;
  const item = link("proposals", row.id, "item",
    el("b", "", row.title),
    el("div", "meta", pill(status, tones[status]), el("span", "", when(row.createdAt), " · ", row.from)));
  item.ariaCurrent = row.id === shown.id ? "true" : null;
  return item;
}

/**
 * @param {Signer} signer
 * @returns {HTMLElement}
 */
function drawSigner({ status, key }) {
  const label = { trusted: "trusted signer", unknown: "unknown signer", unsigned: "unsigned" }[status];
  return Object.assign(pill(label, status === "trusted" ? "good" : "warn"), { title: key ?? "" });
}

/**
 * @param {Review} review
 * @returns {HTMLElement}
 */
function drawReview({ from, verdict, signer, findings, ignored }) {
  const word = verdict.toLowerCase();
  return el("div", "review",
    el("div", "meta", pill(word, ignored ? "plain" : tones[word]), el("b", "", from), drawSigner(signer)),
    ignored && el("p", "aside", `Not counted: ${reasons[ignored] ?? ignored}.`),
    findings.length > 0 && prose(findings.map((finding) => `• ${finding}`).join("\n"), "findings.txt"));
}

/**
 * @param {string} text
 * @param {string} name
 * @returns {HTMLElement} the text, in a reader if it is long
 */
function prose(text, name) {
  return text.length > 3000 ? reader(text, name) : el("p", "prose", text);
}

/** @param {Proposal} proposal */
function drawProposal(proposal) {
  const { id, kind, signer, rationale = "", files = [], reviews = [] } = proposal;
  if (kind !== "proposal") throw new Error(`${id} is a ${kind}, not a proposal`);
  const facts = Object.entries({
    From: [proposal.from, " ", drawSigner(signer)],
    To: [proposal.to],
    Key: signer.key && [el("code", "", signer.key)],
    Files: files.length > 0 && [el("code", "", files.slice(0, 20).join(", ")), files.length > 20 && ` and ${files.length - 20} more`],
  });
  redraw(summary, [
    el("div", "meta", pill(proposal.resolution, tones[proposal.resolution]), el("span", "", el("code", "", id), " · ", when(proposal.createdAt))),
    el("h2", "question", proposal.title),
    el("dl", "facts", ...facts.flatMap(([name, value]) => (value ? [el("dt", "", name), el("dd", "", ...value)] : []))),
    prose(rationale, `${id}.txt`),
    reviews.length > 0 && el("h3", "label", "Reviews"),
    ...reviews.map(drawReview),
  ]);
  if (shown.digest === proposal.digest) return;
  shown.digest = proposal.digest;
  fill(changes, el("h3", "label", "Changes"), proposal.diff ? reader(proposal.diff, `${id}.diff`) : el("p", "aside", "It has no diff."));
  fill(byId("proposal"), el("article", "panel proposal", summary, changes));
}
