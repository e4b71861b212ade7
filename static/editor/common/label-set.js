// The project's label names, and finding them by what was typed.

export const fold = (text) => text.normalize("NFC").toLowerCase();

export class LabelSet {
  /** Only ever appended to, so that keys and colours stay put while someone works. */
  names = [];
  #folded = [];

  /** An open set takes names that it does not have yet. */
  constructor(names, open) {
    this.open = open;
    this.add(names);
  }

  add(names) {
    const all = new Set([...this.names, ...names]);
    if (all.size === this.names.length) return;
    this.names = [...all];
    this.#folded = this.names.map(fold);
  }

  /** The name that the text spells in full. Letter case matters only between names that differ in nothing else. */
  named(text) {
    return this.names.includes(text) ? text : this.names[this.#folded.indexOf(fold(text))];
  }

  startingWith(text) {
    const prefix = fold(text);
    return this.names.filter((_, index) => this.#folded[index].startsWith(prefix));
  }

  /** The text, and then whatever all names that begin with it have next: "no" gives "noun-" for NOUN-SG and NOUN-PL. */
  completed(text) {
    const [first = fold(text), ...others] = this.startingWith(text).map(fold);
    let length = first.length;
    while (!others.every((name) => name.startsWith(first.slice(0, length)))) length--;
    return first.slice(0, length);
  }

  /** As much of a name as tells it from the others. */
  shortestPrefix(name) {
    let prefix = "";
    for (const character of name) {
      prefix += character;
      if (this.startingWith(prefix).length === 1) break;
    }
    return prefix;
  }
}
