// The row under the palette: the other parses, what the last one changed, and what is forbidden.

import { button, element, kbd } from "../../common/dom.js";
import { PARSES } from "./reparser.js";

const MARKS = ["doubtful", "required", "changed"];

const percentage = (probability) => (probability < 0.005 ? "<1%" : `${Math.round(100 * probability)}%`);

/** The first parse has the most brackets that are likely to be right, so it need not be the likeliest tree. */
function caption(parses, index) {
  const outranked = index === 0 && parses[1]?.probability > parses[0].probability;
  return outranked ? "best" : percentage(parses[index].probability);
}

function drawForbidden(constituent, tokens, allow) {
  const words = tokens.slice(constituent.start, constituent.end);
  const text = (words.length > 2 ? [words[0], "…", words.at(-1)] : words).join(" ");
  const chip = button("chip", () => allow(constituent), `no ${constituent.category}`, element("bdi", {}, text), "×");
  return Object.assign(chip, { title: "Forbidden. Click to allow it again" });
}

/** Fills `row`, and returns the function that updates it. Clicks call `choose(rank)` and `allow(constituent)`. */
export function parserBar(row, tokens, { choose, allow }) {
  const chips = Array.from({ length: PARSES }, (_, rank) => button("chip", () => choose(rank), kbd(`${rank + 1}`), element("span")));
  const statusText = element("span", { class: "parser-status", role: "status" });
  const forbiddenList = element("span", { class: "forbidden" });
  const marks = MARKS.map((mark) => element("span", { class: mark }, element("span", { class: "name" }, mark)));
  const alternatives = element("span", { class: "alternatives" }, element("span", { class: "muted" }, "Parses"), ...chips);
  row.append(alternatives, statusText, forbiddenList, element("span", { class: "legend", "aria-hidden": true }, ...marks));

  return ({ parses, rank, status }, forbidden) => {
    chips.forEach((chip, index) => {
      chip.title = `Parse ${index + 1}`;
      chip.disabled = Boolean(parses) && !parses[index];
      chip.ariaPressed = Boolean(parses) && index === rank;
      chip.lastChild.textContent = parses?.[index] ? caption(parses, index) : "";
    });
    statusText.textContent = status;
    forbiddenList.replaceChildren(...forbidden.toReversed().map((constituent) => drawForbidden(constituent, tokens, allow)));
  };
}
