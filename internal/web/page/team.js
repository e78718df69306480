// The team on one branch of the conversation: its agents, tasks, locks and messages.

import { act, readView } from "./api.js";
import { confirm } from "./dialog.js";
import { button, el, linkTo, pill, redraw, when } from "./dom.js";
import { composer, drawMessage, showComposer, writeTo } from "./messages.js";
import { drawGroups, drawWholeTask, groupTitles } from "./tasks.js";

/** @import {Child} from "./dom.js" */
/** @import {Message} from "./messages.js" */
/** @import {Place, View} from "./shell.js" */
/** @import {Group, Task} from "./tasks.js" */
/** @typedef {{agent: string, online: boolean, branch: string, git_branch?: string, profile?: string}} Agent */
/** @typedef {{path: string, holder: string, expires_at: string}} Lock */
/**
 * @typedef {object} Board
 * @property {string} project
 * @property {string} branch
 * @property {string[]} branches
 * @property {{mode: string, manager?: string, floor?: string, phase?: string}} conversation
 * @property {Agent[]} agents
 * @property {string} you
 * @property {string[]} names
 * @property {Task} [task]
 * @property {Group[]} groups
 * @property {{items: Lock[], next?: string}} locks
 * @property {{items: Message[], next?: string}} messages
 */

/**
 * @param {string} id
 * @param {string} [className]
 * @returns {HTMLElement}
 */
const list = (id, className = "panel rows") => Object.assign(el("ol", className), { id });
const agents = list("agents"), tasks = list("tasks"), locks = list("locks"), messages = list("messages");
const links = el("span", "links"), filters = el("p", "chosen"), item = Object.assign(el("div", "single"), { id: "team-item" });
const columns = Object.assign(el("div", "",
  el("div", "", el("h2", "label", "Agents"), agents, el("h2", "label", "Tasks"), filters, tasks),
  el("div", "", el("h2", "label", "Locks"), locks, el("h2", "label", "Conversation, newest first"), composer, messages)), { id: "board" });
let reread = 0;

/** @type {View} */
export const team = {
  name: "team",
  label: "Team",
  root: Object.assign(el("section", "", el("div", "heading", el("h1", "", "Team"), links), item, columns), { id: "team" }),
  show,
};

/** @param {Place} place its id is a task's or a message's */
async function show({ project, id, query, refresh }) {
  // A lease runs out, and a server is killed, with no event.
  clearTimeout(reread);
  reread = setTimeout(refresh, 5000);
  const args = { id, branch: query.branch, group: query.group, tasks: query.tasks, locks: query.locks, messages: query.messages };
  /** @type {Board} */
  const board = { ...(await readView(project, "team", args)), project };
  const { branch, branches, conversation: { mode, manager, floor, phase } } = board;
  /** @type {(changes: Record<string, string>, className: string, label: string) => HTMLElement} */
  const withQuery = (changes, className, label) => linkTo({ query: { ...query, ...changes } }, className, label);
  /** @type {(name: string, next: string | undefined, label: string) => Child} */
  const pager = (name, next, label) => (next || query[name]) && el("li", "pager", query[name] && withQuery({ [name]: "" }, "quiet", "First page"), next && withQuery({ [name]: next }, "quiet", label));

  columns.hidden = id !== "";
  if (id) {
    redraw(links, [linkTo({ query: { branch: query.branch } }, "quiet", "All of the team's work")]);
    redraw(item, [board.task ? drawWholeTask(board.task, board) : el("ol", "panel rows", drawMessage(board.messages.items[0], board))]);
    return;
  }
  redraw(item, []);
  redraw(links, branches.length < 2 ? [] : branches.map((name) => linkTo({ query: { branch: name } }, name === branch ? "quiet on" : "quiet", name)));
  redraw(agents, listed(board.agents.map((agent) => drawAgent(agent, board)), "An agent shows here once it has called a tool of ledger-mcp in this project."));
  redraw(filters, !query.group ? [] : [withQuery({ group: "", tasks: "" }, "quiet on", `${groupTitles[query.group]} ×`)]);
  const more = (/** @type {Group} */ { name, count, next }) =>
    query.group ? pager("tasks", next, "Next page") : next && el("li", "pager", withQuery({ group: name }, "quiet", `Show all ${count}`));
  redraw(tasks, listed(drawGroups(board, more), "No tasks."));
  redraw(locks, [...listed(board.locks.items.map((lock) => drawLock(lock, project)), "No path is locked."), pager("locks", board.locks.next, "Next page")]);
  redraw(messages, [
    mode === "managed" && el("li", "aside", `Managed by ${manager} · ${floor} has the floor`, phase && ` · ${phase}`),
    ...listed(board.messages.items.map((message) => drawMessage(message, board)), "No messages."),
    pager("messages", board.messages.next, "Older"),
  ]);
  showComposer(board);
}

/**
 * @param {Child[]} rows
 * @param {string} none
 * @returns {Child[]}
 */
function listed(rows, none) {
  return rows.length > 0 ? rows : [el("li", "aside", none)];
}

/**
 * @param {Agent} agent
 * @param {Board} board
 * @returns {HTMLElement}
 */
function drawAgent({ agent, online, branch, git_branch, profile }, board) {
  return el("li", "entry",
    pill(online ? "running" : "gone", online ? "good" : "plain"),
    el("div", "",
      el("p", "", el("b", "", agent), git_branch && " on ", git_branch && el("code", "", git_branch)),
      el("p", "aside", [branch !== board.branch && `In the conversation ${branch}`, profile].filter(Boolean).join(" · "))),
    Object.assign(button("Message", "quiet", () => writeTo(agent)), { ariaLabel: `Message ${agent}` }));
}

/**
 * @param {Lock} lock
 * @param {string} project
 * @returns {HTMLElement}
 */
function drawLock({ path, holder, expires_at }, project) {
  const free = button("Free", "quiet", () => confirm({
    title: "Free this lock?",
    subject: path,
    body: [el("p", "", `${holder} holds it, and will be told. Other agents can then lock and land those files.`)],
    label: "Free the lock",
    run: () => act(project, "free-lock", { path, holder }),
  }));
  return el("li", "entry lock",
    el("div", "", el("code", "", path), el("p", "aside", holder, " · ends ", when(expires_at))),
    Object.assign(free, { ariaLabel: `Free ${path}` }));
}
