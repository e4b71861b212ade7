// Annotations, skips and flags on their way to the server, in order. Each stays on the shelf until the
// server has answered it. Every request is safe to repeat, so several tabs may send at once.

const RETRY_MS = 2000;
// Sending these again cannot help. Any other failure, such as being signed out, may pass.
const REFUSALS = [400, 404, 409, 413, 422];

/** Events: "change", "delivered", and "refused" with `{ entry, problem }`. */
export class Outbox extends EventTarget {
  problem = null;
  #shelf;
  #request;
  #recent;
  #sending = false;
  #retry;

  constructor(shelf, request, recent) {
    super();
    this.#shelf = shelf;
    this.#request = request;
    this.#recent = recent;
    shelf.watch(() => this.#sendLater());
    addEventListener("online", () => this.send());
  }

  get entries() {
    return this.#shelf.all();
  }

  /** The items that are finished here, though the server may still count them as leased. */
  get finishedIds() {
    return new Set(this.entries.filter(finishes).map(({ item }) => item.id));
  }

  /** `kind` is "annotation", "skip" or "flag". `value` is the editor's, to bring back on a refusal. */
  add(kind, item, body, value) {
    const at = (this.entries.at(-1)?.at ?? 0) + 1;
    const key = Math.random().toString(36).slice(2);
    this.#shelf.put(key, { key, at, kind, item, body, value, revision: this.#recent.revision(item) });
    this.#tell("change");
    this.send();
  }

  /** Calls back with each item that another tab finishes. */
  watchFinished(finished) {
    this.#shelf.watch((entry) => entry && finishes(entry) && finished(entry.item));
  }

  async send() {
    if (this.#sending) return;
    this.#sending = true;
    try {
      for (let entry; (entry = this.entries[0]); ) {
        await this.#deliver(entry);
        this.problem = null;
        this.#tell("change");
      }
      this.problem = null;
    } catch (problem) {
      this.problem = problem;
      this.#sendLater();
    }
    this.#sending = false;
    this.#tell("change");
  }

  #sendLater() {
    this.#tell("change");
    clearTimeout(this.#retry);
    this.#retry = setTimeout(() => this.send(), RETRY_MS);
  }

  async #deliver(entry) {
    const { key, kind, item, body, revision } = entry;
    const path = `/items/${item.id}/${kind}`;
    try {
      if (kind === "annotation") {
        const answer = await this.#request("PUT", path, { ...body, version: item.version, base_revision: revision });
        this.#learnRevision(entry, answer.revision);
      } else {
        await this.#request("POST", path, body);
      }
    } catch (problem) {
      if (!REFUSALS.includes(problem.status)) throw problem;
      return this.#refuse(entry, problem);
    }
    this.#shelf.remove(key);
    this.#tell("delivered");
  }

  #corrections({ key, item }) {
    return this.entries.filter((other) => other.key !== key && other.item.id === item.id && finishes(other));
  }

  #learnRevision(entry, revision) {
    if (!this.#shelf.get(entry.key)) return;
    this.#recent.setRevision(entry.item, revision);
    for (const later of this.#corrections(entry)) this.#shelf.put(later.key, { ...later, revision });
  }

  #refuse(entry, problem) {
    const settledByAnotherTab = !this.#shelf.get(entry.key);
    const superseded = finishes(entry) && this.#corrections(entry).length > 0;
    this.#shelf.remove(entry.key);
    if (!settledByAnotherTab && !superseded) this.#tell("refused", { entry, problem });
  }

  #tell(name, detail) {
    this.dispatchEvent(new CustomEvent(name, { detail }));
  }
}

const finishes = (entry) => entry.kind !== "flag";
