// The item on screen: which one it is, its draft, and what saving, skipping and reopening do.

import { emit } from "../common/dom.js";
import { same } from "../common/values.js";
import { transferDraft } from "../repair/draft-transfer.js";
import { History } from "./history.js";
import { Stopwatch } from "./stopwatch.js";

const LABELLED_ELSEWHERE = "You saved another label for this item elsewhere. Save to replace it with this one, or skip to keep it.";
const UNDONE = "The label that you saved before has been undone. Save again to give this one.";
const UNDONE_SINCE = "This label has been undone. Save to give it again, or skip to leave the item as it is.";
const OVERRULED = "Another label counts for this item, as after a reviewer's fix or ruling. If you disagree, flag it with !.";
const REMOVED = "The item has been removed from the project.";
const LEFT_AS_GUESS = "The repair had to guess at part of your label, so it waits for a reviewer and is not exported. To settle it, press Alt+↑ and save.";
const REPAIRED = "The tokens have been repaired meanwhile. Your work is carried over: check it, and save again.";

/** Events: "change" when its state may have changed, "open" when an item comes on screen. */
export class Session extends EventTarget {
  /** `{ item, editor, history, stopwatch, initial, saved, reopened, refusal, repair }`, or null with no item on screen. */
  current = null;
  #interrupted = null;

  constructor(parts) {
    super();
    this.parts = parts;
    const { queue, outbox, drafts } = parts;
    queue.addEventListener("change", () => this.#leased());
    outbox.addEventListener("refused", ({ detail }) => this.#restoreRefused(detail));
    outbox.addEventListener("finished-elsewhere", ({ detail }) => this.#finishedElsewhere(detail));
    drafts.watch((draft, old) => this.#draftChangedElsewhere(draft, old));
  }

  isShowing(id) {
    return this.current?.item.id === id;
  }

  /** Unfinished work comes before new items. */
  advance() {
    const { drafts, queue } = this.parts;
    const waiting = [...drafts.all().flatMap((draft) => (draft.closed ? [] : [draft.item])), ...queue.items];
    const interrupted = this.#interrupted;
    const item = waiting.find(({ id }) => id === interrupted?.id) ?? waiting[0];
    this.#interrupted = null;
    // It comes back with the suggestion that it had.
    if (item) return this.#open(item.id === interrupted?.id && item.version === interrupted.version ? interrupted : item);
    this.current = null;
    emit(this, "change");
  }

  save() {
    const label = this.current.editor.labelToSave();
    if (label === undefined) return this.redraw();
    const { history, stopwatch } = this.current;
    this.#finish("annotation", { label, seconds: stopwatch.tick() }, history.value);
  }

  redraw() {
    this.current?.editor.show();
    this.current?.editor.focus();
  }

  skip(reason) {
    this.#finish("skip", { reason }, null);
    this.parts.showMessage("Skipped.");
  }

  /** Whether the annotator has labelled this item before, so that it can be left as it is but not skipped. */
  get labelledBefore() {
    return this.current.saved !== null || this.parts.recent.revision(this.current.item) > 0;
  }

  leaveAsSaved() {
    const { drafts, recent, queue, showMessage } = this.parts;
    const { item, refusal } = this.current;
    drafts.remove(item.id);
    // The record would hold the label that was refused.
    if (refusal) recent.remove(item.id);
    this.remember(item.guessed ? [item] : []);
    queue.finish(item.id);
    this.advance();
    showMessage(item.guessed ? LEFT_AS_GUESS : "Left without a new label.");
  }

  /** Gives up a label that could not be saved. */
  discard(item) {
    this.parts.drafts.remove(item.id);
    emit(this, "change");
  }

  /** Whether some label has been saved here, and has yet to be taken by the server. */
  get hasUnsent() {
    const { outbox, drafts } = this.parts;
    return outbox.entries.length > 0 || drafts.all().some((draft) => draft.refusal && !draft.closed);
  }

  /** Items from the server, each with the person's own label, are from now on reopened as they are here. */
  remember(items) {
    const { task, recent } = this.parts;
    for (const item of items) recent.update(item, item.label ? task.initialValue({ ...item, suggestion: item.label }) : null);
  }

  flag(comment) {
    this.parts.outbox.add("flag", this.current.item, { comment });
    this.parts.showMessage("Flagged. The item stays here to label or skip.");
  }

  undo() {
    this.#stepHistory((history) => history.undo(), "Nothing to undo here. Alt+↑ reopens the last item.");
  }

  redo() {
    this.#stepHistory((history) => history.redo(), "Nothing to redo.");
  }

  back() {
    const { current } = this;
    const record = this.parts.recent.neighbour(current?.reopened ? current.item.id : null, -1);
    if (record) this.#interruptWith(record.item);
    else this.parts.showMessage("There is no earlier item to reopen.");
  }

  /** Reopens an item from the server, however long ago it was finished. */
  revisit(item) {
    if (this.isShowing(item.id)) return;
    if (item.label && !this.parts.outbox.finishedIds.has(item.id)) this.remember([item]);
    this.#interruptWith(item);
  }

  #interruptWith(item) {
    if (this.current && !this.current.reopened) this.#interrupted = this.current.item;
    this.#open(item, true);
  }

  forward() {
    if (!this.current.reopened) return;
    const record = this.parts.recent.neighbour(this.current.item.id, 1);
    if (record) this.#open(record.item, true);
    else this.advance();
  }

  /** The item on screen, with the work on it so far. */
  get draft() {
    const { item, history, stopwatch, refusal, repair } = this.current;
    const known = { ...item, revision: this.parts.recent.revision(item) };
    return { item: known, value: history.value, seconds: stopwatch.tick(), refusal, repair, at: Date.now() };
  }

  /** Shows an item whose draft has been replaced by one for other tokens. */
  reopen(item) {
    this.#open(item, this.isShowing(item.id) && this.current.reopened);
  }

  #open(wanted, reopened = false) {
    const { task, drafts, recent } = this.parts;
    const draft = drafts.get(wanted.id);
    // A value fits only the tokens that it was made for.
    const item = !draft || draft.item.version === wanted.version ? wanted : draft.item;
    const last = recent.get(item.id);
    const saved = draft?.refusal || !same(last?.item.tokens, item.tokens) ? null : last.value;
    const { refusal, repair } = draft ?? {};
    const initial = repair?.value ?? saved ?? task.initialValue(item);
    const history = new History(initial);
    if (draft) history.push(draft.value);
    const stopwatch = new Stopwatch(draft?.seconds ?? 0);
    const current = { item, history, stopwatch, initial, saved, reopened, refusal, repair };
    current.editor = new task.Editor(this.#hostFor(current));
    this.current = current;
    emit(this, "open");
    emit(this, "change");
    if (reopened && saved !== null) this.#checkStillSaved(current);
  }

  /** A reopened item shows this browser's record, and the server may know better. */
  async #checkStillSaved(current) {
    const { drafts, outbox, recent, request, showMessage } = this.parts;
    const { item } = current;
    const known = recent.revision(item);
    if (!known || outbox.finishedIds.has(item.id) || drafts.get(item.id)) return;
    const own = await request("GET", `/items/${item.id}/annotation`).catch(({ status }) => (status === 404 ? { revision: 0 } : null));
    if (!own || current !== this.current || current.repair) return;
    if (own.revision < known) {
      recent.setRevision(item, own.revision);
      drafts.put(item.id, { ...this.draft, refusal: UNDONE_SINCE });
      this.reopen(item);
    } else if (own.overruled) {
      showMessage(OVERRULED);
    }
  }

  /** What an editor may use: see docs/development/extending.md. An answer to its own request that comes after the item has left is ignored. */
  #hostFor(current) {
    const { labels, settings, request, showMessage } = this.parts;
    const whileOpen = (action) => (argument) => current === this.current && action(argument);
    return {
      item: current.item,
      labels,
      settings,
      request,
      get value() {
        return current.history.value;
      },
      change: whileOpen((value) => current.history.push(value) && this.#storeDraft()),
      // Replaces the last change, so that one undo takes back both.
      amend: whileOpen((value) => {
        current.history.amend(value);
        this.#storeDraft();
      }),
      save: whileOpen(() => this.save()),
      showMessage: whileOpen(showMessage),
      redraw: whileOpen(() => current.editor.show()),
      handler: (action) => (...details) => {
        showMessage("");
        action(...details);
        this.redraw();
      },
    };
  }

  #storeDraft() {
    const { item, history, initial, refusal, repair } = this.current;
    const { drafts } = this.parts;
    if (!refusal && !repair && same(history.value, initial)) drafts.remove(item.id);
    else drafts.put(item.id, this.draft);
    emit(this, "change");
  }

  #stepHistory(step, otherwise) {
    const { history, editor } = this.current;
    const previous = history.value;
    if (!step(history)) return this.parts.showMessage(otherwise);
    this.#storeDraft();
    editor.show(previous);
  }

  #finish(kind, body, value) {
    const { task, drafts, outbox, recent, queue } = this.parts;
    const item = { ...this.current.item, guessed: false };
    // First, or another tab that moves on at the news of the outbox would take up this draft.
    drafts.remove(item.id);
    outbox.add(kind, item, body, value);
    recent.add(item, value);
    queue.finish(item.id);
    if (kind === "annotation" && item.chosen_by !== "evaluation" && !task.hidesSuggestion) queue.waitForFirstSuggestion?.();
    this.advance();
  }

  /** A refused label becomes a draft again. It waits its turn, so that no key lands on the wrong item. */
  #restoreRefused({ entry, problem, closed }) {
    const { task, drafts, recent, showMessage } = this.parts;
    if (entry.kind !== "annotation") return showMessage(`The ${entry.kind} was not saved. ${reasonOf(problem)}`);
    const work = drafts.get(entry.item.id) ?? entry;
    if (closed) return this.#close(work, reasonOf(problem));
    const { label, revision = entry.revision, items: repaired } = problem.body;
    const refusal = repaired ? REPAIRED : label ? LABELLED_ELSEWHERE : label === null ? UNDONE : problem.message;
    const parts = repaired ? transferDraft(task, work, repaired) : [{ item: { ...work.item, revision }, value: work.value }];
    parts.forEach((part, at) => {
      // Work that was begun on a sentence that was split off is the newer.
      if (at && drafts.get(part.item.id)) return;
      recent.setRevision(part.item, part.item.revision);
      drafts.put(part.item.id, { ...part, seconds: at ? 0 : entry.body.seconds, refusal, at });
    });
    const [{ item }] = parts;
    if (!this.current || this.current.item.id === item.id) return this.#open(item);
    showMessage("An earlier label was refused. That item comes back after this one.");
    emit(this, "change");
  }

  /** The draft is not shown again unless the item is leased again. It is listed among the notices. */
  #close({ item, value }, refusal) {
    const { drafts, recent, showMessage } = this.parts;
    drafts.put(item.id, { item, value, refusal, closed: true, at: Date.now() });
    recent.remove(item.id);
    if (this.isShowing(item.id)) this.advance();
    showMessage(`An earlier label was not saved. ${refusal}`);
    emit(this, "change");
  }

  #leased() {
    const { queue, recent } = this.parts;
    // The server leases nobody an item that has their label, so that label has been undone.
    for (const { id } of queue.items) if (recent.get(id)?.revision) recent.remove(id);
    if (!this.current) this.advance();
  }

  #finishedElsewhere(item) {
    const { queue, showMessage } = this.parts;
    queue.finish(item.id);
    if (this.isShowing(item.id)) {
      this.advance();
      showMessage("You finished that item in another tab.");
    }
  }

  /** Undoing every edit removes a plain draft. One with a refusal or a repair goes only when its item is left. */
  #draftChangedElsewhere(draft, old) {
    const { item } = draft ?? old;
    if (draft ? draft.closed : old.refusal || old.repair) {
      this.#finishedElsewhere(item);
    } else if (this.isShowing(item.id)) {
      const { history, editor, initial, refusal, repair } = this.current;
      const isEdit = this.current.item.version === item.version && refusal === draft?.refusal && repair?.id === draft?.repair?.id;
      if (draft && !isEdit) return this.reopen(item);
      const previous = history.value;
      if (history.push(draft ? draft.value : initial)) editor.show(previous);
    }
    emit(this, "change");
  }
}

const reasonOf = (problem) => (problem.status === 404 ? REMOVED : problem.message);
