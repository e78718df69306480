// Approving a proposal with a passkey, in the dialog of its review.

import { act, readView, reopenOn } from "./api.js";
import { button, el, fill, link, problem } from "./dom.js";
import { onLocalhost, sign, site } from "./webauthn.js";

/** @import {Dialog} from "./dialog.js" */
/** @import {Draft} from "./drafts.js" */
/** @import {Passkeys} from "./passkey.js" */
/** @import {Proposal} from "./proposal.js" */

/**
 * @param {Dialog} dialog
 * @param {string} project
 * @param {Proposal} proposal the one that is shown, and so the one that is signed
 * @param {Draft} draft
 * @param {{value: () => string, inputs: HTMLInputElement[]}} verdict the dialog's choice
 * @param {() => Promise<void>} send sends the review, which carries the comments and wakes the author
 * @returns {HTMLElement} a place among the dialog's buttons, which stays empty where a signoff would not count
 */
export function signoffButton(dialog, project, { digest, state }, draft, verdict, send) {
  const place = el("span", "signoff");
  let signed = false; // If the review fails after the signoff, the passkey is not asked again.

  async function approve() {
    if (verdict.value() === "rejected") throw new Error("A signoff approves. Choose Approve, or send the review without one.");
    for (const input of verdict.inputs) input.checked = input.value === "approved";
    if (!signed) {
      /** @type {{challenge: string, at: string}} */
      const { challenge, at } = await act(project, "begin-signoff", digest);
      await act(project, "finish-signoff", { digest, at, assertion: await sign(challenge) });
      signed = true;
    }
    await send().catch((failure) => {
      throw Object.assign(failure, { message: `It is signed off, but the review was not sent: ${failure.message}` });
    });
  }

  function move() {
    if (!draft.summary.trim() && draft.written.length === 0) return reopenOn(site);
    dialog.say(problem({ message: "Your comments would stay behind at this address.", hint: "Send the review first, and sign off after that." }));
  }

  /** @param {Passkeys} passkeys */
  function offer({ hasPolicy, listed }) {
    if (!hasPolicy) return;
    if (listed.length === 0) fill(place, link("passkey", "", "quiet", "Enrol a passkey"));
    else if (onLocalhost) fill(place, dialog.decider("Approve with passkey", approve));
    else fill(place, button("Use a passkey, on localhost", "quiet", move));
  }

  if (state === "open") readView(project, "passkeys").then(offer, (failure) => dialog.say(problem(failure)));
  return place;
}
