// The tags editor's cursor, and what each key does. No DOM.

import { NameTyping } from "../../common/name-typing.js";
import { ascending, clamp, nextStop } from "../../common/values.js";

const PAGE_KEYS = [">", "!", "?"];

export class TagsState {
  #host;
  #sentence;

  /** Of `sentence` (see common/sentence.js), only `marked` and `move` are used. */
  constructor(host, sentence) {
    this.#host = host;
    this.#sentence = sentence;
    this.cursor = this.untagged[0] ?? sentence.marked[0] ?? 0;
    this.typing = new NameTyping(host, "tag", (tag) => this.#set(tag, 1));
    this.matcher = this.typing.matcher;
  }

  get untagged() {
    return this.#host.value.flatMap((tag, position) => (tag === null ? [position] : []));
  }

  get alternatives() {
    return this.#host.item.hints?.alternatives?.[this.cursor] ?? [];
  }

  get digitsBeginTags() {
    return this.#host.labels.names.some((name) => /^[123]/.test(name));
  }

  /** Sets a tag that was not typed, or null, and moves on by `step`. */
  choose(tag, step) {
    this.matcher.clear();
    this.#set(tag, step);
  }

  /** Moving away keeps a tag that was typed in full, and drops anything less. */
  moveTo(destination) {
    const from = this.cursor;
    if (this.matcher.exactName) this.typing.accept();
    this.matcher.clear();
    this.cursor = destination(from);
  }

  handleKey(press) {
    return this.typing.handleKey(press) || this.#takeAlternative(press) || this.#type(press) || this.#runCommand(press.name);
  }

  #set(tag, step) {
    this.#host.change(this.#host.value.with(this.cursor, tag));
    this.#step(step);
  }

  #step(step) {
    this.cursor = clamp(this.cursor + step, 0, this.#host.value.length - 1);
  }

  #takeAlternative({ name, texts }) {
    const [, alt, digit] = /^(Alt\+)?([123])$/.exec(name) ?? [];
    if (!digit || !this.alternatives.length) return false;
    const beginsTag = this.digitsBeginTags || texts.some((text) => this.#host.labels.startingWith(text).length);
    if (!alt && (this.matcher.typed || this.matcher.continuesLastName(digit) || beginsTag)) return false;
    this.matcher.clear();
    const tag = this.alternatives[digit - 1];
    if (tag) this.#set(tag, 0);
    return true;
  }

  #type({ name, texts }) {
    if (!texts.length) return false;
    const isPageKey = PAGE_KEYS.includes(name);
    const { labels } = this.#host;
    // An open label set would take any character, and leave the page no key.
    const couldBeTag = this.matcher.typed || /\p{L}/u.test(texts[0]) || labels.startingWith(name).length;
    if (isPageKey && labels.open && !couldBeTag) return false;
    if (this.typing.type(texts)) return true;
    if (!isPageKey) this.typing.reportNoMatch(texts[0]);
    return !isPageKey;
  }

  #runCommand(name) {
    const { matcher, typing } = this;
    if (name === "Enter") return !matcher.exactName && matcher.highlighted !== undefined && typing.accept();
    if (name === "Space") {
      const endsName = matcher.justCommitted;
      if (!typing.accept() && !endsName) this.#step(1);
    } else if (name === "Tab" || name === "Shift+Tab") {
      this.moveTo((from) => this.#nextMarked(from, name === "Tab" ? 1 : -1));
    } else if (name === "Backspace") {
      this.moveTo((from) => Math.max(from - 1, 0));
    } else if (name === "Delete") {
      this.choose(null, 0);
    } else {
      const target = this.#sentence.move(this.cursor, name);
      if (target === undefined) return false;
      this.moveTo(() => target);
    }
    return true;
  }

  #nextMarked(from, step) {
    const stops = ascending([...this.#sentence.marked, ...this.untagged]);
    return nextStop(stops.length ? stops : [...this.#host.value.keys()], from, step);
  }
}
