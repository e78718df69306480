// Lists the page's views, and keeps them live.

import { updateTimes } from "./dom.js";
import { count, showNews } from "./header.js";
import { inbox, showInbox } from "./inbox.js";
import { follow } from "./live.js";
import { log } from "./log.js";
import { passkey } from "./passkey.js";
import { proposals } from "./proposals.js";
import { question } from "./question.js";
import { lock, start, update } from "./shell.js";
import { team } from "./team.js";

start([inbox, proposals, team, log, passkey, question]);

document.querySelector(".tab-inbox")?.append(count);

follow((news) => {
  showNews(news);
  if (news.link === "Locked") lock();
  if (news.link === "Live") update(news.model.projects);
  showInbox(news.link === "Live" ? news.model : undefined);
});

document.addEventListener("visibilitychange", updateTimes);
setInterval(() => document.hidden || updateTimes(), 30_000);
