// The tags editor. Its value is a tag, or null, for each token.

import { button, counted, element, kbd } from "../dom.js";
import { LabelField } from "../label-field.js";
import { Palette } from "../palette.js";
import { nextStop, Sentence } from "../sentence.js";

export const keys = [
  [["a–z"], "Type a tag; it is set as soon as no other begins that way"],
  [["Space"], "Take the highlighted tag (NN, not NNS), or go to the next token"],
  [["1", "2", "3"], "Take one of the model's alternatives (with Alt if tags begin with digits)"],
  [["Tab", "Shift+Tab"], "Next or previous token that is doubtful, unseen or without a tag"],
  [["←", "→", "↑", "↓"], "Move; while typing, ↑ and ↓ choose among the tags"],
  [["Backspace"], "Step back one token"],
  [["Delete"], "Clear the tag"],
];

export const start = (item) => item.suggestion ?? item.tokens.map(() => null);

export const carry = (tags, { origins }) => origins.map((origin) => tags[origin] ?? null);
export const join = (first, second) => [...first, ...second];

const SHELL_CHARACTERS = [">", "!", "?"];

export class Editor {
  #host;
  #sentence;
  #field;
  #palette;
  #cursor;
  #alternatives = element("span", { class: "alternatives" });
  #remaining = element("span", { class: "muted" });

  constructor(host) {
    this.#host = host;
    this.#sentence = new Sentence(host.item);
    this.#cursor = this.#untagged()[0] ?? this.#sentence.marked[0] ?? 0;
    this.#field = new LabelField(host, "tag", { commit: (tag) => this.#setAndGoOn(tag), changed: () => this.show() });
    this.#palette = new Palette(host.labels, (tag) => this.#click(() => this.#setAndGoOn(tag)), this.#drawChip);
    const { input } = this.#field;
    Object.assign(input, { role: "combobox", ariaExpanded: true });
    input.setAttribute("aria-controls", this.#sentence.element.id);

    this.element = this.#sentence.element;
    this.element.classList.add("tags");
    this.element.addEventListener("click", ({ target }) => this.#clickToken(this.#sentence.positionOf(target)));
    const controls = [input, this.#alternatives, this.#remaining, this.#sentence.legend()];
    this.dock = element("div", {}, element("div", { class: "controls" }, ...controls), this.#palette.element);
  }

  focus() {
    this.#field.input.focus({ preventScroll: true });
  }

  show(previous) {
    const { value: tags, item } = this.#host;
    const { speller } = this.#field;
    if (previous) {
      speller.clear();
      this.#cursor = Math.max(0, tags.findIndex((tag, position) => tag !== previous[position]));
    }
    tags.forEach((tag, position) => {
      const selected = position === this.#cursor;
      const typing = selected && speller.typed !== "";
      const edited = tag !== null && Boolean(item.suggestion) && tag !== item.suggestion[position];
      const beneath = typing ? `${speller.typed}…` : (tag ?? "–");
      const classes = { typing, edited, untagged: tag === null };
      this.#sentence.describe(position, { beneath, spoken: tag ?? "no tag", selected, classes });
    });
    const left = this.#untagged().length;
    this.#remaining.textContent = left ? `${counted(left, "token")} to tag` : "";
    this.#alternatives.replaceChildren(...this.#offered().map((tag, place) => this.#drawAlternative(tag, place)));
    this.#field.show();
    this.#palette.show(speller, tags[this.#cursor]);
    this.#sentence.reveal(this.#cursor, this.#field.input);
  }

  press(press) {
    const used = this.#field.edit(press) || this.#takeAlternative(press) || this.#type(press) || this.#act(press.name);
    if (used) this.show();
    return used;
  }

  finish() {
    this.#field.accept();
    const untagged = this.#untagged();
    if (!untagged.length) return this.#host.value;
    this.#cursor = untagged[0];
    this.show();
    this.#host.say(`Not saved: ${counted(untagged.length, "token")} still without a tag.`);
    return undefined;
  }

  #untagged() {
    return this.#host.value.flatMap((tag, position) => (tag === null ? [position] : []));
  }

  #offered() {
    return this.#host.item.hints?.alternatives?.[this.#cursor] ?? [];
  }

  #digitsBeginTags() {
    return this.#host.labels.names.some((name) => /^[123]/.test(name));
  }

  #set(tag) {
    this.#host.change(this.#host.value.with(this.#cursor, tag));
  }

  #setAndGoOn(tag) {
    this.#set(tag);
    this.#step(1);
  }

  #step(step) {
    this.#cursor = Math.min(Math.max(this.#cursor + step, 0), this.#host.value.length - 1);
  }

  #takeAlternative({ name, texts }) {
    const { speller } = this.#field;
    const [, alt, digit] = /^(Alt\+)?([123])$/.exec(name) ?? [];
    if (!digit || !this.#offered().length) return false;
    const beginsTag = this.#digitsBeginTags() || texts.some((text) => this.#host.labels.startingWith(text).length);
    if (!alt && (speller.typed || speller.continuesLastName(digit) || beginsTag)) return false;
    speller.clear();
    const tag = this.#offered()[digit - 1];
    if (tag) this.#set(tag);
    return true;
  }

  #type({ name, texts }) {
    if (!texts.length) return false;
    const forShell = SHELL_CHARACTERS.includes(name);
    const { labels } = this.#host;
    // An open label set would take any character, and leave the shell none.
    const couldBeTag = this.#field.speller.typed || /\p{L}/u.test(texts[0]) || labels.startingWith(name).length;
    if (forShell && labels.open && !couldBeTag) return false;
    if (this.#field.type(texts)) return true;
    if (!forShell) this.#field.complain(texts[0]);
    return !forShell;
  }

  #act(name) {
    const { speller } = this.#field;
    if (name === "Enter") return !speller.spelt && speller.choice !== undefined && this.#field.accept();
    if (name === "Space") {
      const endsName = speller.justCommitted;
      if (!this.#field.accept() && !endsName) this.#step(1);
    } else if (name === "Tab" || name === "Shift+Tab") {
      this.#leaveFor((from) => this.#nextMarked(from, name === "Tab" ? 1 : -1));
    } else if (name === "Backspace") {
      speller.clear();
      this.#step(-1);
    } else if (name === "Delete") {
      speller.clear();
      this.#set(null);
    } else {
      const target = this.#sentence.move(this.#cursor, name);
      if (target === undefined) return false;
      this.#leaveFor(() => target);
    }
    return true;
  }

  #nextMarked(from, step) {
    const stops = [...this.#sentence.marked, ...this.#untagged()].sort((first, second) => first - second);
    return nextStop(stops.length ? stops : [...this.#host.value.keys()], from, step);
  }

  /** Moving away keeps a tag that was typed in full, and drops anything less. */
  #leaveFor(destination) {
    const from = this.#cursor;
    if (this.#field.speller.spelt) this.#field.accept();
    this.#field.speller.clear();
    this.#cursor = destination(from);
  }

  #clickToken(position) {
    if (position !== undefined) this.#click(() => this.#leaveFor(() => position));
  }

  #click(action) {
    action();
    this.#field.speller.clear();
    this.show();
    this.focus();
  }

  #drawAlternative(tag, place) {
    const key = kbd(`${this.#digitsBeginTags() ? "Alt+" : ""}${place + 1}`);
    const node = button("chip", () => this.#click(() => this.#set(tag)), key, element("bdi", {}, tag));
    node.ariaPressed = tag === this.#host.value[this.#cursor];
    return node;
  }

  /** Underlines as much of the tag as has to be typed. */
  #drawChip = (node, tag) => {
    const needed = this.#host.labels.open ? tag : this.#host.labels.shortestPrefix(tag);
    node.append(element("bdi", {}, element("u", {}, needed), tag.slice(needed.length)));
  };
}
