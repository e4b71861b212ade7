// The field in which a label's name is typed. It is a real input, since input methods compose nowhere else.

import { element } from "./dom.js";
import { Speller } from "./speller.js";

export class LabelField {
  #host;
  #noun;
  #commit;
  #changed;

  /** Calls `commit(name)` for each name typed, and `changed()` after text that came without a key press. */
  constructor(host, noun, { commit, changed }) {
    this.#host = host;
    this.#noun = noun;
    this.#commit = commit;
    this.#changed = changed;
    this.speller = new Speller(host.labels);
    this.input = element("input", {
      class: "label-field",
      placeholder: `Type a ${noun}`,
      "aria-label": `Type a ${noun}`,
      autocomplete: "off",
      autocapitalize: "off",
      spellcheck: "false",
      dir: "auto",
    });
    this.input.addEventListener("input", (event) => event.isComposing || this.#readInput());
    this.input.addEventListener("compositionend", () => this.#readInput());
  }

  show() {
    if (this.input.value !== this.speller.typed) this.input.value = this.speller.typed;
  }

  /** Types the first of a press's texts that fits a name, and returns whether one did. */
  type(texts) {
    for (const text of texts) {
      const names = this.speller.type(text);
      if (!names) continue;
      this.#host.say("");
      for (const name of names) this.#commit(name);
      return true;
    }
    return false;
  }

  complain(text) {
    this.#host.say(`No ${this.#noun} begins with “${this.speller.typed}${text}”.`);
  }

  /** Commits the highlighted name, if there is one, and returns whether there was. */
  accept() {
    const name = this.speller.choice;
    this.speller.clear();
    if (name === undefined) return false;
    this.#host.labels.learn([name]);
    this.#commit(name);
    return true;
  }

  /** The keys that act on half-typed text. */
  edit({ name }) {
    const { speller } = this;
    if (!speller.typed) return false;
    if (name === "Backspace") speller.erase();
    else if (name === "Escape" || name === "Ctrl+z") speller.clear();
    else if (name === "ArrowDown" || name === "ArrowUp") speller.pick(name === "ArrowDown" ? 1 : -1);
    else return false;
    return true;
  }

  #readInput() {
    const text = this.input.value;
    if (text === this.speller.typed) return;
    this.speller.clear();
    for (const character of text) {
      if (/\s/.test(character)) this.accept();
      else if (!this.type([character])) this.complain(character);
    }
    this.#changed();
  }
}
