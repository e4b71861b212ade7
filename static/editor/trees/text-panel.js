// The tree as bracket text, checked while it is typed.

import { button, element, kbd, setText } from "../common/dom.js";
import { TextCheck } from "./text-check.js";

/** Keys that the page would take, though here they type or undo typing. */
const isForText = ({ key, ctrlKey, metaKey }) => ">!?".includes(key) || ((ctrlKey || metaKey) && /^[zy]$/i.test(key));

export class TextPanel {
  /** The `{ tree, outer }` of the last text that was a tree. */
  lastValid = null;
  #opened;
  #whole = false;
  #area = element("textarea", {
    "aria-label": "Bracket text",
    "aria-describedby": "text-verdict",
    autocapitalize: "off",
    spellcheck: "false",
    dir: "ltr",
  });
  #verdict = element("span", { id: "text-verdict", role: "status" });

  /** `read(text)` is as for TextCheck. Calls `checked()` after each answer, and `typed(text)` as TreeState's `keepText` takes it. */
  constructor({ read, checked, typed, apply, close, discard }) {
    this.check = new TextCheck(read, (problem) => {
      this.#showVerdict(problem);
      checked();
    });
    const buttons = [button("small", apply, "Apply", kbd("Enter")), button("small quiet", close, "Close", kbd("Esc")), button("small quiet", discard, "Discard")];
    const controls = element("div", { class: "controls" }, this.#verdict, ...buttons);
    this.element = element("div", { class: "text-panel", hidden: "" }, this.#area, controls);
    this.#area.addEventListener("keydown", (event) => isForText(event) && event.stopPropagation());
    this.#area.addEventListener("beforeinput", ({ target: { value, selectionStart, selectionEnd } }) => {
      this.#whole ||= !(value.slice(0, selectionStart) + value.slice(selectionEnd)).trim();
    });
    this.#area.addEventListener("input", ({ target: { value: source } }) => {
      this.check.setText(source);
      typed(source === this.#opened ? undefined : { source, whole: this.#whole });
    });
  }

  get isOpen() {
    return !this.element.hidden;
  }

  /** `written` is the value's tree as text, which needs no check. Text that the value has kept is shown in its place. */
  open(value, written, caret) {
    const { source = written, whole = false } = value.text ?? {};
    this.element.hidden = false;
    this.#opened = written;
    this.#whole = whole;
    this.#area.value = source;
    this.#area.setSelectionRange(caret, caret);
    this.check.setText(source, value.text ? null : value);
    this.#showVerdict();
  }

  close() {
    this.element.hidden = true;
    this.lastValid = null;
    this.check.setText("", {});
  }

  focus() {
    this.#area.focus({ preventScroll: true });
  }

  moveCaretToError() {
    const { length } = this.#textBeforeError();
    this.#area.setSelectionRange(length, length);
  }

  /** The server counts code points, and a text area UTF-16 units. */
  #textBeforeError() {
    return [...this.#area.value].slice(0, this.check.result.error.offset).join("");
  }

  #showVerdict(problem) {
    const { result } = this.check;
    this.#area.ariaInvalid = !result?.tree;
    if (problem) return setText(this.#verdict, `Not checked. ${problem.message} Enter tries again.`);
    if (!result) return setText(this.#verdict, "Checking…");
    if (result.tree) this.lastValid = result;
    if (result.tree) return setText(this.#verdict, "✓ A tree over these words.");
    const lines = this.#textBeforeError().split("\n");
    setText(this.#verdict, `Line ${lines.length}, column ${[...lines.at(-1)].length + 1}: ${result.error.message}`);
  }
}
