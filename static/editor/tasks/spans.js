// The spans editor. Its value is the label itself: `{ start, end, type }` in order, never overlapping.

import { button, counted, element, kbd } from "../dom.js";
import { same } from "../history.js";
import { LabelField } from "../label-field.js";
import { Palette } from "../palette.js";
import { nextStop, Sentence } from "../sentence.js";
import { SpanKeys } from "../span-keys.js";

export const keys = [
  [["←", "→", "↑", "↓"], "Move; with Shift, select tokens"],
  [["a–z"], "A type's key marks the selection, or changes the span's type"],
  [["1–9"], "The same, by the type's place in the list"],
  [["/"], "Type a type's name"],
  [["Backspace"], "Delete the span"],
  [["[", "]"], "Move the span's start left or right"],
  [["{", "}"], "Move the span's end left or right"],
  [["Tab", "Shift+Tab"], "Next or previous span, doubtful token or unseen token"],
];

export const start = (item) => item.suggestion ?? [];

export function carry(spans, { covering }) {
  const kept = [];
  for (const span of spans) {
    const { start, end } = covering(span);
    const free = Math.max(start, kept.at(-1)?.end ?? 0);
    if (free < end) kept.push({ start: free, end, type: span.type });
  }
  return kept;
}

export function join(first, second, length) {
  return [...first, ...second.map(({ start, end, type }) => ({ start: start + length, end: end + length, type }))];
}

const COLOURS = 8;
const EDGE_KEYS = { "[": ["start", -1], "]": ["start", 1], "{": ["end", -1], "}": ["end", 1] };
const spanKeys = new SpanKeys();

const overlap = (first, second) => first.start < second.end && second.start < first.end;

export class Editor {
  #host;
  #sentence;
  #field;
  #palette;
  #anchor;
  #cursor;
  #naming = false;
  #summary = element("span", { class: "summary", role: "status" });

  constructor(host) {
    this.#host = host;
    this.#sentence = new Sentence(host.item);
    this.#goTo(this.#sentence.marked[0] ?? 0);
    this.#field = new LabelField(host, "type", { commit: (type) => this.#mark(type), changed: () => this.#refresh() });
    Object.assign(this.#field.input, { placeholder: "Name of the type", ariaLabel: "Name of the type" });
    this.#palette = new Palette(host.labels, (type) => this.#click(() => this.#mark(type)), this.#drawChip);

    this.element = this.#sentence.element;
    this.element.classList.add("spans");
    Object.assign(this.element, { tabIndex: 0, ariaMultiSelectable: true });
    this.element.addEventListener("mousedown", (event) => this.#point(event, event.shiftKey));
    this.element.addEventListener("mouseover", (event) => this.#point(event, true));
    const byName = host.labels.open ? "New type" : "By name";
    const controls = [
      this.#summary,
      button("quiet small", () => this.#click(() => this.#delete()), "Delete", kbd("⌫")),
      button("quiet small", () => this.#click(() => (this.#naming = true)), byName, kbd("/")),
      this.#field.input,
      this.#sentence.legend(),
    ];
    this.dock = element("div", {}, element("div", { class: "controls" }, ...controls), this.#palette.element);
  }

  focus() {
    (this.#naming ? this.#field.input : this.element).focus({ preventScroll: true });
  }

  show(previous) {
    const { value: spans, labels } = this.#host;
    if (previous) this.#goToDifference(previous);
    spanKeys.assign(labels.names);
    const selection = this.#selection();
    this.#sentence.cells.forEach((cell, position) => {
      const span = this.#spanAt(position);
      const [first, last] = [span?.start === position, span?.end === position + 1];
      const selected = selection.start <= position && position < selection.end;
      const spoken = span ? `${first ? "start of" : "in"} ${span.type}` : "";
      const classes = { inside: Boolean(span), first, last };
      this.#sentence.describe(position, { beneath: first ? span.type : "", spoken, selected, classes });
      cell.dataset.colour = span ? this.#colourOf(span.type) : "";
    });
    this.#summary.textContent = spans.length ? counted(spans.length, "span") : "No entities: Enter saves that answer";
    this.#field.input.hidden = !this.#naming;
    this.#field.show();
    this.#palette.show(this.#field.speller, this.#spanAt(this.#cursor)?.type);
    this.#sentence.reveal(this.#cursor, this.element);
  }

  press(press) {
    const used = this.#naming ? this.#name(press) : this.#useText(press) || this.#act(press.name);
    if (used) this.show();
    return used;
  }

  finish() {
    this.#field.accept();
    return this.#host.value;
  }

  #selection() {
    return this.#sentence.covering(this.#anchor, this.#cursor);
  }

  #spanAt(position) {
    return this.#host.value.find(({ start, end }) => start <= position && position < end);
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

  /** Adds a span in place of any that it overlaps. */
  #put(span) {
    const others = this.#host.value.filter((other) => !overlap(span, other));
    this.#host.change([...others, span].sort((first, second) => first.start - second.start));
  }

  #mark(type) {
    const { start, end } = (this.#anchor === this.#cursor && this.#spanAt(this.#cursor)) || this.#selection();
    this.#put({ start, end, type });
    this.#goTo(this.#cursor);
    this.#naming = false;
    if (this.#field.speller.typed) this.#field.speller.clear();
  }

  #delete() {
    const selection = this.#selection();
    this.#host.change(this.#host.value.filter((span) => !overlap(span, selection)));
  }

  #moveEdge(edge, towardsRight) {
    const span = this.#spanAt(this.#cursor);
    if (!span) return this.#host.say("Move onto a span first.");
    const step = towardsRight * this.#sentence.rightwards(edge === "start" ? span.start : span.end - 1);
    const moved = { ...span, [edge]: span[edge] + step };
    if (moved.start < 0 || moved.end > this.#sentence.cells.length || moved.start >= moved.end) return;
    const others = this.#host.value.filter((other) => other !== span);
    if (others.some((other) => overlap(other, moved))) return this.#host.say("Another span is in the way.");
    this.#put(moved);
    this.#goTo(Math.min(Math.max(this.#cursor, moved.start), moved.end - 1));
  }

  #useText({ texts }) {
    const { speller } = this.#field;
    // The rest of a name that was typed after "/" must not act as the keys of other types.
    if (texts.some((text) => speller.swallow(text))) return true;
    speller.clear();
    for (const text of texts) {
      const type = spanKeys.typeOf(text) ?? (/^[1-9]$/.test(text) ? this.#host.labels.names[text - 1] : undefined);
      if (type) this.#mark(type);
      else if (text in EDGE_KEYS) this.#moveEdge(...EDGE_KEYS[text]);
      else if (text === "/") this.#naming = true;
      else continue;
      return true;
    }
    if (/\p{L}/u.test(texts[0] ?? "")) this.#host.say(`No type has the key “${texts[0]}”. Press / to type a name.`);
    return false;
  }

  #name(press) {
    const { name, texts } = press;
    if (this.#field.edit(press)) return true;
    if (["Enter", "Space", "Tab", "Escape"].includes(name)) {
      this.#field.accept();
      this.#naming = false;
      return true;
    }
    if (texts.length && !this.#field.type(texts)) this.#field.complain(texts[0]);
    return texts.length > 0;
  }

  #act(name) {
    if (name === "Backspace" || name === "Delete") {
      this.#delete();
    } else if (name === "Escape" && this.#anchor !== this.#cursor) {
      this.#goTo(this.#cursor);
    } else if (name === "Tab" || name === "Shift+Tab") {
      const stops = [...this.#sentence.marked, ...this.#host.value.map((span) => span.start)];
      stops.sort((first, second) => first - second);
      this.#goTo(nextStop(stops, this.#cursor, name === "Tab" ? 1 : -1) ?? this.#cursor);
    } else {
      const target = this.#sentence.move(this.#cursor, name.replace("Shift+", ""));
      if (target === undefined) return name === "Space";
      if (name.startsWith("Shift+")) this.#cursor = target;
      else this.#goTo(target);
    }
    return true;
  }

  #point({ target, buttons }, extend) {
    const position = this.#sentence.positionOf(target);
    if (buttons !== 1 || position === undefined) return;
    if (extend) this.#cursor = position;
    else this.#goTo(position);
    this.#refresh();
  }

  #click(action) {
    action();
    this.#refresh();
  }

  #refresh() {
    this.show();
    this.focus();
  }

  #drawChip = (node, type) => {
    const key = spanKeys.keyOf(type);
    node.dataset.colour = this.#colourOf(type);
    node.append(...(key ? [kbd(key)] : []), element("bdi", {}, type));
  };
}
