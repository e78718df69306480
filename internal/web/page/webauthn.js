// The browser's side of a passkey: making one, and having it sign.

import { Refusal } from "./api.js";

/** @typedef {{authenticatorData: string, clientDataJSON: string, signature: string}} Assertion in base64 */

export const site = "localhost";

/** Whether this tab may use a passkey. Browsers allow none on an IP address. */
export const onLocalhost = location.hostname === site;

/** @type {(bytes: ArrayBuffer) => string} */
const encode = (bytes) => btoa(String.fromCharCode(...new Uint8Array(bytes)));
/** @type {(text: string) => Uint8Array<ArrayBuffer>} */
const decode = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0));

/**
 * Puts a browser's refusal in plain words. It does not say whether the person declined or has no passkey.
 * @param {() => Promise<Credential | null>} ask
 * @param {string} hint
 * @returns {Promise<PublicKeyCredential>}
 */
async function credential(ask, hint) {
  try {
    return /** @type {PublicKeyCredential} */ (await ask());
  } catch (thrown) {
    const { name, message } = /** @type {Error} */ (thrown);
    throw new Refusal({ code: "passkey", message: name === "NotAllowedError" ? "The request was cancelled, or no passkey could answer it" : message, hint });
  }
}

/**
 * Makes a passkey. Its user id is random, so that it never replaces one that a policy lists.
 * @param {string} name
 * @returns {Promise<{id: ArrayBuffer, publicKey: string}>}
 */
export async function create(name) {
  const random = () => crypto.getRandomValues(new Uint8Array(16));
  const label = `${name}, ${new Date().toLocaleString([], { dateStyle: "medium", timeStyle: "short" })}`;
  /** @type {PublicKeyCredentialCreationOptions} */
  const publicKey = {
    rp: { id: site, name: "ledger-mcp signoff" },
    user: { id: random(), name: `ledger-mcp signoff: ${label}`, displayName: label },
    challenge: random(),
    pubKeyCredParams: [{ type: "public-key", alg: -7 }], // ECDSA on P-256, the only kind that OpenSSH takes from a browser
    authenticatorSelection: { residentKey: "required", userVerification: "required" },
  };
  const made = await credential(() => navigator.credentials.create({ publicKey }), "It takes a device, phone or password manager that keeps passkeys behind a PIN or biometrics.");
  return { id: made.rawId, publicKey: encode(/** @type {AuthenticatorAttestationResponse} */ (made.response).getPublicKey() ?? new ArrayBuffer(0)) };
}

/**
 * @param {string} challenge in base64
 * @param {ArrayBuffer} [id] the passkey to ask; without it the person chooses
 * @returns {Promise<Assertion>}
 */
export async function sign(challenge, id) {
  /** @type {PublicKeyCredentialRequestOptions} */
  const publicKey = { rpId: site, challenge: decode(challenge), userVerification: "required", allowCredentials: id ? [{ type: "public-key", id }] : [] };
  const signed = await credential(() => navigator.credentials.get({ publicKey }), "Nothing was signed.");
  const { authenticatorData, clientDataJSON, signature } = /** @type {AuthenticatorAssertionResponse} */ (signed.response);
  return { authenticatorData: encode(authenticatorData), clientDataJSON: encode(clientDataJSON), signature: encode(signature) };
}
