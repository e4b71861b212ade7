// Typing the name of a tag or a type: the keys that edit it, and the moment when it is taken. No DOM.

import { PrefixMatcher } from "./prefix-matcher.js";

export class NameTyping {
  #host;
  #noun;
  #commit;

  /** Calls `commit(name)` for each name that is taken. `noun` is "tag" or "type", for messages. */
  constructor(host, noun, commit) {
    this.#host = host;
    this.#noun = noun;
    this.#commit = commit;
    this.matcher = new PrefixMatcher(host.labels);
  }

  /** Types the first of a key press's texts that fits a name, and returns whether one did. */
  type(texts) {
    for (const text of texts) {
      const names = this.matcher.type(text);
      if (!names) continue;
      this.#host.showMessage("");
      for (const name of names) this.#commit(name);
      return true;
    }
    return false;
  }

  reportNoMatch(text) {
    this.#host.showMessage(`No ${this.#noun} begins with “${this.matcher.typed}${text}”.`);
  }

  /** Commits the highlighted name, if there is one, and returns whether there was. */
  accept() {
    const name = this.matcher.highlighted;
    this.matcher.clear();
    if (name === undefined) return false;
    this.#host.labels.add([name]);
    this.#commit(name);
    return true;
  }

  /** The keys that act on half-typed text. */
  handleKey({ name }) {
    const { matcher } = this;
    if (!matcher.typed) return false;
    if (name === "Backspace") matcher.erase();
    else if (name === "Escape" || name === "Ctrl+z") matcher.clear();
    else if (name === "ArrowDown" || name === "ArrowUp") matcher.pick(name === "ArrowDown" ? 1 : -1);
    else return false;
    return true;
  }

  /** Takes the field's whole text, after a paste or an input method. */
  retype(text) {
    if (text === this.matcher.typed) return;
    this.matcher.clear();
    for (const character of text) {
      if (/\s/.test(character)) this.accept();
      else if (!this.type([character])) this.reportNoMatch(character);
    }
  }
}
