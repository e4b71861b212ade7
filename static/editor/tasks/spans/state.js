// The spans editor's selection, and what each key and tap does. No DOM.

import { NameTyping } from "../../common/name-typing.js";
import { ascending, clamp, nextStop, same } from "../../common/values.js";
import { resized, spanAt, without, withSpan } from "./edits.js";

const EDGE_KEYS = { "[": ["start", -1], "]": ["start", 1], "{": ["end", -1], "}": ["end", 1] };

export class SpansState {
  #host;
  #sentence;
  #anchor;
  /** Whether a tap has chosen the first word of a span, so that the next tap chooses its last. */
  awaitsLastWord = false;

  /** Of `sentence` (see common/sentence.js), only `marked`, `move`, `covering` and `rightwards` are used. */
  constructor(host, sentence) {
    this.#host = host;
    this.#sentence = sentence;
    this.#goTo(sentence.marked[0] ?? 0);
    this.typing = new NameTyping(host, { noun: () => "type", take: (type) => this.#mark(type), joinsWords: true });
  }

  get selection() {
    return this.#sentence.covering(this.#anchor, this.cursor);
  }

  /** The spans as they would be if the selection were given this type. */
  marked(type) {
    const spans = this.#host.value;
    const { start, end } = (this.#anchor === this.cursor && spanAt(spans, this.cursor)) || this.selection;
    return withSpan(spans, { start, end, type });
  }

  /** After an undo, or an edit in another tab. */
  replaced(previous) {
    const missingFrom = (spans) => (span) => !spans.some((other) => same(span, other));
    const changed = this.#host.value.find(missingFrom(previous)) ?? previous.find(missingFrom(this.#host.value));
    this.typing.clear();
    if (changed) this.#goTo(changed.start);
  }

  pointAt(position, extending) {
    this.typing.leave();
    this.#goTo(position, extending);
  }

  tap(position) {
    const extending = this.awaitsLastWord && !this.typing.active;
    this.pointAt(position, extending);
    this.awaitsLastWord = !extending && !spanAt(this.#host.value, position);
  }

  delete() {
    this.typing.clear();
    this.#host.change(without(this.#host.value, this.selection));
  }

  handleKey(press) {
    return this.typing.handleKey(press) || this.#handleCharacter(press) || this.#runCommand(press.name);
  }

  #goTo(position, extending = false) {
    this.cursor = position;
    if (!extending) this.#anchor = position;
    this.awaitsLastWord = false;
  }

  #mark(type) {
    this.#host.change(this.marked(type));
    this.#goTo(this.cursor);
  }

  #moveEdge(edge, towardsRight) {
    const spans = this.#host.value;
    const span = spanAt(spans, this.cursor);
    if (!span) return this.#host.showMessage("Move onto a span first.");
    const step = towardsRight * this.#sentence.rightwards(edge === "start" ? span.start : span.end - 1);
    const moved = resized(span, edge, step, this.#host.item.tokens.length);
    if (!moved) return;
    const result = withSpan(spans, moved);
    if (result.length < spans.length) return this.#host.showMessage("Another span is in the way.");
    this.#host.change(result);
    this.#goTo(clamp(this.cursor, moved.start, moved.end - 1));
  }

  #handleCharacter({ texts }) {
    if (texts.length) this.#host.showMessage("");
    for (const text of texts) {
      const type = this.#host.labels.withKey(text);
      if (type) this.#mark(type);
      else if (text in EDGE_KEYS) this.#moveEdge(...EDGE_KEYS[text]);
      else if (text === "/") this.typing.begin();
      else continue;
      return true;
    }
    if (/[\p{L}\p{N}]/u.test(texts[0] ?? "")) this.#host.showMessage(`No type has the key “${texts[0]}”. Press / to type a name.`);
    return false;
  }

  #runCommand(name) {
    if (name === "Backspace" || name === "Delete") {
      this.delete();
    } else if (name === "Escape" && this.#anchor !== this.cursor) {
      this.#goTo(this.cursor);
    } else if (name === "Tab" || name === "Shift+Tab") {
      const stops = ascending([...this.#sentence.marked, ...this.#host.value.map((span) => span.start)]);
      this.#goTo(nextStop(stops, this.cursor, name === "Tab" ? 1 : -1) ?? this.cursor);
    } else {
      const target = this.#sentence.move(this.cursor, name.replace("Shift+", ""));
      if (target === undefined) return name === "Space";
      this.#goTo(target, name.startsWith("Shift+"));
    }
    return true;
  }
}
