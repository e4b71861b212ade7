// The tags editor. Its value is a tag, or null, for each token.

import { button, counted, element, kbd, labelInput } from "../../common/dom.js";
import { Palette } from "../../common/palette.js";
import { Sentence } from "../../common/sentence.js";
import { TagsState } from "./state.js";

export const keys = [
  [["a–z"], "Type a tag; it is set as soon as no other begins that way"],
  [["Space"], "Take the highlighted tag (NN, not NNS), or go to the next token"],
  [["1", "2", "3"], "Take one of the model's alternatives (with Alt if tags begin with digits)"],
  [["Tab", "Shift+Tab"], "Next or previous token that is doubtful, unseen or without a tag"],
  [["←", "→", "↑", "↓"], "Move; while typing, ↑ and ↓ choose among the tags"],
  [["Backspace"], "Step back one token"],
  [["Delete"], "Clear the tag"],
];

export const stylesheet = new URL("style.css", import.meta.url);
export const initialValue = (item) => item.suggestion ?? item.tokens.map(() => null);
export const transfer = (tags, { origins }) => origins.map((origin) => tags[origin] ?? null);
export const concatenate = (first, second) => [...first, ...second];

export class Editor {
  #host;
  #sentence;
  #state;
  #input;
  #palette;
  #alternatives = element("span", { class: "alternatives" });
  #remaining = element("span", { class: "muted" });

  constructor(host) {
    this.#host = host;
    this.#sentence = new Sentence(host.item);
    const state = (this.#state = new TagsState(host, this.#sentence));
    const retype = host.handler((text) => state.typing.retype(text));
    this.#input = labelInput("Type a tag", retype, { role: "combobox", "aria-expanded": true, "aria-controls": "sentence" });
    this.#palette = new Palette(host.labels, host.handler((tag) => state.choose(tag, 1)), this.#drawChip);
    this.element = this.#sentence.element;
    this.element.classList.add("tags");
    this.#sentence.cells.forEach((cell, position) => (cell.onclick = host.handler(() => state.moveTo(() => position))));
    const controls = [this.#input, this.#alternatives, this.#remaining, this.#sentence.legend()];
    this.controls = element("div", {}, element("div", { class: "controls" }, ...controls), this.#palette.element);
  }

  focus() {
    this.#input.focus({ preventScroll: true });
  }

  show(previous) {
    const { value: tags, item } = this.#host;
    if (previous) {
      this.#state.matcher.clear();
      this.#state.cursor = Math.max(0, tags.findIndex((tag, position) => tag !== previous[position]));
    }
    const { matcher, cursor, untagged, alternatives } = this.#state;
    tags.forEach((tag, position) => {
      const selected = position === cursor;
      const typing = selected && matcher.typed !== "";
      const edited = tag !== null && Boolean(item.suggestion) && tag !== item.suggestion[position];
      const beneath = typing ? `${matcher.typed}…` : (tag ?? "–");
      const classes = { typing, edited, untagged: tag === null };
      this.#sentence.describe(position, { beneath, spoken: tag ?? "no tag", selected, classes });
    });
    this.#remaining.textContent = untagged.length ? `${counted(untagged.length, "token")} to tag` : "";
    this.#alternatives.replaceChildren(...alternatives.map((tag, index) => this.#drawAlternative(tag, index)));
    if (this.#input.value !== matcher.typed) this.#input.value = matcher.typed;
    this.#palette.show(matcher, tags[cursor]);
    this.#sentence.reveal(cursor, this.#input);
  }

  handleKey(press) {
    return this.#state.handleKey(press);
  }

  labelToSave() {
    this.#state.typing.accept();
    const { untagged } = this.#state;
    if (!untagged.length) return this.#host.value;
    this.#state.cursor = untagged[0];
    this.#host.showMessage(`Not saved: ${counted(untagged.length, "token")} still without a tag.`);
  }

  #drawAlternative(tag, index) {
    const key = kbd(`${this.#state.digitsBeginTags ? "Alt+" : ""}${index + 1}`);
    const node = button("chip", this.#host.handler(() => this.#state.choose(tag, 0)), key, element("bdi", {}, tag));
    node.ariaPressed = tag === this.#host.value[this.#state.cursor];
    return node;
  }

  /** Underlines as much of the tag as has to be typed. */
  #drawChip = (node, tag) => {
    const needed = this.#host.labels.open ? tag : this.#host.labels.shortestPrefix(tag);
    node.append(element("bdi", {}, element("u", {}, needed), tag.slice(needed.length)));
  };
}
