// The tree as bracket text, checked while it is typed.

import { button, element, kbd, setText } from "../dom.js";
import { NotationError } from "./reading.js";

/** Keys that the shell would take, though here they type or undo typing. */
const isForText = ({ key, ctrlKey, metaKey }) => ">!?".includes(key) || ((ctrlKey || metaKey) && /^[zy]$/i.test(key));

export class TextPanel {
  /** The last text that was a tree, as `read` returned it. */
  reading = null;
  #error = null;
  #read;
  #area = element("textarea", {
    "aria-label": "Bracket text",
    "aria-describedby": "text-verdict",
    autocapitalize: "off",
    spellcheck: "false",
    dir: "ltr",
  });
  #verdict = element("span", { id: "text-verdict", role: "status" });

  /** `read(text)` returns a reading or throws a NotationError. */
  constructor({ read, changed, apply, cancel }) {
    this.#read = read;
    const buttons = [button("small", apply, "Apply", kbd("Enter")), button("small quiet", cancel, "Cancel", kbd("Esc"))];
    const controls = element("div", { class: "controls" }, this.#verdict, ...buttons);
    this.element = element("div", { class: "text-panel", hidden: "" }, this.#area, controls);
    this.#area.addEventListener("keydown", (event) => isForText(event) && event.stopPropagation());
    this.#area.addEventListener("input", () => {
      this.#check();
      changed();
    });
  }

  get isOpen() {
    return !this.element.hidden;
  }

  open(text, caret) {
    this.element.hidden = false;
    this.#area.value = text;
    this.#area.setSelectionRange(caret, caret);
    this.#check();
  }

  close() {
    this.element.hidden = true;
    this.reading = null;
  }

  focus() {
    this.#area.focus({ preventScroll: true });
  }

  /** Returns whether the text is a tree. If not, puts the caret on the error. */
  confirm() {
    if (this.#error) this.#area.setSelectionRange(this.#error.offset, this.#error.offset);
    return !this.#error;
  }

  #check() {
    try {
      this.reading = this.#read(this.#area.value);
      this.#error = null;
    } catch (error) {
      if (!(error instanceof NotationError)) throw error;
      this.#error = error;
    }
    this.#area.ariaInvalid = Boolean(this.#error);
    setText(this.#verdict, this.#error ? `${this.#position()}: ${this.#error.message}` : "✓ A tree over these words.");
  }

  #position() {
    const lines = this.#area.value.slice(0, this.#error.offset).split("\n");
    return `Line ${lines.length}, column ${[...lines.at(-1)].length + 1}`;
  }
}
