// Records that outlive the page. Each has its own localStorage key, so tabs never overwrite each other's.

export class RecordStore {
  #prefix;
  #unstored = new Map();

  constructor(draftKey, name) {
    this.#prefix = `skimcoat:${draftKey}:${name}:`;
  }

  /** Whether storage was full, so that some record would be lost with the page. */
  get isFull() {
    return this.#unstored.size > 0;
  }

  get(id) {
    return this.#read(this.#prefix + id);
  }

  /** Oldest first, by each record's `at`. */
  all() {
    const keys = new Set([...Object.keys(localStorage), ...this.#unstored.keys()]);
    const records = [...keys].filter((key) => key.startsWith(this.#prefix)).map((key) => this.#read(key));
    return records.filter(Boolean).sort((first, second) => first.at - second.at);
  }

  put(id, record) {
    const key = this.#prefix + id;
    try {
      localStorage.setItem(key, JSON.stringify(record));
      this.#unstored.delete(key);
    } catch {
      this.#unstored.set(key, record);
    }
  }

  remove(id) {
    localStorage.removeItem(this.#prefix + id);
    this.#unstored.delete(this.#prefix + id);
  }

  /** Calls back with the new record and the old when another tab writes or removes one. Either may be null. */
  watch(changed) {
    addEventListener("storage", ({ key, newValue, oldValue }) => {
      if (key?.startsWith(this.#prefix)) changed(JSON.parse(newValue), JSON.parse(oldValue));
    });
  }

  #read(key) {
    return this.#unstored.get(key) ?? JSON.parse(localStorage.getItem(key));
  }
}
