// The project's label names, and finding them by what was typed.

// A capital sigma lowers to either of two letters, depending on what follows it.
export const fold = (text) => text.normalize("NFD").toLowerCase().replaceAll("ς", "σ");

export class LabelSet {
  /** The task's usual names, which an editor may offer while an open set has few. */
  preset = [];
  /** Only ever appended to, so that keys and colours stay put while someone works. */
  names = [];

  /** An open set takes names that it does not have yet. */
  constructor(names, open) {
    this.open = open;
    this.add(names);
  }

  add(names) {
    const all = new Set([...this.names, ...names]);
    if (all.size > this.names.length) this.names = [...all];
  }

  startingWith(text) {
    const prefix = fold(text);
    return this.names.filter((name) => fold(name).startsWith(prefix));
  }

  /** The names that typed text may mean, the best first. In an open set, the text itself is one of them. */
  matches(text) {
    const spelt = text.trimEnd();
    const rank = (name) => (name === spelt ? 0 : fold(name) === fold(spelt) ? 1 : 2);
    const known = this.startingWith(spelt).sort((first, second) => rank(first) - rank(second));
    return this.open && spelt ? withNewName(known, spelt, known.some((name) => rank(name) < 2)) : known;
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
