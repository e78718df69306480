// Says what waits and what is down: in the header, in the tab's title and icon, and in a banner.

import { byId, el, fill, linkTo, pill, redraw, visible } from "./dom.js";

/** @import {Model} from "./api.js" */
/** @import {News} from "./live.js" */

export const count = el("span", "count", "…");

/** @param {News} news */
export function showNews(news) {
  if (byId("link").textContent !== news.link) fill(byId("link"), news.link);
  byId("link").className = news.link.toLowerCase();
  byId("stopped").hidden = news.link !== "Offline";
  if (news.link === "Live") return showModel(news.model);
  document.title = `${news.link} · Inbox`;
  fill(count, "?");
  fill(byId("hubs"));
}

/** @param {Model} model */
function showModel({ asks, more = 0, projects, hubsDown = [] }) {
  const waiting = asks.filter((ask) => ask.status === "pending").length + more;
  document.title = `${waiting ? `(${waiting}) ` : ""}${projects.length === 1 ? visible(projects[0].label) : "all projects"} · Inbox`;
  fill(count, waiting > 99 ? "99+" : String(waiting));
  count.classList.toggle("waiting", waiting > 0);
  const icon = /** @type {HTMLLinkElement} */ (document.querySelector("link[rel=icon]"));
  const picture = waiting ? "/page/icon-waiting.svg" : "/page/icon.svg";
  if (!icon.href.endsWith(picture)) icon.href = picture;

  // The link leads to a view that needs the hub, and so says what is wrong and what to do.
  const down = hubsDown.map(({ project, message }) => `${projects.find(({ id }) => id === project)?.label}: ${message}`);
  const label = down.length > 1 ? `${down.length} hubs down` : hubsDown[0]?.code === "hub-unreachable" ? "Hub down" : "Hub refuses";
  const notice = down.length > 0 && Object.assign(linkTo({ project: hubsDown[0].project, view: "team" }, "", pill(label, "bad")), { title: visible(down.join("\n")) });
  redraw(byId("hubs"), [notice]);
}
