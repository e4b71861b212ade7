// Turns typed characters into label names. A prefix commits as soon as only one name has it.
//
// People often type on to the end of a name that has already committed ("no" is NOUN, then "un"). Those
// characters must not become the next token's label, so the speller remembers the rest of the name.

import { fold } from "./label-set.js";

export class Speller {
  typed = "";
  /** Whether the last thing typed was a name that committed by itself, so that a space only ends it. */
  justCommitted = false;
  #labels;
  #picked;
  #rest = "";
  #surelyFinishing = false;
  /** The start of `typed` that may be either a new name or the end of the last one. */
  #echo = "";

  constructor(labels) {
    this.#labels = labels;
  }

  get candidates() {
    return this.#labels.startingWith(this.typed);
  }

  /** The name that is meant beyond doubt, if any. */
  get spelt() {
    if (!this.typed) return undefined;
    return this.#picked ?? this.#labels.named(this.typed) ?? (this.#labels.open ? this.typed : undefined);
  }

  /** The name that a space would commit. */
  get choice() {
    return this.spelt ?? (this.typed && this.typed !== this.#echo ? this.candidates[0] : undefined);
  }

  clear() {
    this.typed = this.#rest = this.#echo = "";
    this.#picked = undefined;
    this.justCommitted = false;
  }

  erase() {
    const shorter = [...this.typed].slice(0, -1).join("");
    this.clear();
    this.typed = shorter;
  }

  pick(step) {
    const { candidates } = this;
    const place = candidates.indexOf(this.choice);
    this.#picked = candidates.at(place < 0 ? Math.min(step, 0) : (place + step) % candidates.length);
  }

  continuesLastName(character) {
    return this.#rest.startsWith(fold(character));
  }

  /** Uses up a character if it continues the last name, and returns whether it did. */
  swallow(character) {
    if (!this.continuesLastName(character)) return false;
    this.#rest = this.#rest.slice(fold(character).length);
    return true;
  }

  /** Returns the names that the character commits, or null if it fits none and so changes nothing. */
  type(character) {
    const text = this.typed + character;
    if (this.#labels.open) return this.#restart(text);
    if (this.continuesLastName(character)) return this.#typeOn(character);
    if (this.#fits(text)) return this.#restart(text, this.#echo);
    const withoutEcho = text.slice(this.#echo.length);
    if (this.#fits(withoutEcho)) return this.#restart(withoutEcho);
    const skipping = this.#labels.completed(this.typed) + character;
    if (this.#fits(skipping)) return this.#restart(skipping);
    // NN, then a letter that cannot lead to NNS or NNP: it begins the next name.
    const { spelt } = this;
    return spelt && this.#fits(character) ? [spelt, ...this.#restart(character)] : null;
  }

  #fits(text) {
    return this.#labels.startingWith(text).length > 0;
  }

  #typeOn(character) {
    const text = this.typed + character;
    const rest = this.#rest.slice(fold(character).length);
    const matches = this.#labels.startingWith(text).length;
    // The x of "aux" and the t of "dt" end those names, though alone they would be X and TO.
    if (this.#surelyFinishing || !matches || (matches === 1 && !rest && !this.typed)) {
      this.clear();
      this.justCommitted = this.#surelyFinishing = true;
    } else if (matches === 1) {
      return this.#restart(text);
    } else {
      this.typed = this.#echo = text;
    }
    this.#rest = rest;
    return [];
  }

  #restart(text, echo = "") {
    this.clear();
    const matches = this.#labels.startingWith(text);
    if (this.#labels.open || matches.length > 1) {
      this.typed = text;
      this.#echo = echo;
      return [];
    }
    this.#rest = fold(matches[0]).slice(fold(text).length);
    // A doubled letter, as in "cconj", is one name far more often than the same name twice.
    this.#surelyFinishing = this.#rest.startsWith(fold(text));
    this.justCommitted = true;
    return matches;
  }
}
