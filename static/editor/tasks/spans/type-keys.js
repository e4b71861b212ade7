// A key for each span type: its initial if that is free, or else another of its letters.

import { fold } from "../../common/label-set.js";

// Letters that a single key types, which leaves out the scripts that need an input method.
const TYPEABLE = /(?![\p{sc=Han}\p{sc=Hangul}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Ethiopic}\p{Lm}])\p{L}/gu;

export class TypeKeys {
  #keys = new Map();

  /** Types that already have a key keep it. */
  assign(types) {
    const letters = (type) => fold(type).match(TYPEABLE) ?? [];
    for (const type of types) this.#offer(type, letters(type).slice(0, 1));
    for (const type of types) this.#offer(type, letters(type));
    types.slice(0, 9).forEach((type, index) => this.#offer(type, [String(index + 1)]));
    for (const type of types) this.#offer(type, [..."abcdefghijklmnopqrstuvwxyz"]);
  }

  keyOf(type) {
    return this.#keys.get(type);
  }

  typeOf(text) {
    return [...this.#keys].find(([, key]) => key === fold(text))?.[0];
  }

  #offer(type, keys) {
    if (this.#keys.has(type)) return;
    const free = keys.find((key) => !this.typeOf(key));
    if (free) this.#keys.set(type, free);
  }
}
