// Enrolling a passkey as a signoff key.

import { act, readView, reopenOn } from "./api.js";
import { button, el, fill, pill, problem, redraw } from "./dom.js";
import { create, onLocalhost, sign, site } from "./webauthn.js";

/** @import {Child} from "./dom.js" */
/** @import {Place, View} from "./shell.js" */
/**
 * @typedef {object} Passkeys
 * @property {boolean} hasPolicy
 * @property {string} as the name under which the person signs off
 * @property {{key: string, comment?: string}[]} listed
 * @property {string} trial
 */

const listed = el("div", "");
const enrolling = el("div", "");
const lines = el("div", ""); // these stay until the tab closes, since nothing else keeps them
/** @type {{project: string, passkeys: Passkeys}} */
let current;

const root = el("section", "passkeys",
  el("div", "heading", el("h1", "", "Your passkey")),
  el("div", "panel",
    el("p", "", "An agent with a shell can read your signing key, so a review does not prove that a person gave it. A signoff does: it is signed with a passkey, which only you can unlock."),
    listed, lines, enrolling));

/** @type {View} */
export const passkey = { name: "passkey", root, show };

/** @param {Place} place */
async function show({ project }) {
  /** @type {Passkeys} */
  const passkeys = await readView(project, "passkeys");
  current = { project, passkeys };
  const none = passkeys.hasPolicy
    ? ["The policy lists no passkey for ", el("b", "", passkeys.as), "."]
    : ["Signoffs count under a policy, and this project has none. ", el("code", "", "ledger-mcp init"), " writes one."];
  const rows = passkeys.listed.map(({ key, comment }) => el("p", "", pill("Listed", "good"), " ", comment && `${comment} `, el("code", "aside", key)));
  redraw(listed, rows.length ? rows : [el("p", "", ...none)]);
  if (enrolling.hasChildNodes()) return;
  fill(enrolling, onLocalhost
    ? passkeyButton("Enrol a passkey", enrol, "Your browser asks twice: to make it, and to try it.")
    : passkeyButton("Continue on localhost", async () => reopenOn(site), "Browsers allow passkeys only at that address."));
}

async function enrol() {
  const { project, passkeys } = current;
  const { id, publicKey } = await create(passkeys.as);
  /** @type {{line: string}} */
  const { line } = await act(project, "enrol-passkey", { publicKey, assertion: await sign(passkeys.trial, id) });
  const text = el("pre", "signer-line", line);
  const copy = button("Copy the line", "quiet", async () => {
    getSelection()?.selectAllChildren(text);
    await navigator.clipboard.writeText(line);
    fill(copy, "Copied");
  });
  lines.append(el("div", "enrolled",
    el("p", "", el("b", "", "Your passkey works."), " Add this line to ", el("code", "", ".ledger/allowed_signers"), " and land that change. It is shown only now, and serves any project."),
    text, copy,
    el("p", "aside", "From then on, every change to the policy or to CI needs a signoff. List a second passkey, in case you lose this one.")));
  copy.focus();
}

/**
 * @param {string} label
 * @param {() => Promise<void>} ask what the button does, one at a time. What it throws is shown below it.
 * @param {Child[]} note
 * @returns {HTMLElement}
 */
function passkeyButton(label, ask, ...note) {
  const failure = Object.assign(el("div", ""), { role: "alert" });
  const start = button(label, "passkey-button", async () => {
    if (start.ariaDisabled === "true") return;
    start.ariaDisabled = "true";
    fill(failure);
    await ask().catch((thrown) => fill(failure, problem(thrown)));
    start.ariaDisabled = "false";
  });
  return el("div", "", el("p", "passkey-row", start, el("span", "aside", ...note)), failure);
}
