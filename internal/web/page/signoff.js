// A proposal's signoffs, and approving it with a passkey.

import { act, readView } from "./api.js";
import { el, fill, link, pill, problem, redraw, when } from "./dom.js";
import { localhostButton, passkeyButton } from "./passkey.js";
import { onLocalhost, sign } from "./webauthn.js";

/** @import {Passkeys} from "./passkey.js" */
/** @typedef {{id: string, digest: string, state?: string}} Proposal */

/**
 * Makes the panel of one proposal. It is empty in a project with no policy.
 * @param {string} project
 * @param {Proposal} proposal the one that is shown, and so the one that is signed
 * @returns {{root: HTMLElement, update: (state?: string) => Promise<void>}} update reads and draws it, given the proposal's state
 */
export function signoffPanel(project, { id, digest, state }) {
  const given = Object.assign(el("div", ""), { role: "status" });
  const name = el("b", "");
  const offer = onLocalhost ? passkeyButton("Approve with passkey", signOff, "Signs this revision off as ", name, ".") : localhostButton();
  const keys = link("passkey", "", "quiet");
  const root = Object.assign(el("div", "signoff", given, offer, keys), { hidden: true });

  async function signOff() {
    /** @type {{challenge: string, at: string}} */
    const { challenge, at } = await act(project, "begin-signoff", digest);
    await act(project, "finish-signoff", { digest, at, assertion: await sign(challenge) });
    await update();
  }

  async function update(now = state) {
    state = now;
    try {
      draw(await readView(project, "passkeys", id));
    } catch (thrown) {
      fill(given, problem(thrown));
      root.hidden = false;
      offer.hidden = keys.hidden = true;
    }
  }

  /** @param {Passkeys} passkeys */
  function draw({ hasPolicy, as, listed, signoffs }) {
    const wanted = state === "open" && !signoffs.some(({ from }) => from === as);
    redraw(given, signoffs.map(({ from, at }) => el("p", "signed-off", pill("Signed off", "good"), " by ", el("b", "", from), " ", el("span", "aside", when(at)))));
    fill(name, as);
    fill(keys, listed.length > 0 ? "Your passkeys" : "Enrol a passkey to sign off");
    root.hidden = !hasPolicy || (!wanted && signoffs.length === 0);
    offer.hidden = !wanted || listed.length === 0;
    keys.hidden = !wanted;
  }

  return { root, update };
}
