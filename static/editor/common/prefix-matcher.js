// Turns typed characters into label names. A prefix commits as soon as only one name has it.
//
// People often type on to the end of a name that has already committed ("no" is NOUN, then "un"). Those
// characters must not become the next token's label, so the matcher remembers the rest of the name.

import { fold } from "./label-set.js";

export class PrefixMatcher {
  typed = "";
  /** Whether the last thing typed was a name that committed by itself, so that a space only ends it. */
  justCommitted = false;
  #labels;
  #picked;
  #restOfName = "";
  #finishingLastName = false;
  /** The start of `typed` that may be either a new name or the end of the last one. */
  #ambiguous = "";

  constructor(labels) {
    this.#labels = labels;
  }

  get candidates() {
    return this.#labels.startingWith(this.typed);
  }

  /** The name that was typed in full or picked from the list, if any. */
  get exactName() {
    if (!this.typed) return undefined;
    return this.#picked ?? this.#labels.named(this.typed) ?? (this.#labels.open ? this.typed : undefined);
  }

  /** The name that a space would commit. */
  get highlighted() {
    return this.exactName ?? (this.typed && this.typed !== this.#ambiguous ? this.candidates[0] : undefined);
  }

  clear() {
    this.typed = this.#restOfName = this.#ambiguous = "";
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
    const index = candidates.indexOf(this.highlighted);
    this.#picked = candidates.at(index < 0 ? Math.min(step, 0) : (index + step) % candidates.length);
  }

  continuesLastName(character) {
    return this.#restOfName.startsWith(fold(character));
  }

  /** Uses up a character if it continues the last name, and returns whether it did. */
  skipRestOfName(character) {
    if (!this.continuesLastName(character)) return false;
    this.#restOfName = this.#restOfName.slice(fold(character).length);
    return true;
  }

  /** Returns the names that the character commits, or null if it fits none and so changes nothing. */
  type(character) {
    const text = this.typed + character;
    if (this.#labels.open) return this.#restart(text);
    if (this.continuesLastName(character)) return this.#continueLastName(character);
    if (this.#fits(text)) return this.#restart(text, this.#ambiguous);
    const unambiguous = text.slice(this.#ambiguous.length);
    if (this.#fits(unambiguous)) return this.#restart(unambiguous);
    const skipping = this.#labels.completed(this.typed) + character;
    if (this.#fits(skipping)) return this.#restart(skipping);
    // NN, then a letter that cannot lead to NNS or NNP: it begins the next name.
    const { exactName } = this;
    return exactName && this.#fits(character) ? [exactName, ...this.#restart(character)] : null;
  }

  #fits(text) {
    return this.#labels.startingWith(text).length > 0;
  }

  #continueLastName(character) {
    const text = this.typed + character;
    const restOfName = this.#restOfName.slice(fold(character).length);
    const matches = this.#labels.startingWith(text).length;
    // The x of "aux" and the t of "dt" end those names, though alone they would be X and TO.
    if (this.#finishingLastName || !matches || (matches === 1 && !restOfName && !this.typed)) {
      this.clear();
      this.justCommitted = this.#finishingLastName = true;
    } else if (matches === 1) {
      return this.#restart(text);
    } else {
      this.typed = this.#ambiguous = text;
    }
    this.#restOfName = restOfName;
    return [];
  }

  #restart(text, ambiguous = "") {
    this.clear();
    const matches = this.#labels.startingWith(text);
    if (this.#labels.open || matches.length > 1) {
      this.typed = text;
      this.#ambiguous = ambiguous;
      return [];
    }
    this.#restOfName = fold(matches[0]).slice(fold(text).length);
    // A doubled letter, as in "cconj", is one name far more often than the same name twice.
    this.#finishingLastName = this.#restOfName.startsWith(fold(text));
    this.justCommitted = true;
    return matches;
  }
}
