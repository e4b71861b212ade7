// The spans editor. Its value is the label itself: `{ start, end, type }` in order, never overlapping.

import { button, counted, element, kbd } from "../../common/dom.js";
import { NameField } from "../../common/name-field.js";
import { NameTyping } from "../../common/name-typing.js";
import { Palette } from "../../common/palette.js";
import { Sentence } from "../../common/sentence.js";
import { ascending, clamp, nextStop, same } from "../../common/values.js";
import { resized, spanAt, without, withSpan } from "./edits.js";
import { TypeKeys } from "./type-keys.js";

export const keys = [
  [["←", "→", "↑", "↓"], "Move; with Shift, select tokens"],
  [["a–z"], "A type's key marks the selection, or changes the span's type"],
  [["1–9"], "The same, by the type's position in the list"],
  [["/"], "Type a type's name"],
  [["Backspace"], "Delete the span"],
  [["[", "]"], "Move the span's start left or right"],
  [["{", "}"], "Move the span's end left or right"],
  [["Tab", "Shift+Tab"], "Next or previous span, doubtful token or unseen token"],
];

export { concatenate, transfer } from "./edits.js";
export const stylesheet = new URL("style.css", import.meta.url);
export const initialValue = (item) => item.suggestion ?? [];

const COLOURS = 8;
const EDGE_KEYS = { "[": ["start", -1], "]": ["start", 1], "{": ["end", -1], "}": ["end", 1] };
const typeKeys = new TypeKeys();

export class Editor {
  #host;
  #sentence;
  #typing;
  #field;
  #palette;
  #anchor;
  #cursor;
  #summary = element("span", { class: "summary", role: "status" });

  constructor(host) {
    this.#host = host;
    this.#sentence = new Sentence(host.item);
    this.#goTo(this.#sentence.marked[0] ?? 0);
    this.#typing = new NameTyping(host, { noun: () => "type", take: (type) => this.#mark(type), spacesInNewNames: true });
    this.#field = new NameField(host, this.#typing, "Name of the type");
    this.#palette = new Palette(host.labels, host.handler((type) => this.#typing.choose(type)), this.#drawChip);

    this.element = this.#sentence.element;
    this.element.classList.add("spans");
    Object.assign(this.element, { tabIndex: 0, ariaMultiSelectable: true });
    this.element.addEventListener("mousedown", (event) => this.#selectByMouse(event, event.shiftKey));
    this.element.addEventListener("mouseover", (event) => this.#selectByMouse(event, true));
    const byName = host.labels.open ? "New type" : "By name";
    const controls = [
      this.#summary,
      button("quiet small", host.handler(() => this.#delete()), "Delete", kbd("⌫")),
      button("quiet small", host.handler(() => this.#typing.begin()), byName, kbd("/")),
      this.#field.input,
      this.#sentence.legend(),
    ];
    this.controls = element("div", {}, element("div", { class: "controls" }, ...controls), this.#palette.element);
  }

  focus() {
    (this.#typing.active ? this.#field.input : this.element).focus({ preventScroll: true });
  }

  show(previous) {
    const { value: spans, labels } = this.#host;
    if (previous) this.#goToDifference(previous);
    typeKeys.assign(labels.names);
    const selection = this.#selection();
    this.#sentence.cells.forEach((cell, position) => {
      const span = spanAt(this.#host.value, position);
      const [first, last] = [span?.start === position, span?.end === position + 1];
      const selected = selection.start <= position && position < selection.end;
      const spoken = span ? `${span.type} ${first ? "begins" : "goes on"}` : "";
      const classes = { inside: Boolean(span), first, last };
      this.#sentence.describe(position, { beneath: first ? span.type : "", spoken, selected, classes });
      cell.dataset.colour = span ? this.#colourOf(span.type) : "";
    });
    this.#summary.textContent = spans.length ? counted(spans.length, "span") : "No entities: Enter saves that answer";
    this.#field.input.hidden = !this.#typing.active;
    this.#field.show();
    this.#palette.show({ candidates: this.#typing.matches, highlighted: this.#typing.best }, spanAt(this.#host.value, this.#cursor)?.type);
    this.#sentence.reveal(this.#cursor, this.element);
  }

  handleKey(press) {
    return this.#typing.handleKey(press) || this.#handleCharacter(press) || this.#runCommand(press.name);
  }

  labelToSave() {
    if (this.#typing.finish()) return this.#host.value;
  }

  #selection() {
    return this.#sentence.covering(this.#anchor, this.#cursor);
  }

  #colourOf(type) {
    return Math.max(0, this.#host.labels.names.indexOf(type)) % COLOURS;
  }

  #goTo(position) {
    this.#anchor = this.#cursor = position;
  }

  #goToDifference(previous) {
    const missingFrom = (spans) => (span) => !spans.some((other) => same(span, other));
    const changed = this.#host.value.find(missingFrom(previous)) ?? previous.find(missingFrom(this.#host.value));
    if (changed) this.#goTo(changed.start);
  }

  #mark(type) {
    const { start, end } = (this.#anchor === this.#cursor && spanAt(this.#host.value, this.#cursor)) || this.#selection();
    this.#host.change(withSpan(this.#host.value, { start, end, type }));
    this.#goTo(this.#cursor);
  }

  #delete() {
    this.#host.change(without(this.#host.value, this.#selection()));
  }

  #moveEdge(edge, towardsRight) {
    const spans = this.#host.value;
    const span = spanAt(spans, this.#cursor);
    if (!span) return this.#host.showMessage("Move onto a span first.");
    const step = towardsRight * this.#sentence.rightwards(edge === "start" ? span.start : span.end - 1);
    const moved = resized(span, edge, step, this.#sentence.cells.length);
    if (!moved) return;
    const result = withSpan(spans, moved);
    if (result.length < spans.length) return this.#host.showMessage("Another span is in the way.");
    this.#host.change(result);
    this.#goTo(clamp(this.#cursor, moved.start, moved.end - 1));
  }

  #handleCharacter({ texts }) {
    for (const text of texts) {
      const type = typeKeys.typeOf(text) ?? (/^[1-9]$/.test(text) ? this.#host.labels.names[text - 1] : undefined);
      if (type) this.#mark(type);
      else if (text in EDGE_KEYS) this.#moveEdge(...EDGE_KEYS[text]);
      else if (text === "/") this.#typing.begin();
      else continue;
      return true;
    }
    if (/\p{L}/u.test(texts[0] ?? "")) this.#host.showMessage(`No type has the key “${texts[0]}”. Press / to type a name.`);
    return false;
  }

  #runCommand(name) {
    if (name === "Backspace" || name === "Delete") {
      this.#delete();
    } else if (name === "Escape" && this.#anchor !== this.#cursor) {
      this.#goTo(this.#cursor);
    } else if (name === "Tab" || name === "Shift+Tab") {
      const stops = ascending([...this.#sentence.marked, ...this.#host.value.map((span) => span.start)]);
      this.#goTo(nextStop(stops, this.#cursor, name === "Tab" ? 1 : -1) ?? this.#cursor);
    } else {
      const target = this.#sentence.move(this.#cursor, name.replace("Shift+", ""));
      if (target === undefined) return name === "Space";
      if (name.startsWith("Shift+")) this.#cursor = target;
      else this.#goTo(target);
    }
    return true;
  }

  #selectByMouse({ target, buttons }, extend) {
    const position = this.#sentence.positionOf(target);
    if (buttons !== 1 || position === undefined) return;
    this.#host.handler(() => (extend ? (this.#cursor = position) : this.#goTo(position)))();
  }

  #drawChip = (node, type) => {
    const key = typeKeys.keyOf(type);
    node.dataset.colour = this.#colourOf(type);
    node.append(...(key ? [kbd(key)] : []), element("bdi", {}, type));
  };
}
