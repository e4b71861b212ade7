// The item on screen: which one it is, its draft, and what saving, skipping and reopening do.
//
// A task's editor is the module tasks/NAME.js, which exports:
//   keys              rows of [keys, meaning] for the list of keys
//   start(item)       the value to begin from: any JSON, which drafts and undo hold
//   carry, join       if its items can be repaired: see repair/carrying.js
//   Editor            a class, built for each item with `host` (see #host), that has
//     element, dock     the item as drawn, which scrolls, and the controls that stay in view beneath it
//     show(previous)    draws host.value; `previous` is given when undo or another tab replaced it
//     focus()
//     press(press)      takes a key (see keyboard.js) and returns whether it was used
//     finish()          the label to save, or undefined after saying what is missing

import { History, same } from "./history.js";
import { carried } from "./repair/carrying.js";
import { Stopwatch } from "./stopwatch.js";

const LABELLED_ELSEWHERE = "You saved another label for this item elsewhere. Save to replace it with this one, or skip to keep it.";
const REPAIRED = "The tokens have been repaired meanwhile. Your work is carried over: check it, and save again.";

/** Events: "change" when its state may have changed, "open" when an item comes on screen. */
export class Desk extends EventTarget {
  /** `{ item, editor, history, stopwatch, saved, reopened, refusal, repair }`, or null with no item on screen. */
  sheet = null;
  #parts;
  #interruptedId = null;

  constructor(parts) {
    super();
    this.#parts = parts;
    const { supply, outbox, drafts } = parts;
    supply.addEventListener("change", () => this.sheet || this.advance());
    outbox.addEventListener("refused", ({ detail }) => this.#bringBack(detail));
    outbox.watchFinished((item) => this.#finishedElsewhere(item));
    drafts.watch((draft) => (draft ? this.#editedElsewhere(draft) : this.#tell("change")));
    document.addEventListener("visibilitychange", () => {
      if (document.hidden) this.sheet?.stopwatch.tick();
      else this.sheet?.stopwatch.resume();
    });
  }

  /** Unfinished work comes before new items. */
  advance() {
    const { drafts, supply } = this.#parts;
    const waiting = [...drafts.all().map((draft) => draft.item), ...supply.items];
    const item = waiting.find(({ id }) => id === this.#interruptedId) ?? waiting[0];
    this.#interruptedId = null;
    if (item) return this.#open(item);
    this.sheet = null;
    this.#tell("change");
  }

  save() {
    const label = this.sheet.editor.finish();
    if (label === undefined) return;
    const { history, stopwatch } = this.sheet;
    this.#finish("annotation", { label, seconds: stopwatch.tick() }, history.value);
  }

  skip(reason) {
    this.#finish("skip", { reason }, null);
    this.#parts.say("Skipped.");
  }

  /** Whether the annotator has labelled this item before, so that it can be left as it is but not skipped. */
  get labelledBefore() {
    return this.sheet.saved !== null || this.#parts.recent.revision(this.sheet.item) > 0;
  }

  leaveAsSaved() {
    const { drafts, recent, supply, say } = this.#parts;
    const { item, refusal } = this.sheet;
    drafts.remove(item.id);
    if (refusal) recent.remove(item.id);
    supply.finish(item.id);
    this.advance();
    say("The label that you saved before stays.");
  }

  flag(comment) {
    this.#parts.outbox.add("flag", this.sheet.item, { comment });
    this.#parts.say("Flagged. The item stays here to label or skip.");
  }

  undo() {
    this.#travel((history) => history.undo(), "Nothing to undo here. Alt+↑ reopens the last item.");
  }

  redo() {
    this.#travel((history) => history.redo(), "Nothing to redo.");
  }

  back() {
    const { sheet } = this;
    const record = this.#parts.recent.beside(sheet?.reopened ? sheet.item.id : null, -1);
    if (!record) return this.#parts.say("There is no earlier item to reopen.");
    if (sheet && !sheet.reopened) this.#interruptedId = sheet.item.id;
    this.#open(record.item, true);
  }

  forward() {
    if (!this.sheet.reopened) return;
    const record = this.#parts.recent.beside(this.sheet.item.id, 1);
    if (record) this.#open(record.item, true);
    else this.advance();
  }

  /** The item on screen, with the work on it so far. */
  get draft() {
    const { item, history, stopwatch, refusal, repair } = this.sheet;
    const known = { ...item, revision: this.#parts.recent.revision(item) };
    return { item: known, value: history.value, seconds: stopwatch.tick(), refusal, repair, at: Date.now() };
  }

  /** Shows an item whose draft has been replaced by one for other tokens. */
  reopen(item) {
    this.#open(item, this.sheet?.item.id === item.id && this.sheet.reopened);
  }

  #open(wanted, reopened = false) {
    const { task, drafts, recent } = this.#parts;
    const draft = drafts.get(wanted.id);
    // A value fits only the tokens that it was made for.
    const item = !draft || draft.item.version === wanted.version ? wanted : draft.item;
    const last = recent.get(item.id);
    const saved = draft?.refusal || !same(last?.item.tokens, item.tokens) ? null : last.value;
    const { refusal, repair } = draft ?? {};
    const opening = repair?.value ?? saved ?? task.start(item);
    const history = new History(opening);
    if (draft) history.push(draft.value);
    const stopwatch = new Stopwatch(draft?.seconds ?? 0);
    const sheet = { item, history, stopwatch, opening, saved, reopened, refusal, repair };
    sheet.editor = new task.Editor(this.#host(sheet));
    this.sheet = sheet;
    this.#tell("open");
    this.#tell("change");
  }

  /** What an editor may use. An answer to its own request that comes after the item has left is ignored. */
  #host(sheet) {
    const { labels, request, say } = this.#parts;
    const whileOpen = (action) => (argument) => sheet === this.sheet && action(argument);
    return {
      item: sheet.item,
      labels,
      request,
      get value() {
        return sheet.history.value;
      },
      change: whileOpen((value) => sheet.history.push(value) && this.#keepDraft()),
      // Replaces the last change, so that one undo takes back both.
      amend: whileOpen((value) => {
        sheet.history.value = value;
        this.#keepDraft();
      }),
      save: whileOpen(() => this.save()),
      say: whileOpen(say),
    };
  }

  #keepDraft() {
    const { item, history, opening, refusal, repair } = this.sheet;
    const { drafts } = this.#parts;
    if (!refusal && !repair && same(history.value, opening)) drafts.remove(item.id);
    else drafts.put(item.id, this.draft);
    this.#tell("change");
  }

  #travel(step, otherwise) {
    const { history, editor } = this.sheet;
    const previous = history.value;
    if (!step(history)) return this.#parts.say(otherwise);
    this.#keepDraft();
    editor.show(previous);
  }

  #finish(kind, body, value) {
    const { drafts, outbox, recent, supply } = this.#parts;
    const { item } = this.sheet;
    // First, or another tab that moves on at the news of the outbox would take up this draft.
    drafts.remove(item.id);
    outbox.add(kind, item, body, value);
    recent.add(item, value);
    supply.finish(item.id);
    this.advance();
  }

  /** A refused label becomes a draft again. It waits its turn, so that no key lands on the wrong item. */
  #bringBack({ entry, problem }) {
    const { task, drafts, recent, say } = this.#parts;
    if (entry.kind !== "annotation") return say(`The ${entry.kind} was refused. ${problem.message}`);
    const work = drafts.get(entry.item.id) ?? entry;
    const { label, revision = entry.revision, items: repaired } = problem.body;
    const refusal = repaired ? REPAIRED : label ? LABELLED_ELSEWHERE : problem.message;
    const parts = repaired ? carried(task, work, repaired) : [{ item: { ...work.item, revision }, value: work.value }];
    parts.forEach((part, at) => {
      // Work that was begun on a sentence that was split off is the newer.
      if (at && drafts.get(part.item.id)) return;
      recent.setRevision(part.item, part.item.revision);
      drafts.put(part.item.id, { ...part, seconds: at ? 0 : entry.body.seconds, refusal, at });
    });
    const [{ item }] = parts;
    if (!this.sheet || this.sheet.item.id === item.id) return this.#open(item);
    say("An earlier label was refused. That item comes back after this one.");
    this.#tell("change");
  }

  #finishedElsewhere(item) {
    const { supply, say } = this.#parts;
    supply.finish(item.id);
    if (this.sheet?.item.id === item.id) {
      this.advance();
      say("You finished that item in another tab.");
    }
  }

  #editedElsewhere({ item, value }) {
    if (this.sheet?.item.id === item.id) {
      if (this.sheet.item.version !== item.version) return this.reopen(item);
      const previous = this.sheet.history.value;
      if (this.sheet.history.push(value)) this.sheet.editor.show(previous);
    }
    this.#tell("change");
  }

  #tell(name) {
    this.dispatchEvent(new Event(name));
  }
}
