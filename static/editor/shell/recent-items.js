// The items last finished in this browser, to reopen, with the revision that the server gave each.

const KEPT = 30;

export class RecentItems {
  #store;

  constructor(store) {
    this.#store = store;
  }

  /** `value` is null for a skipped item. A corrected item keeps its position. */
  add(item, value) {
    const older = this.#store.all();
    const at = (older.at(-1)?.at ?? 0) + 1;
    this.#store.put(item.id, { at, revision: item.revision, ...this.get(item.id), item, value });
    for (const record of older.slice(0, -KEPT)) this.#store.remove(record.item.id);
  }

  /** As the server has the item now, with the value of the label that it has. */
  update(item, value) {
    this.add(item, value);
    this.setRevision(item, item.revision);
  }

  get(id) {
    return this.#store.get(id);
  }

  remove(id) {
    this.#store.remove(id);
  }

  revision(item) {
    return this.get(item.id)?.revision ?? item.revision;
  }

  setRevision(item, revision) {
    const record = this.get(item.id);
    if (record) this.#store.put(item.id, { ...record, revision });
  }

  /** The record before (-1) or after (1) an item's. An item that is not here counts as the newest. */
  neighbour(id, step) {
    const records = this.#store.all();
    const index = records.findIndex((record) => record.item.id === id);
    return records[(index < 0 ? records.length : index) + step];
  }
}
