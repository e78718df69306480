// One question or approval, with its buttons. It keeps its size when it is decided.

import { readAsk, sendAnswer } from "./api.js";
import { deliberate } from "./deliberate.js";
import { button, el, fill, linkTo, pill, problem, when } from "./dom.js";
import { drawFindings } from "./findings.js";
import { reader } from "./reader.js";
import { bind, remember } from "./storage.js";

/** @import {Ask} from "./api.js" */

/**
 * @param {Ask} ask one that is decided
 * @returns {HTMLElement}
 */
export function outcome(ask) {
  if (ask.expired) return pill("Missed", "warn");
  if (ask.by === "system") return pill("Withdrawn");
  const word = ask.status === "go" ? "GO" : "No";
  if (ask.channel === "relayed") return pill(`${word}, relayed`, "warn");
  return pill(word, ask.status === "go" ? "good" : "bad");
}

/**
 * @param {Ask} ask
 * @returns {string} the key under which its unsent note is stored
 */
export function noteKey(ask) {
  return `note ${ask.id}`;
}

export class Card {
  /** Whether all that the question covers is in the card. Until then there is no GO. */
  #loaded = false;
  #busy = false;
  #closed = false;
  #content = el("div", "content");
  #state = el("span", "state");
  #project = el("span", "");
  #failure = el("div", "");
  #noteState = el("p", "note-state");
  #go = deliberate("GO", "go", () => this.#decide("go"));
  #no = deliberate("No", "no", () => this.#decide("deny"));
  #note = el("textarea", "note");

  /**
   * @param {Ask} ask
   * @param {string} id its element's, since a question may have a card in two views
   * @param {() => void} [onSettled]
   */
  constructor(ask, id, onSettled) {
    this.ask = ask;
    this.onSettled = onSettled;
    this.options = (ask.options ?? []).map(() => Object.assign(el("input", ""), { type: "radio", name: id }));
    Object.assign(this.#note, { rows: 1, placeholder: "Add a note for the agent", ariaLabel: "Note for the agent" });
    bind(this.#note, noteKey(ask), () => this.#updateControls());
    this.#failure.role = "alert";
    this.#state.role = "status";
    fill(this.#state, "expires ", when(ask.expiryAt));
    const title = Object.assign(el("h2", "question", ask.question), { id: `title-${id}` });
    const choices = el("div", "options", ...this.options.map((input, i) => el("label", "", input, el("span", "", ask.options?.[i]))));
    Object.assign(choices, { role: "radiogroup", ariaLabel: "Options" });
    // These links are left out of the tab order, which leads straight to the note and the buttons.
    const address = Object.assign(linkTo({ project: ask.project, view: "question", id: ask.id }, "", when(ask.askedAt)), { tabIndex: -1 });
    const proposal = ask.subject?.startsWith("ldg-") && linkTo({ project: ask.project, view: "proposals", id: ask.subject }, "inline", "Open the proposal");
    this.element = el("article", "card",
      el("header", "",
        pill(ask.action ? "Approval" : "Question", ask.action ? "warn" : "plain"),
        el("span", "origin", el("b", "", ask.askedBy), this.#project, " · ", address),
        this.#state),
      title,
      this.#content,
      (ask.digest || proposal) && el("p", "binding", ask.digest && `Your GO ${ask.action === "allow" ? "lasts until you revoke it, and is" : "is used once, and"} for exactly this content. `, proposal),
      this.options.length > 0 && choices,
      el("footer", "", this.#note, this.#no, this.#go),
      this.#noteState,
      this.#failure);
    Object.assign(this.element, { id, tabIndex: -1 });
    this.element.setAttribute("aria-labelledby", title.id);
    choices.addEventListener("change", () => {
      if (!this.#closed) fill(this.#state, "expires ", when(ask.expiryAt));
      this.#updateControls();
    });
    this.#updateControls();
  }

  /** @returns {boolean} whether it can no longer be answered */
  get settled() {
    return this.#closed;
  }

  /** @returns {boolean} whether it holds a note that the agent did not get */
  get hasDraft() {
    return this.#note.value.trim() !== "" && !this.#note.readOnly;
  }

  /** @returns {string | undefined} the option that is chosen */
  get #choice() {
    return this.ask.options?.[this.options.findIndex((input) => input.checked)];
  }

  /** @param {string} label its project's, or "" if there is only one */
  set project(label) {
    fill(this.#project, label && ` in ${label}`);
  }

  async load() {
    try {
      const { context, digest, action } = await readAsk(this.ask.id);
      if (digest !== this.ask.digest) throw new Error("The content is not the one that was listed");
      fill(this.#content, context && ((action === "secret" && drawFindings(context)) || reader(context, `${this.ask.id}.txt`)));
      this.#loaded = true;
    } catch (failure) {
      const notice = el("p", "aside", "Its content did not load, so it cannot have your GO. ", button("Try again", "quiet", () => this.load()));
      fill(this.#content, problem(failure), notice);
    }
    this.#updateControls();
  }

  /** Ignores clicks for a moment, as one that has just appeared under the mouse must. */
  pause() {
    this.#setBusy(true);
    setTimeout(() => this.#setBusy(false), 600);
  }

  /**
   * Acts on a key pressed within the card. None decides: the arrows only move the focus to a button.
   * @param {KeyboardEvent} event
   * @returns {boolean} whether the key meant something
   */
  key({ key, target }) {
    const arrow = (target === this.element || target === this.#no || target === this.#go) && { ArrowLeft: this.#no, ArrowRight: this.#go }[key];
    if (key === "Escape") this.element.focus({ preventScroll: true });
    else if (key === "m") this.#note.focus();
    else if (arrow) arrow.focus();
    else if (/^[1-9]$/.test(key)) this.options[Number(key) - 1]?.click();
    else return false;
    return true;
  }

  /** @param {boolean} busy */
  #setBusy(busy) {
    this.#busy = busy;
    this.#updateControls();
  }

  // The buttons are never disabled outright, which would drop the focus.
  #updateControls() {
    const shut = this.#busy || this.#closed;
    this.#no.ariaDisabled = String(shut);
    this.#go.ariaDisabled = String(shut || !this.#loaded || (this.options.length > 0 && this.#choice === undefined));
    const lost = this.hasDraft && this.#closed && !this.#busy;
    const unsent = lost ? "Note not sent: the question had closed." : "Note not sent yet: it goes with GO or No.";
    fill(this.#noteState, this.hasDraft ? unsent : this.#note.value.trim() && "Note sent with the answer.");
    this.element.classList.toggle("unsent", lost);
  }

  /** @param {"go" | "deny"} decision */
  async #decide(decision) {
    if (this.#busy || this.#closed || (decision === "go" && !this.#loaded)) return;
    const choice = decision === "go" ? this.#choice : undefined;
    if (decision === "go" && this.options.length > 0 && choice === undefined) {
      fill(this.#state, pill("Choose an option", "warn"));
      this.options[0].focus();
      return;
    }
    this.#note.readOnly = true; // so that what shows as sent is what was sent
    this.#setBusy(true);
    fill(this.#noteState, "Sending…");
    try {
      const decided = await sendAnswer({ id: this.ask.id, decision, choice, note: this.#note.value });
      remember(noteKey(this.ask), "");
      this.#failure.style.visibility = "hidden";
      this.settle(decided);
    } catch (failure) {
      this.#note.readOnly = false;
      fill(this.#failure, problem(failure));
    }
    this.#setBusy(false);
  }

  /** @param {Ask} [decided] left out if only the fact is known */
  settle(decided) {
    fill(this.#state, decided ? outcome(decided) : pill("Decided"));
    if (this.#closed) return;
    this.#closed = true;
    if (decided?.note && decided.note === this.#note.value.trim()) this.#note.readOnly = true; // another tab has sent it
    this.element.classList.add("settled");
    this.options.forEach((input, i) => (input.checked = this.ask.options?.[i] === decided?.choice));
    for (const input of this.options) input.addEventListener("click", (event) => event.preventDefault());
    this.#updateControls();
    this.onSettled?.();
  }
}
