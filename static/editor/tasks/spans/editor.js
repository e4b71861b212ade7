// The spans editor. Its value is the label itself: `{ start, end, type }` in order, never overlapping.

import { button, counted, element, kbd, setText } from "../../common/dom.js";
import { NameField } from "../../common/name-field.js";
import { TYPING_KEYS } from "../../common/name-typing.js";
import { paint, Palette } from "../../common/palette.js";
import { selectByPointer } from "../../common/pointing.js";
import { Sentence } from "../../common/sentence.js";
import { spanAt } from "./edits.js";
import { SpansState } from "./state.js";

export const keys = [
  [["←", "→", "↑", "↓"], "Move; with Shift, select tokens"],
  [["a–z"], "A type's key marks the selection, or changes the span's type"],
  [["/"], "Type a type's name; the best match shows at once"],
  ...TYPING_KEYS,
  [["Backspace"], "Delete the span"],
  [["[", "]"], "Move the span's start left or right"],
  [["{", "}"], "Move the span's end left or right"],
  [["Tab", "Shift+Tab"], "Next or previous span, doubtful token or unseen token"],
];

export { concatenate, transfer } from "./edits.js";
export const stylesheet = new URL("style.css", import.meta.url);
export const initialValue = (item) => item.suggestion ?? [];

export class Editor {
  #host;
  #sentence;
  #state;
  #field;
  #palette;
  #summary = element("span", { class: "summary", role: "status" });

  constructor(host) {
    const { handler } = (this.#host = host);
    const sentence = (this.#sentence = new Sentence(host.item));
    const state = (this.#state = new SpansState(host, sentence));
    this.#field = new NameField(host, state.typing, "Name of the type");
    this.#palette = new Palette(host.labels, handler((type) => state.typing.choose(type)), this.#drawChip);

    this.element = sentence.element;
    this.element.classList.add("spans");
    Object.assign(this.element, { tabIndex: 0, ariaMultiSelectable: true });
    selectByPointer(this.element, {
      targetAt: (x, y) => sentence.positionNear(x, y),
      select: handler((position, extending) => state.pointAt(position, extending)),
      tap: handler((position) => state.tap(position)),
    });
    const controls = [
      this.#summary,
      button("quiet small", handler(() => state.delete()), "Delete", kbd("⌫")),
      button("quiet small", handler(() => this.#field.open()), host.labels.open ? "New type" : "By name", kbd("/")),
      this.#field.input,
      this.#palette.caption,
      sentence.legend(),
    ];
    this.controls = element("div", {}, element("div", { class: "controls" }, ...controls), this.#palette.element);
  }

  focus() {
    (this.#state.typing.active ? this.#field.input : this.element).focus({ preventScroll: true });
  }

  show(previous) {
    if (previous) this.#state.replaced(previous);
    const { typing, cursor, selection } = this.#state;
    const { best } = typing;
    const spans = best === undefined ? this.#host.value : this.#state.marked(best);
    this.#sentence.cells.forEach((cell, position) => {
      const span = spanAt(spans, position);
      const [first, last] = [span?.start === position, span?.end === position + 1];
      const selected = selection.start <= position && position < selection.end;
      const spoken = span ? `${span.type} ${first ? "begins" : "goes on"}` : "";
      const classes = { inside: Boolean(span), first, last, typing: best !== undefined && span === spanAt(spans, cursor) };
      this.#sentence.describe(position, { beneath: first ? span.type : "", spoken, selected, classes });
      paint(cell, span && this.#host.labels.colourOf(span.type));
    });
    setText(this.#summary, this.#summarise());
    this.#field.input.hidden = !typing.active;
    this.#field.show();
    this.#palette.show({ candidates: typing.matches, highlighted: best }, spanAt(spans, cursor)?.type);
    this.#sentence.reveal(cursor, this.element);
    if (previous) this.focus();
  }

  handleKey(press) {
    return this.#state.handleKey(press);
  }

  labelToSave() {
    if (this.#state.typing.finish()) return this.#host.value;
  }

  #summarise() {
    const { length } = this.#host.value;
    if (this.#state.awaitsLastWord) return "Tap its last word, or a type";
    return length ? counted(length, "span") : "No entities: save if so";
  }

  #drawChip = (node, type) => {
    const key = this.#host.labels.keyOf(type);
    paint(node, this.#host.labels.colourOf(type));
    node.append(...(key ? [kbd(key)] : []), element("bdi", {}, type));
  };
}
