// Follows the server, over one connection for all tabs. A browser allows six
// connections to a host, so six tabs with a stream each could send no answer.

import { models, Refusal, streamName } from "./api.js";

/** @import {Model} from "./api.js" */
/** @typedef {{link: "Live", model: Model} | {link: "Offline" | "Locked"}} News */

const patience = 15_000; // milliseconds; the server sends a pulse every five seconds

/**
 * Calls show with each model, and when the server stops or refuses the token. The tab that holds
 * a lock listens and tells the others. If it closes the next takes over, and if it or the server
 * falls silent any tab takes the lock from it.
 * @param {(news: News) => void} show
 */
export function follow(show) {
  const channel = new BroadcastChannel(streamName);
  /** @type {News | undefined} what this tab last read from the server, while it is the one that listens */
  let latest;
  let stop = new AbortController();
  let watchdog = 0;

  /** @param {News | "pulse"} news */
  function hear(news) {
    clearTimeout(watchdog);
    if (news !== "pulse") show(news);
    if (news !== "pulse" && news.link === "Locked") return stop.abort();
    watchdog = setTimeout(() => {
      hear({ link: "Offline" });
      lead(true);
    }, patience);
  }

  /** @param {News | "pulse"} news */
  function tell(news) {
    if (news !== "pulse") latest = news;
    channel.postMessage(news);
    hear(news);
  }

  /** @param {AbortSignal} signal */
  async function listen(signal) {
    for (let pause = 250; !signal.aborted; pause = Math.min(2 * pause, 3000)) {
      let locked = false;
      try {
        for await (const model of models(signal)) tell(model ? { link: "Live", model } : "pulse");
      } catch (failure) {
        locked = failure instanceof Refusal && failure.code === "token-required";
      }
      if (signal.aborted) return;
      tell({ link: locked ? "Locked" : "Offline" });
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
  }

  /** @param {boolean} steal */
  function lead(steal) {
    stop.abort();
    [stop, latest] = [new AbortController(), undefined];
    const { signal } = stop;
    navigator.locks.request(streamName, steal ? { steal } : { signal }, () => listen(signal)).catch((failure) => {
      if (failure.name !== "AbortError") listen(signal); // locks are turned off, along with storage
      else if (!signal.aborted) lead(false); // another tab has taken the lock
    });
  }

  channel.addEventListener("message", ({ data }) => (data === "hello" ? latest && channel.postMessage(latest) : hear(data)));
  channel.postMessage("hello");
  hear("pulse");
  lead(false);
}
