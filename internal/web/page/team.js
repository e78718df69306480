// The team's tasks, locks and conversation on one branch.

import { readView } from "./api.js";
import { byId, el, link, pill, problem, redraw, when } from "./dom.js";

/** @import {Place, View} from "./shell.js" */
/** @import {Child, Tone} from "./dom.js" */
/** @typedef {{title: string, status: string, assignee?: string, holder?: string, expires_at?: string, progress?: number, workflow?: string, blocked_by?: string[]}} Task */
/** @typedef {{path: string, holder: string, expires_at: string}} Lock */
/** @typedef {{from: string, to: string, at: string, text: string, reply_to?: string, corrected?: boolean, redacted?: boolean}} Message */
/**
 * @typedef {object} Board
 * @property {string} branch
 * @property {string[]} branches
 * @property {{mode: string, manager?: string, floor?: string, phase?: string}} conversation
 * @property {Task[]} tasks
 * @property {boolean} more_tasks
 * @property {Lock[]} locks
 * @property {boolean} more_locks
 * @property {Message[]} messages
 */

/** @type {Record<string, Tone>} */
const tones = { claimed: "warn", blocked: "bad", done: "good" };
let lapse = 0;

/** @type {View} */
export const team = { name: "team", label: "Team", root: byId("team"), show: showTeam };

/** @param {Place} place its id is a branch */
async function showTeam({ project, id, refresh }) {
  clearTimeout(lapse);
  /** @type {Board} */
  const board = await readView(project, "team", id).catch((failure) => failure);
  const failed = board instanceof Error;
  byId("board").hidden = failed;
  redraw(byId("team-problem"), [failed && problem(board)]);
  if (failed) return;

  const { branch, branches, conversation, tasks, locks, messages } = board;
  redraw(byId("branches"), branches.length < 2 ? [] : branches.map((name) => link("team", name, name === branch ? "quiet on" : "quiet", name)));
  redraw(byId("tasks"), listed(tasks.map(drawTask), "No tasks.", board.more_tasks));
  redraw(byId("locks"), listed(locks.map(drawLock), "No path is locked.", board.more_locks));
  const { mode, manager, floor, phase } = conversation;
  const turn = mode === "managed" && el("li", "aside", dotted(`Managed by ${manager}`, floor && `${floor} has the floor`, phase));
  redraw(byId("messages"), [turn, ...listed(messages.map(drawMessage).reverse(), "No messages.", false)]);

  // A lease runs out with no event.
  const ends = [...tasks, ...locks].map((lease) => Date.parse(lease.expires_at ?? "") - Date.now()).filter((left) => !Number.isNaN(left));
  if (ends.length > 0) lapse = setTimeout(refresh, Math.min(...ends.map((left) => (left < -60_000 ? Infinity : Math.max(left, 0) + 1000)), 3_600_000));
}

/**
 * @param {HTMLElement[]} rows
 * @param {string} none
 * @param {boolean} more
 * @returns {Child[]}
 */
function listed(rows, none, more) {
  return [...rows, rows.length === 0 && el("li", "aside", none), more && el("li", "aside", "There are more than fit here.")];
}

/**
 * @param {(string | false | 0 | undefined)[]} parts
 * @returns {string}
 */
function dotted(...parts) {
  return parts.filter(Boolean).join(" · ");
}

/**
 * @param {Task} task
 * @returns {HTMLElement}
 */
function drawTask({ title, status, assignee, holder, expires_at, progress, workflow, blocked_by = [] }) {
  const who = holder ?? (assignee && `for ${assignee}`);
  const waits = blocked_by.length > 0 && `waits for ${blocked_by.length} ${blocked_by.length === 1 ? "task" : "tasks"}`;
  const detail = dotted(who, status !== "done" && progress && `${progress}%`, waits, workflow);
  const lease = status === "claimed" && expires_at ? [" · lease ends ", when(expires_at)] : [];
  return el("li", "task", pill(status, tones[status]), el("div", "", el("p", "", title), el("p", "aside", detail, ...lease)));
}

/**
 * @param {Lock} lock
 * @returns {HTMLElement}
 */
function drawLock({ path, holder, expires_at }) {
  return el("li", "lock", el("code", "", path), el("span", "aside", holder, " · ends ", when(expires_at)));
}

/**
 * @param {Message} message
 * @returns {HTMLElement}
 */
function drawMessage({ from, to, at, text, reply_to, corrected, redacted }) {
  return el("li", "",
    el("div", "meta", el("span", "", el("b", "", from), reply_to ? " replied to " : " to ", to, " · ", when(at), corrected && !redacted && " · corrected")),
    redacted ? el("p", "aside", "Redacted by its author.") : el("p", "prose", text));
}
