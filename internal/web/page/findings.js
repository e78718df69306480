// Shows where the scanner found what looks like a secret.

import { el } from "./dom.js";

const finding = /^(.*), rule (\S+):\n {4}(.*)\n/gm;
const most = 8;

/**
 * @param {string} context all that a question about secrets covers
 * @returns {HTMLElement | null} its findings, or null if it holds many, or anything else, and so needs the reader
 */
export function drawFindings(context) {
  const all = [...context.matchAll(finding)];
  if (all.length > most || all.map(([whole]) => whole).join("") !== context) return null;
  return el("ol", "secrets", ...all.map(([, place, rule, line]) => el("li", "",
    el("p", "", el("b", "", place), el("span", "aside", ` · rule ${rule}`)),
    el("code", "", ...line.split(/(\[hidden\])/).map((part, i) => (i % 2 ? el("mark", "", part) : part))))));
}
