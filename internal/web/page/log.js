// The audit trail, a page at a time, newest first.

import { readView } from "./api.js";
import { byId, el, empty, link, pill, problem, redraw } from "./dom.js";

/** @import {Place, View} from "./shell.js" */
/** @typedef {{seq: number, at: string, actor: string, type: string, subject?: string, title?: string, decision?: string, channel?: string}} LogRow */

const clock = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" });

/** @type {View} */
export const log = { name: "log", label: "Log", root: byId("log"), show: showLog };

/** @param {Place} place its id is "hub" for the hub's log, then the number of the event before which to start */
async function showLog({ project, id }) {
  const journal = id.startsWith("hub") ? "hub" : "";
  /** @type {{rows: LogRow[], on_hub: boolean, failure?: Error}} */
  const { rows, on_hub, failure } = await readView(project, "log", id).catch((failure) => ({ rows: [], on_hub: journal === "hub", failure }));
  const oldest = rows.at(-1)?.seq ?? 1;
  redraw(byId("pager"), [
    link("log", journal, id === journal ? "quiet off" : "quiet", "Newest"),
    link("log", journal + oldest, oldest > 1 ? "quiet" : "quiet off", "Older"),
    on_hub && link("log", "", journal ? "quiet" : "quiet on", "Here"),
    on_hub && link("log", "hub", journal ? "quiet on" : "quiet", "Hub"),
  ]);
  const none = failure ? problem(failure) : empty("Nothing to show", "Each step that an agent or a person takes is listed here.");
  redraw(byId("events"), rows.length ? rows.map(drawEvent) : [none]);
}

/**
 * @param {LogRow} row
 * @returns {HTMLElement}
 */
function drawEvent(row) {
  const receipt = row.channel && row.decision && pill(`${row.decision} by ${row.channel}`, row.decision === "deny" ? "bad" : "good");
  return el("div", "event",
    el("span", "seq", String(row.seq)),
    el("span", "at", clock.format(new Date(row.at))),
    el("b", "actor", row.actor),
    el("code", "type", row.type),
    el("span", "what", receipt || (row.channel && pill(row.channel)), row.title && el("span", "", row.title), row.subject && el("code", "aside", row.subject)));
}
