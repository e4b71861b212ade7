// The project's labels with their keys, colours and descriptions, and finding them by what was typed.

import { same } from "./values.js";

// A capital sigma lowers to either of two letters, depending on what follows it.
export const fold = (text) => text.normalize("NFD").toLowerCase().replaceAll("ς", "σ");

export class LabelSet {
  /** The task's usual names, which an editor may offer while an open set has few. */
  preset = [];
  /** Replaced by a new array whenever a name or its details change. */
  names = [];
  #details = new Map();

  /** An open set takes names that it does not have yet. */
  constructor(names, open, details) {
    this.open = open;
    this.update(names, details);
  }

  /** Takes the server's names, and its `{ key, colour, description }` for each. */
  update(names, details = {}) {
    this.add(names);
    if (same(Object.entries(details), [...this.#details])) return;
    this.#details = new Map(Object.entries(details));
    this.names = [...this.names];
  }

  add(names) {
    const all = new Set([...this.names, ...names]);
    if (all.size > this.names.length) this.names = [...all];
  }

  keyOf(name) {
    return this.#details.has(name) ? this.#details.get(name).key : this.#keyUntilSaved(name);
  }

  withKey(text) {
    return this.names.find((name) => fold(this.keyOf(name) ?? "") === fold(text));
  }

  colourOf(name) {
    return this.#details.get(name)?.colour;
  }

  descriptionOf(name) {
    return this.#details.get(name)?.description ?? "";
  }

  /** The server gives a new name its initial if that is free. Where it might give another, the name has no key yet. */
  #keyUntilSaved(name) {
    const claimed = (each) => (this.#details.has(each) ? this.#details.get(each).key : each.match(/^\p{LC}/u)?.[0].toLowerCase());
    return this.names.some((other) => other !== name && claimed(other) === claimed(name)) ? undefined : claimed(name);
  }

  startingWith(text) {
    const prefix = fold(text);
    return this.names.filter((name) => fold(name).startsWith(prefix));
  }

  /** The names that typed text may mean, the best first. In an open set, the text itself is one of them. */
  matches(text) {
    const rank = (name) => (name === text ? 0 : fold(name) === fold(text) ? 1 : 2);
    const known = this.startingWith(text).sort((first, second) => rank(first) - rank(second));
    return this.open && text ? withNewName(known, text, known.some((name) => rank(name) < 2)) : known;
  }
}

/**
 * Puts a name that the set may lack among the known matches. Text in lower case abbreviates a known name, and text with
 * a capital is meant as written, so that NN can be added beside NNS. `spellsKnownName` ignores letter case.
 */
export function withNewName(known, name, spellsKnownName) {
  if (known.includes(name)) return known;
  return !spellsKnownName && /\p{Lu}/u.test(name) ? [name, ...known] : [...known, name];
}
