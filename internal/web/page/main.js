// Lists the page's views, and keeps them live.

import { models, Refusal } from "./api.js";
import { byId, el, fill, retell, visible } from "./dom.js";
import { inbox, showInbox } from "./inbox.js";
import { log } from "./log.js";
import { passkey } from "./passkey.js";
import { proposals } from "./proposals.js";
import { lock, start, update } from "./shell.js";
import { team } from "./team.js";

/** @import {Model} from "./api.js" */

await start([
  inbox,
  proposals,
  team,
  log,
  passkey,
]);

const count = el("span", "count");
document.querySelector(".tab-inbox")?.append(count);

/** @param {Model} model */
function show(model) {
  const waiting = model.asks.filter((ask) => ask.status === "pending").length + (model.more ?? 0);
  const where = model.projects.length === 1 ? model.projects[0].name : "all projects";
  document.title = `${waiting ? `(${waiting}) ` : ""}${visible(where)} · Inbox`;
  fill(count, waiting > 99 ? "99+" : String(waiting));
  count.classList.toggle("waiting", waiting > 0);
  const icon = /** @type {HTMLLinkElement} */ (document.querySelector("link[rel=icon]"));
  const picture = waiting ? "/page/icon-waiting.svg" : "/page/icon.svg";
  if (!icon.href.endsWith(picture)) icon.href = picture;
  update(model.projects);
  showInbox(model);
}

/** @param {"Live" | "Offline" | "Locked"} state */
function setLink(state) {
  if (byId("link").textContent !== state) fill(byId("link"), state);
  byId("link").className = state.toLowerCase();
}

async function listen() {
  for (let pause = 500, locked = false; !locked; pause = Math.min(2 * pause, 15_000)) {
    try {
      for await (const model of models()) {
        pause = 500;
        setLink("Live");
        show(model);
      }
    } catch (failure) {
      locked = failure instanceof Refusal && failure.code === "token-required";
    }
    setLink(locked ? "Locked" : "Offline");
    if (!locked) await new Promise((resolve) => setTimeout(resolve, pause));
  }
  document.title = "Inbox";
  lock();
}

document.addEventListener("visibilitychange", retell);
setInterval(() => document.hidden || retell(), 30_000);
listen();
