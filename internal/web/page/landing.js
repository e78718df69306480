// The dialogs in which the person lands a proposal, or runs its checks.

import { act, readAsk, sendAnswer } from "./api.js";
import { choices, Dialog } from "./dialog.js";
import { el, fill, pill, problem } from "./dom.js";
import { reader } from "./reader.js";

/** @import {Child} from "./dom.js" */
/** @import {Proposal} from "./proposal.js" */
/** @typedef {{ok: boolean, code?: string, message: string, hint?: string, status?: string, question?: string}} Outcome */
/** @typedef {{checks?: {name: string, status: string, exit?: string, seconds?: number, reused?: boolean}[], output?: string, notes?: string[]}} Checked */
/** @typedef {{commit?: string, branch?: string, files?: string[], merged?: string[], conflicts?: {file: string, lines: string, reason: string}[], already_applied?: boolean, needs?: string[], needs_approval?: string[], checks?: Checked, recovery?: string}} Landed */

/**
 * Shows what a landing would do, and lands once the person says so.
 * @param {string} project
 * @param {Proposal} proposal
 */
export function openLanding(project, { id, title, target_branch }) {
  const dialog = new Dialog("Land", title);
  const how = choices("How to land", [
    ["commit", "As a commit", target_branch ? `On ${target_branch}, once the checks pass. Nothing is pushed.` : "On the current branch. Nothing is pushed."],
    ["files", "In the work tree", "Writes the files, and stages nothing."],
  ]);
  how.inputs[target_branch ? 0 : 1].checked = true;
  const plan = el("div", "plan"), decision = el("span", "");
  const preview = async () => {
    const args = { id, commit: how.value() === "commit" };
    fill(decision);
    fill(plan, el("p", "aside", "Working out what it would do…"));
    /** @type {{outcome: Outcome & Landed}} */
    const { outcome } = await act(project, "land", { ...args, dry_run: true }).catch((failure) => ({ outcome: failure }));
    if (args.commit !== (how.value() === "commit")) return;
    fill(plan, ...(outcome.ok ? drawPlan(outcome) : drawRefusal(outcome)));
    const label = outcome.already_applied ? "Record it as landed" : args.commit ? `Commit to ${outcome.branch}` : "Write the files";
    const busy = outcome.needs?.length ? "Running the checks. The landing goes on if you close this." : "Landing…";
    fill(decision, outcome.ok && dialog.decider(label, () => attempt(dialog, project, "land", args, busy, drawLanded)));
  };
  how.element.addEventListener("change", preview);
  dialog.show([how.element, plan], [decision]);
  preview();
}

/**
 * @param {string} project
 * @param {Proposal} proposal
 */
export function openChecks(project, { id, title, target_branch, checks }) {
  const dialog = new Dialog("Checks", title);
  const draw = (/** @type {Outcome & Checked} */ outcome) => [outcome.ok ? el("p", "", el("b", "", "The checks passed.")) : refusal(outcome), ...drawChecks(outcome)];
  dialog.show(
    [el("p", "", `This runs the proposal's code, merged onto ${target_branch}, through: ${checks.map((check) => check.name).join(", ")}.`)],
    [dialog.decider("Run them", () => attempt(dialog, project, "check", { id }, "Running the checks. They go on if you close this.", draw))]);
}

/**
 * Runs a verb. If that stops at a question for the person, it shows all that the question covers, and goes on once they approve.
 * @template {Outcome} T
 * @param {Dialog} dialog
 * @param {string} project
 * @param {string} verb
 * @param {object} args
 * @param {string} busy what to say meanwhile
 * @param {(outcome: T) => Child[]} draw
 */
async function attempt(dialog, project, verb, args, busy, draw) {
  dialog.say(el("p", "aside", busy));
  /** @type {{outcome: T, allowance?: string}} */
  const { outcome, allowance } = await act(project, verb, args);
  const id = allowance ?? (outcome.status === "pending" && outcome.question);
  if (!id) return dialog.show(draw(outcome), [], "Close");

  // Left open, it would be a card whose approval nothing waits for. If this fails, it expires.
  const retract = () => act(project, "retract", id).catch(() => {});
  if (!dialog.element.open) return void retract();
  dialog.element.addEventListener("close", retract);
  const { question, context = "" } = await readAsk(id);
  dialog.show([el("h3", "question", question), reader(context, `${id}.txt`)], [dialog.decider("Approve and go on", async () => {
    await sendAnswer({ id, decision: "go" });
    dialog.element.removeEventListener("close", retract);
    await attempt(dialog, project, verb, args, busy, draw);
  })]);
}

/**
 * @param {string} heading
 * @param {string[] | undefined} items
 * @returns {Child}
 */
function listOf(heading, items = []) {
  const most = 12, more = items.length > most && el("li", "aside", `and ${items.length - most} more`);
  return items.length > 0 && el("div", "", el("h3", "label", heading), el("ul", "", ...items.slice(0, most).map((item) => el("li", "", item)), more));
}

/**
 * @param {Outcome} outcome
 * @returns {HTMLElement} its message, less a hint that tells an agent which tool to call
 */
function refusal({ message, hint }) {
  return problem({ message, hint: hint?.includes("ledger_") ? "" : hint });
}

/**
 * @param {Landed} plan
 * @returns {Child[]}
 */
function drawPlan({ already_applied, files, merged, needs, needs_approval, recovery }) {
  return [
    already_applied && el("p", "", "The change is already there, so no file is written."),
    recovery && el("p", "banner", recovery),
    listOf("Files that change", files?.map((file) => (merged?.includes(file) ? `${file} (merged with later edits)` : file))),
    listOf("First it needs", needs),
    listOf("You will be asked to approve it, because", needs_approval),
  ];
}

/**
 * @param {Outcome & Landed} outcome
 * @returns {Child[]}
 */
function drawRefusal(outcome) {
  return [refusal(outcome), listOf("Conflicts", outcome.conflicts?.map(({ file, lines, reason }) => `${file}, lines ${lines}: ${reason}`))];
}

/**
 * @param {Outcome & Landed} outcome
 * @returns {Child[]}
 */
function drawLanded(outcome) {
  const { ok, commit, branch, files, checks = {}, recovery } = outcome;
  if (!ok) return [...drawRefusal(outcome), ...drawChecks(checks)];
  const how = commit ? ["Landed as ", el("code", "", commit.slice(0, 12)), ` on ${branch}.`] : ["Landed in the work tree."];
  return [el("p", "", el("b", "", ...how)), recovery && el("p", "banner", recovery), listOf("Files that changed", files), ...drawChecks(checks)];
}

/**
 * @param {Checked} checked
 * @returns {Child[]}
 */
function drawChecks({ checks = [], output, notes = [] }) {
  const rows = checks.map(({ name, status, seconds, reused }) => el("div", "byline",
    pill(status, status === "passed" ? "good" : status === "failed" ? "bad" : "plain"), el("b", "", name), reused ? "earlier, on the same files" : Boolean(seconds) && `${seconds?.toFixed(1)} s`));
  return [...rows, ...notes.map((note) => el("p", "aside", note)), output && reader(output, "output.txt")];
}
