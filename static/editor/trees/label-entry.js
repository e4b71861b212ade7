// The field in which a category or a tag is typed, and the names as buttons. Nothing commits by itself,
// since function tags may follow.

import { element, labelInput } from "../common/dom.js";
import { Palette } from "../common/palette.js";
import { candidates, isTag, labelFor, withoutSlash } from "./names.js";

export class LabelEntry {
  /** What the label is for: "relabel" after F2, "wrap" after an opening bracket, and otherwise "type". */
  mode = "type";
  #prompts;
  #labels;
  #kinds;
  #picked = 0;

  /** `kinds()` lists what may be typed now (see names.js), and `choose(name)` takes a click on a name. */
  constructor(labels, { prompt, kinds, choose, changed }) {
    this.#prompts = { relabel: "New label", wrap: "New phrase", type: prompt };
    this.#labels = labels;
    this.#kinds = kinds;
    this.palette = new Palette(labels, choose, (chip, name) => {
      chip.classList.add(isTag(name) ? "tag" : "category");
      chip.append(element("bdi", {}, withoutSlash(name)));
    });
    const retyped = () => {
      this.#picked = 0;
      changed();
    };
    this.input = labelInput("Label", retyped, { role: "combobox", "aria-controls": "tree", "aria-expanded": true });
  }

  get text() {
    return this.input.value.trim();
  }

  get active() {
    return this.input.value !== "" || this.mode !== "type";
  }

  /** The name that a space would commit. */
  get highlighted() {
    if (!this.text || /[\s()]/.test(this.text)) return undefined;
    const names = this.#candidates(this.text);
    return names.at(this.#picked % names.length);
  }

  /** The label as it would be committed, or the bare text if it means none. */
  get preview() {
    return this.highlighted ? labelFor(this.highlighted, this.text) : this.text;
  }

  begin(mode, text = "") {
    this.mode = mode;
    this.#picked = 0;
    this.input.value = text;
    this.input.setSelectionRange(0, text.length);
  }

  clear() {
    this.begin("type");
  }

  pick(step) {
    this.#picked += step;
  }

  /** Types the first of a press's texts that leads to a name, and returns whether one did. */
  type(texts) {
    const { value, selectionStart, selectionEnd } = this.input;
    for (const text of texts) {
      // A dash after F2 adds a function tag, where a letter replaces the label.
      const appends = text === "-" && value !== "" && selectionEnd - selectionStart === value.length;
      const from = appends && this.#kinds()[0] === "category" ? selectionEnd : selectionStart;
      if (!this.#candidates(value.slice(0, from) + text + value.slice(selectionEnd)).length) continue;
      this.input.setRangeText(text, from, selectionEnd, "end");
      this.#picked = 0;
      return true;
    }
    return false;
  }

  erase() {
    const { value, selectionStart, selectionEnd } = this.input;
    const before = [...value.slice(0, selectionStart)].at(-1) ?? "";
    this.input.setRangeText("", selectionStart - (selectionStart < selectionEnd ? 0 : before.length), selectionEnd, "end");
    this.#picked = 0;
    if (!value) this.clear();
  }

  show(currentName) {
    this.input.placeholder = this.#prompts[this.mode];
    this.palette.show({ candidates: this.#candidates(this.text), highlighted: this.highlighted }, currentName);
  }

  #candidates(text) {
    return candidates(this.#labels, this.#kinds(), text);
  }
}
