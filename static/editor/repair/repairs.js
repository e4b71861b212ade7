// Repairing the item on screen, and undoing that. A repaired item's draft has
// `repair: { id, value, before }`: the value straight after the repair, and the drafts that it replaced.

import { carried, joined } from "./carrying.js";
import { askForRepair } from "./dialog.js";

export class Repairs {
  #parts;
  #undoing = false;

  constructor(parts) {
    this.#parts = parts;
    this.actions = {
      repair: { keys: ["Alt+r"], needsItem: true, run: () => this.#ask() },
      undo: { keys: ["Ctrl+z"], needsItem: true, run: () => this.#undo() },
    };
  }

  #ask() {
    const { item } = this.#parts.desk.sheet;
    const selected = document.querySelector("#stage .token[aria-selected=true]");
    askForRepair(item.tokens, Number(selected?.dataset.position ?? 0), (wanted) => this.#repair(item, wanted));
  }

  async #repair(item, wanted) {
    const { task, request, desk, outbox } = this.#parts;
    if (desk.sheet?.item.id !== item.id) throw new Error("You finished that item in another tab.");
    if (outbox.entries.some((entry) => entry.kind === "annotation")) throw new Error("Wait until your labels are saved.");
    const sent = desk.draft;
    let answer;
    try {
      answer = await request("POST", `/items/${item.id}/repairs`, { ...wanted, version: item.version });
    } catch (problem) {
      if (!problem.body?.items) throw problem;
      const parts = carried(task, this.#latest(sent), problem.body.items);
      return this.#adopt(parts, null, "The tokens had been repaired meanwhile. Check them, and repair again if need be.");
    }
    const own = this.#latest(sent);
    const taken = answer.removed && this.#workOn(answer.removed);
    const items = answer.items.map((each) => ({ ...each, reasons: item.reasons }));
    const [first, ...others] = carried(task, taken ? joined(task, own, taken) : own, items);
    const repair = { id: answer.id, value: first.value, before: taken ? [own, taken] : [own] };
    this.#adopt([{ ...first, seconds: own.seconds, repair }, ...others], answer.removed, `${answer.summary}. Ctrl+Z undoes it.`);
  }

  /** Another tab, or a dialog closed early, may have added to the work while the server was asked. */
  #latest(sent) {
    const { desk } = this.#parts;
    return desk.sheet?.item.id === sent.item.id ? desk.draft : sent;
  }

  /** On a sentence that was taken in, if there is any. */
  #workOn(item) {
    const { task, drafts } = this.#parts;
    const draft = drafts.get(item.id);
    if (draft) return carried(task, draft, [item])[0];
    const suggestion = item.label ?? item.suggestion;
    return suggestion && { item, value: task.start({ ...item, suggestion }), untouched: true };
  }

  /** Edits since the repair are undone first. */
  async #undo() {
    const { request, desk, say } = this.#parts;
    const { repair, history } = desk.sheet;
    if (!repair || !history.atStart) return desk.undo();
    if (this.#undoing) return;
    this.#undoing = true;
    try {
      const { items, removed, summary } = await request("POST", `/repairs/${repair.id}/undo`);
      const parts = repair.before.map((part, place) => ({ ...part, item: { ...items[place], reasons: part.item.reasons } }));
      this.#adopt(parts.filter((part) => !part.untouched), removed, `${summary}.`);
    } catch (problem) {
      say(`Not undone. ${problem.message}`);
    }
    this.#undoing = false;
  }

  #adopt(parts, removed, message) {
    const { desk, drafts, supply, say } = this.#parts;
    if (removed) {
      drafts.remove(removed.id);
      supply.finish(removed.id);
    }
    parts.forEach((part, at) => drafts.put(part.item.id, { ...part, at }));
    supply.replace(parts.map((part) => part.item));
    desk.reopen(parts[0].item);
    say(message);
  }
}
