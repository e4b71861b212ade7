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
    this.typing = new NameTyping(host, { noun: () => "tag", take: (tag) => this.#set(tag), advance: () => this.#step(1) });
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

  /** Sets a tag that was clicked, and moves on by `step`. */
  choose(tag, step) {
    this.typing.choose(tag);
    this.#step(step);
  }

  pointAt(position) {
    this.typing.leave();
    this.cursor = position;
  }

  handleKey(press) {
    return this.typing.handleKey(press) || this.#takeAlternative(press) || this.#beginTag(press) || this.#runCommand(press.name);
  }

  #set(tag) {
    this.#host.change(this.#host.value.with(this.cursor, tag));
  }

  #step(step) {
    this.cursor = clamp(this.cursor + step, 0, this.#host.value.length - 1);
  }

  #takeAlternative(press) {
    const [, alt, digit] = /^(Alt\+)?([123])$/.exec(press.name) ?? [];
    if (!digit || !this.alternatives.length) return false;
    if (!alt && (this.digitsBeginTags || this.typing.isBegunBy(press))) return false;
    const tag = this.alternatives[digit - 1];
    if (tag) this.typing.choose(tag);
    return true;
  }

  #beginTag(press) {
    if (!press.texts.length || (PAGE_KEYS.includes(press.name) && !this.typing.isBegunBy(press))) return false;
    this.#host.showMessage("");
    this.typing.type(press.texts);
    return true;
  }

  #runCommand(name) {
    if (name === "Space" || name === "Shift+Space") this.#step(1);
    else if (name === "Backspace") this.#step(-1);
    else if (name === "Delete") this.#set(null);
    else if (name === "Tab" || name === "Shift+Tab") this.cursor = this.#nextMarked(name === "Tab" ? 1 : -1);
    else {
      const target = this.#sentence.move(this.cursor, name);
      if (target === undefined) return false;
      this.cursor = target;
    }
    return true;
  }

  #nextMarked(step) {
    const stops = ascending([...this.#sentence.marked, ...this.untagged]);
    return nextStop(stops.length ? stops : [...this.#host.value.keys()], this.cursor, step);
  }
}
