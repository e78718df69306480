// The team's tasks: in groups, the most urgent first, or one of them whole.

import { act } from "./api.js";
import { confirm } from "./dialog.js";
import { button, el, linkTo, pill, visible, when } from "./dom.js";

/** @import {Child, Tone} from "./dom.js" */
/** @import {Board} from "./team.js" */
/** @typedef {{by: string, at: string, text: string}} Note */
/** @typedef {{by: string, at: string, summary: string, verification: string, files: {path: string}[], proposal?: string, commit?: string}} Evidence */
/**
 * @typedef {object} Task
 * @property {string} id
 * @property {string} title
 * @property {string} status
 * @property {string} created_by
 * @property {string} created_at
 * @property {string} [assignee]
 * @property {string} [holder]
 * @property {string} [dropped_by]
 * @property {string} [expires_at]
 * @property {number} [progress]
 * @property {string} [workflow]
 * @property {string} [proposal]
 * @property {string} [review]
 * @property {string} [description]
 * @property {Task[]} [waits_for]
 * @property {Note} [note]
 * @property {Note[]} [notes]
 * @property {Evidence} [evidence]
 */
/** @typedef {{name: string, count: number, tasks: Task[], next?: string}} Group */

/** @type {Record<string, string>} */
export const groupTitles = { stalled: "Stalled", claimed: "In progress", blocked: "Waiting", paused: "Paused", ready: "Ready", done: "Done", cancelled: "Cancelled" };
/** @type {Record<string, Tone>} */
const tones = { claimed: "warn", blocked: "bad", done: "good" };

/**
 * @param {Board} board
 * @param {(group: Group) => Child} more the row that leads to the rest of a group
 * @returns {Child[]}
 */
export function drawGroups(board, more) {
  return board.groups.flatMap((group) => [
    el("li", `group ${group.name}`, el("h3", "", groupTitles[group.name]), String(group.count)),
    ...group.tasks.map((task) => drawRow(task, board)),
    more(group),
  ]);
}

/**
 * @param {Task} task
 * @param {Board} board
 * @param {string} className
 * @returns {HTMLElement}
 */
function linkToTask({ id, title }, { branch }, className) {
  return linkTo({ view: "team", id, query: { branch } }, className, title);
}

/**
 * @param {Task} task
 * @param {Board} board
 * @returns {HTMLElement}
 */
function drawRow(task, board) {
  const { note, evidence } = task;
  return el("li", "task",
    el("div", "entry", el("p", "", linkToTask(task, board, "title")), ...drawActions(task, board)),
    ...drawState(task, board),
    evidence ? el("p", "said clamp", `Result: ${evidence.summary}`) : note && el("p", "said clamp", `${note.by}: ${note.text}`));
}

/**
 * @param {Task} task
 * @param {Board} board
 * @returns {Child[]} who has the task, and what it waits for
 */
function drawState(task, board) {
  const { id, status, assignee, holder, dropped_by, expires_at, progress, workflow, proposal, review, evidence, waits_for = [] } = task;
  const named = (/** @type {string} */ name) => (board.agents.some(({ agent, online }) => agent === name && !online) ? `${name} (gone)` : name);
  const who = holder ? `held by ${named(holder)}` : evidence ? `by ${evidence.by}` : assignee ? `for ${named(assignee)}` : status === "ready" && "for any agent";
  const facts = [id, who, status !== "done" && progress && `${progress}%`, workflow && (status === "paused" ? `${workflow} is paused` : workflow)];
  return [
    el("p", "aside", facts.filter(Boolean).join(" · "), expires_at && " · lease ends ", expires_at && when(expires_at)),
    dropped_by && el("p", "alarm", `${dropped_by} took it, but its lease ran out or its server has gone.`),
    ...waits_for.map((other) => el("p", other.status === "cancelled" ? "alarm" : "aside",
      "Waits for ", linkToTask(other, board, "inline"), other.holder ? `, held by ${other.holder}` : `, which is ${other.status}`)),
    proposal && el("p", "aside", review ? "Reviewed " : "Asks for a review of ", linkTo({ view: "proposals", id: proposal }, "inline", proposal)),
  ];
}

/**
 * @param {Task} task
 * @param {Board} board
 * @returns {HTMLElement[]} the buttons of a task that is not finished
 */
function drawActions({ id, title, status, holder, assignee }, { project, branch, names }) {
  if (status === "done" || status === "cancelled") return [];
  const warning = () => holder && el("p", "", `${holder} is working on it, and will be told to stop.`);
  const reassign = button("Reassign", "quiet", () => {
    const choice = el("select", "", new Option("Any agent", ""), ...[...new Set(names)].map((name) => new Option(visible(name), name, false, name === assignee)));
    confirm({
      title: `Reassign ${id}?`,
      subject: title,
      body: [warning(), el("label", "", "Give it to ", choice)],
      label: "Reassign",
      run: () => act(project, "manage-task", { id, branch, assignee: choice.value }),
    });
  });
  const cancel = button("Cancel", "quiet", () => confirm({
    title: `Cancel ${id}?`,
    subject: title,
    body: [warning(), el("p", "", "This cannot be undone, and tasks that wait for it stay blocked.")],
    label: "Cancel the task",
    run: () => act(project, "manage-task", { id, branch, cancel: true }),
  }));
  return [Object.assign(reassign, { ariaLabel: `Reassign ${id}` }), Object.assign(cancel, { ariaLabel: `Cancel ${id}` })];
}

/**
 * @param {Task} task
 * @param {Board} board
 * @returns {HTMLElement}
 */
export function drawWholeTask(task, board) {
  const { title, status, created_by, created_at, description, evidence, notes = [] } = task;
  return el("article", "panel whole",
    el("div", "entry", pill(status, tones[status]), el("p", "aside", `Created by ${created_by} `, when(created_at)), ...drawActions(task, board)),
    el("h2", "question", title),
    ...drawState(task, board),
    description && el("p", "prose", description),
    ...(evidence ? drawResult(evidence) : []),
    notes.length > 0 && el("h3", "label", "Notes, newest first"),
    ...notes.map(({ by, at, text }) => el("div", "", el("p", "aside", el("b", "", by), " · ", when(at)), el("p", "prose", text))));
}

/**
 * @param {Evidence} evidence
 * @returns {Child[]}
 */
function drawResult({ at, summary, verification, files, proposal, commit }) {
  return [
    el("h3", "label", "Result, ", when(at)),
    el("p", "prose", summary),
    proposal && el("p", "", "Proposal ", linkTo({ view: "proposals", id: proposal }, "inline", proposal)),
    commit && el("p", "", "Commit ", el("code", "", commit)),
    files.length > 0 && el("p", "", "Files ", el("code", "", files.map(({ path }) => path).join(", "))),
    el("h3", "label", "How it was verified"),
    el("p", "prose", verification),
  ];
}
