// Undo and redo over an editor's values, which are never changed in place.

import { same } from "../common/values.js";

export class History {
  #past = [];
  #future = [];

  constructor(value) {
    this.value = value;
  }

  /** Returns whether the value is a new one. */
  push(value) {
    if (same(value, this.value)) return false;
    this.#past.push(this.value);
    this.#future = [];
    this.value = value;
    return true;
  }

  /** Replaces the last change. If that leaves nothing changed, the step goes. */
  amend(value) {
    this.value = same(value, this.#past.at(-1)) ? this.#past.pop() : value;
  }

  get atStart() {
    return !this.#past.length;
  }

  undo() {
    return this.#shift(this.#past, this.#future);
  }

  redo() {
    return this.#shift(this.#future, this.#past);
  }

  #shift(from, to) {
    if (!from.length) return false;
    to.push(this.value);
    this.value = from.pop();
    return true;
  }
}
