// The row under the palette: the other parses, what the last one changed, and what is forbidden.

import { button, element, kbd } from "../../common/dom.js";
import { PARSES } from "./reparser.js";

const MARKS = ["doubtful", "required", "changed"];

const percentage = (probability) => (probability < 0.005 ? "<1%" : `${Math.round(100 * probability)}%`);

export class ParserBar {
  #chips;
  #forbidden = element("span", { class: "forbidden" });
  #status = element("span", { class: "parser-status", role: "status" });
  #tokens;
  #allow;

  /** Calls `choose(rank)` for a parse, and `allow(constituent)` to lift a prohibition. */
  constructor(tokens, { choose, allow }) {
    this.#tokens = tokens;
    this.#allow = allow;
    this.#chips = Array.from({ length: PARSES }, (_, rank) =>
      Object.assign(button("chip", () => choose(rank), kbd(`${rank + 1}`), element("span")), { title: `Parse ${rank + 1}` }),
    );
    const marks = MARKS.map((mark) => element("span", { class: mark }, element("span", { class: "name" }, mark)));
    const legend = element("span", { class: "legend", "aria-hidden": true }, ...marks);
    const parses = element("span", { class: "alternatives" }, element("span", { class: "muted" }, "Parses"), ...this.#chips);
    this.elements = [parses, this.#status, this.#forbidden, legend];
  }

  show({ parses, rank, status }, forbidden) {
    this.#chips.forEach((chip, index) => {
      chip.disabled = Boolean(parses) && !parses[index];
      chip.ariaPressed = Boolean(parses) && index === rank;
      chip.lastChild.textContent = parses?.[index] ? percentage(parses[index].probability) : "";
    });
    this.#status.textContent = status;
    this.#forbidden.replaceChildren(...forbidden.toReversed().map((constituent) => this.#drawForbidden(constituent)));
  }

  #drawForbidden(constituent) {
    const words = this.#tokens.slice(constituent.start, constituent.end);
    const text = (words.length > 2 ? [words[0], "…", words.at(-1)] : words).join(" ");
    const chip = button("chip", () => this.#allow(constituent), `no ${constituent.category}`, element("bdi", {}, text), "×");
    return Object.assign(chip, { title: "Forbidden. Click to allow it again" });
  }
}
