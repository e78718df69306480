// The dialogs in which the person gives a verdict, and sets another's aside.

import { act, Refusal } from "./api.js";
import { choices, Dialog } from "./dialog.js";
import { el } from "./dom.js";
import { prose, revisionName } from "./reviews.js";
import { signoffButton } from "./signoff.js";
import { bind, remember } from "./storage.js";

/** @import {Draft} from "./drafts.js" */
/** @import {Proposal} from "./proposal.js" */
/** @import {Review} from "./reviews.js" */

/**
 * @param {string} project
 * @param {Proposal} proposal the one on the page. The verdict is for it, whatever arrives meanwhile.
 * @param {Draft} draft
 */
export function openVerdict(project, proposal, draft) {
  const dialog = new Dialog("Your review", proposal.title);
  const summary = Object.assign(el("textarea", "field"), { value: draft.summary, placeholder: "Say something about the whole change", ariaLabel: "Summary" });
  summary.addEventListener("input", () => {
    draft.summary = summary.value;
    draft.save();
  });
  const what = proposal.rounds.length > 1 ? `all of ${revisionName(proposal, proposal.id)}` : "this proposal";
  const verdict = choices("Verdict", [
    ["approved", "Approve", `For ${what}, and no later revision.`],
    ["rejected", "Request changes", "It holds up every revision until you review again."],
  ]);
  verdict.element.addEventListener("change", () => dialog.say(null));
  const comments = draft.findings; // Only what the dialog shows is signed, whatever another tab adds to the draft.
  const send = async () => {
    const findings = [summary.value.trim(), ...comments].filter(Boolean);
    if (!verdict.value()) throw new Error("Choose Approve or Request changes.");
    if (verdict.value() === "rejected" && findings.length === 0) throw new Error("Say what should change, here or on a line.");
    /** @type {{ignored?: string, notes: string[]}} */
    const { ignored, notes } = await act(project, "review", { target: proposal.id, verdict: verdict.value(), findings }).catch(explainSecret);
    draft.markSent(findings);
    const news = notes.filter((note) => !note.startsWith("It stays in this project"));
    if (news.length === 0) return dialog.close();
    dialog.show([el("p", "", el("b", "", ignored ? "Your review is signed, but does not count." : "Your review is signed.")), ...news.map((note) => prose(note, "note.txt"))], [], "Close");
  };
  dialog.show([
    summary,
    verdict.element,
    comments.length > 0 && el("h3", "label", `${comments.length} ${comments.length === 1 ? "comment" : "comments"} on lines`),
    comments.length > 0 && el("ol", "pending", ...comments.map((finding) => el("li", "clamp", finding))),
    el("p", "aside", "It is signed as ", el("b", "", proposal.you.label), " with your home's key. Your agents can use that key too, so it is no proof of a person."),
  ], [
    dialog.decider("Send review", send),
    signoffButton(dialog, project, proposal, draft, verdict, send),
  ]);
}

/**
 * @param {unknown} failure
 * @returns {never} the failure, with a hint for a person in place of the one for an agent
 */
function explainSecret(failure) {
  if (failure instanceof Refusal && failure.code === "secret-detected") {
    failure.hint = "Take it out. If it is no secret, allow it under Needs you, and send the same review again.";
  }
  throw failure;
}

/**
 * @param {string} project
 * @param {Proposal} proposal
 * @param {Review} review a rejection
 */
export function openDismissal(project, proposal, review) {
  const dialog = new Dialog("Dismiss this rejection?", proposal.title);
  const reason = Object.assign(el("textarea", "field"), { placeholder: "Why it no longer holds (optional)", ariaLabel: "Reason" });
  const key = `dismissal ${project} ${review.id}`;
  bind(reason, key);
  const dismiss = async () => {
    /** @type {{Notes: string[]}} */
    const { Notes } = await act(project, "dismiss", { ID: review.id, Reason: reason.value.trim() });
    remember(key, "");
    if (Notes.length === 0) return dialog.close();
    dialog.show([el("p", "", el("b", "", "It is dismissed.")), ...Notes.map((note) => prose(note, "note.txt"))], [], "Close");
  };
  dialog.show([
    el("div", "finding", el("div", "byline", el("b", "", review.from), "requested changes"), ...review.findings.map((text) => prose(text, "finding.txt"))),
    reason,
    el("p", "aside", "It will no longer hold up this change. A dismissal is no approval."),
  ], [dialog.decider("Dismiss it", dismiss)]);
}
