// The items last finished in this browser, to reopen, with the revision that the server gave each.

const KEPT = 30;

export class Recent {
  #shelf;

  constructor(shelf) {
    this.#shelf = shelf;
  }

  /** `value` is null for a skipped item. A corrected item keeps its place. */
  add(item, value) {
    const older = this.#shelf.all();
    const at = (older.at(-1)?.at ?? 0) + 1;
    this.#shelf.put(item.id, { at, revision: item.revision, ...this.get(item.id), item, value });
    for (const record of older.slice(0, -KEPT)) this.#shelf.remove(record.item.id);
  }

  get(id) {
    return this.#shelf.get(id);
  }

  remove(id) {
    this.#shelf.remove(id);
  }

  revision(item) {
    return this.get(item.id)?.revision ?? item.revision;
  }

  setRevision(item, revision) {
    const record = this.get(item.id);
    if (record) this.#shelf.put(item.id, { ...record, revision });
  }

  /** The record before (-1) or after (1) an item's. An item that is not here counts as the newest. */
  beside(id, step) {
    const records = this.#shelf.all();
    const place = records.findIndex((record) => record.item.id === id);
    return records[(place < 0 ? records.length : place) + step];
  }
}
