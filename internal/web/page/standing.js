// The words and colours for where a proposal stands, and for what a signature shows.

import { pill, problem } from "./dom.js";

/** @import {Tone} from "./dom.js" */
/** @typedef {{status: "trusted" | "unknown" | "unsigned", key?: string}} Signer */
/** @typedef {{label: string, user: string, keys: string[]}} Person */
/** @typedef {{file: string, code: string, detail: string}} FailedFile */

/** @type {Record<string, [string, Tone]>} */
export const statuses = {
  held: ["Held up", "bad"],
  contested: ["Contested", "warn"],
  pending: ["Awaiting review", "plain"],
  approved: ["Approved", "good"],
  rejected: ["Changes requested", "bad"],
  landed: ["Landed", "good"],
  withdrawn: ["Withdrawn", "plain"],
  superseded: ["Superseded", "plain"],
};

/**
 * @param {string} status
 * @returns {HTMLElement}
 */
export function statusPill(status) {
  const element = pill(...statuses[status]);
  element.classList.add("status", status);
  return element;
}

/**
 * Says what a signature shows, and no more. The home's key is trusted for any name that has no key listed, and
 * agents can read it. So it shows neither that a stranger wrote an entry in their name, nor that a person did.
 * @param {{from: string, signer: Signer}} entry
 * @param {Person} you
 * @returns {[label: string, tone: Tone, meaning: string]}
 */
export function signature({ from, signer: { status, key = "" } }, you) {
  if (status === "unsigned") return ["unsigned", "warn", "Anyone could have written it."];
  const isOwn = you.keys.includes(key), claimsPerson = /(^|\/)human$/.test(from);
  if (isOwn && !from.startsWith(`${you.user}/`)) return ["your key, another name", "warn", "A program on this machine signed it. Nothing shows that it is from the one it names."];
  if (status === "unknown") return ["unknown signer", "warn", "You do not trust this key for that name."];
  if (isOwn) return [claimsPerson ? "your key, no proof of a person" : "your key", "plain", "Your agents sign with this key too."];
  if (claimsPerson) return ["trusted key, no proof of a person", "plain", "Their agents can sign with this key too. Only a signoff shows a person."];
  return ["trusted signer", "good", "You trust this key for that name."];
}

/**
 * @param {{from: string, signer: Signer}} entry
 * @param {Person} you
 * @returns {HTMLElement}
 */
export function signerPill(entry, you) {
  const [label, tone, meaning] = signature(entry, you);
  return Object.assign(pill(label, tone), { title: `${meaning} ${entry.signer.key ?? ""}`.trim() });
}

/**
 * @param {string} message
 * @param {FailedFile[]} files
 * @returns {HTMLElement}
 */
export function failedFiles(message, files) {
  const list = files.map(({ file, code, detail }) => `${file}: ${detail} (${code})\n`).join("");
  return Object.assign(problem({ message, hint: `${list}Read it, then set it aside with: ledger-mcp quarantine FILE` }), { role: "alert" });
}
