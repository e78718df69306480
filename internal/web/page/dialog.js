// A modal dialog in which the person decides something. Its deciding button never gets the focus by itself.

import { deliberate } from "./deliberate.js";
import { button, el, fill, problem } from "./dom.js";

/** @import {Child} from "./dom.js" */

const settleTime = 600; // milliseconds for which a new button ignores clicks, since it may have appeared under the mouse

/** @returns {HTMLDialogElement | null} the dialog that is open */
export function currentDialog() {
  return document.querySelector("dialog[open]");
}

addEventListener("hashchange", () => currentDialog()?.close());

export class Dialog {
  #body = el("div", "dialog-body");
  #status = el("div", "");
  #buttons = el("div", "buttons");
  #busy = false;

  /**
   * Opens it.
   * @param {string} title
   * @param {string} subject what it is about, such as a proposal's title
   */
  constructor(title, subject) {
    this.heading = Object.assign(el("h2", "", title), { tabIndex: -1, id: "dialog-title" });
    this.element = el("dialog", "dialog", el("header", "", this.heading, el("p", "aside clamp", subject)), this.#body, el("footer", "", this.#status, this.#buttons));
    this.element.setAttribute("aria-labelledby", this.heading.id);
    this.#status.role = "status";
    this.element.addEventListener("close", () => this.element.remove());
    document.body.append(this.element);
    this.element.showModal();
    this.show([], []);
  }

  close() {
    this.element.close();
  }

  /** @param {boolean} busy whether a decision is on its way. Text typed meanwhile would not go with it, so fields take none. */
  #setBusy(busy) {
    this.#busy = busy;
    for (const field of this.#body.querySelectorAll("textarea")) field.readOnly = busy;
  }

  /** Puts the focus where typing is harmless. */
  #rest() {
    (this.#body.querySelector("textarea") ?? this.heading).focus({ preventScroll: true });
  }

  /**
   * @param {Child[]} content
   * @param {Child[]} buttons those beside the one that closes it
   * @param {string} [closeLabel]
   */
  show(content, buttons, closeLabel = "Cancel") {
    fill(this.#body, ...content);
    fill(this.#status);
    fill(this.#buttons, ...buttons, button(closeLabel, "plain close", () => this.close()));
    this.#rest();
  }

  /** @param {Child} status what is going on, or what went wrong */
  say(status) {
    fill(this.#status, status);
  }

  /**
   * @param {string} label
   * @param {() => Promise<void>} action what it throws is shown in the dialog
   * @returns {HTMLButtonElement} a button that decides something
   */
  decider(label, action) {
    const element = deliberate(label, "decide", async () => {
      if (element.ariaDisabled === "true" || this.#busy) return;
      this.#setBusy(true);
      element.ariaDisabled = "true";
      this.say(null);
      await action().catch((failure) => this.say(problem(failure)));
      this.#setBusy(false);
      element.ariaDisabled = "false";
    }, () => this.#rest());
    element.ariaDisabled = "true";
    setTimeout(() => (element.ariaDisabled = "false"), settleTime);
    return element;
  }
}

/**
 * @param {string} name
 * @param {[value: string, label: string, detail: string][]} options
 * @returns {{element: HTMLElement, inputs: HTMLInputElement[], value: () => string}} radio buttons, of which none is chosen
 */
export function choices(name, options) {
  const inputs = options.map(([value]) => Object.assign(el("input", ""), { type: "radio", name, value }));
  const element = el("div", "choices", ...options.map(([, label, detail], i) => el("label", "", inputs[i], el("span", "", el("b", "", label), el("span", "aside", detail)))));
  Object.assign(element, { role: "radiogroup", ariaLabel: name });
  return { element, inputs, value: () => inputs.find((input) => input.checked)?.value ?? "" };
}

/**
 * Asks before it does something. It names what it is about and holds still, whatever happens to the list behind it.
 * @param {{title: string, subject: string, body: Child[], label: string, run: () => Promise<unknown>}} step
 */
export function confirm({ title, subject, body, label, run }) {
  const dialog = new Dialog(title, subject);
  dialog.show(body, [dialog.decider(label, () => run().then(() => dialog.close()))], "Back");
}
