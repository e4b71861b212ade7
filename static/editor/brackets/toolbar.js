// The editor's commands as buttons, with the other parses and what is forbidden.

import { button, element, kbd } from "../dom.js";
import { PARSES } from "./parses.js";
import { partial } from "./tree.js";

const EDITS = [
  ["F2", "Relabel"],
  ["Backspace", "Remove", "⌫"],
  [",", "Higher"],
  [".", "Lower"],
];
const COMMANDS = partial
  ? [["=", "Bracket", "Space"], ["]", "Next proposal"], ...EDITS, [":", "Text"]]
  : [...EDITS, ["=", "Require"], ["-", "Forbid"], ["0", "Release"], [":", "Text"]];
const HOW = "Select words with Shift and an arrow, or by dragging, and press Space. Bracket what you are sure of.";
const MARKS = ["doubtful", "required", "changed"];

function percentage(probability) {
  return probability < 0.005 ? "<1%" : `${Math.round(100 * probability)}%`;
}

export class Toolbar {
  #parses;
  #forbidden = element("span", { class: "forbidden" });
  #status = element("span", { class: "parser-status", role: "status" });
  #tokens;
  #allow;

  /** `run(name)` does what the key of that name does, and `allow(constituent)` lifts a prohibition. */
  constructor(input, tokens, { run, allow }) {
    this.#tokens = tokens;
    this.#allow = allow;
    const commands = COMMANDS.map(([name, words, key]) => button("quiet small", () => run(name), words, kbd(key ?? name)));
    this.#parses = Array.from({ length: PARSES }, (_, place) => {
      const chip = button("chip", () => run(`${place + 1}`), kbd(`${place + 1}`), element("span"));
      chip.title = `Parse ${place + 1}`;
      return chip;
    });
    const marks = MARKS.map((mark) => element("span", { class: mark }, element("span", { class: "name" }, mark)));
    const legend = element("span", { class: "legend", "aria-hidden": true }, ...marks);
    const parses = element("span", { class: "alternatives" }, element("span", { class: "muted" }, "Parses"), ...this.#parses);
    this.commands = element("div", { class: "controls commands" }, input, ...commands);
    const beneath = partial ? [element("span", { class: "muted" }, HOW)] : [parses, this.#status, this.#forbidden, legend];
    this.parser = element("div", { class: "controls parser" }, ...beneath);
  }

  show({ parses, rank, status, forbidden }) {
    this.#parses.forEach((chip, place) => {
      chip.disabled = Boolean(parses) && !parses[place];
      chip.ariaPressed = Boolean(parses) && place === rank;
      chip.lastChild.textContent = parses?.[place] ? percentage(parses[place].probability) : "";
    });
    this.#status.textContent = status;
    this.#forbidden.replaceChildren(...forbidden.toReversed().map((constituent) => this.#drawForbidden(constituent)));
  }

  #drawForbidden(constituent) {
    const words = this.#tokens.slice(constituent.start, constituent.end);
    const text = (words.length > 2 ? [words[0], "…", words.at(-1)] : words).join(" ");
    const chip = button("chip", () => this.#allow(constituent), `no ${constituent.category}`, element("bdi", {}, text), "×");
    chip.title = "Forbidden. Click to allow it again";
    return chip;
  }
}
