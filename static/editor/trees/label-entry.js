// Draws a LabelTyping: its field, the names as buttons, and while a phrase is relabelled, function tags as buttons.

import { element } from "../common/dom.js";
import { LabelSet } from "../common/label-set.js";
import { NameField } from "../common/name-field.js";
import { Palette } from "../common/palette.js";
import { labelOf } from "./label-typing.js";
import { isTag, nameOf, partsOf, withoutSlash } from "./names.js";
import { isSilent, phrasesOf } from "./tree.js";

const PROMPTS = { relabel: "New label", wrap: "New phrase", empty: "Empty element" };
/** The Penn Treebank's, which those of the trees on screen join. */
const functionTags = new LabelSet("SBJ PRD TMP LOC DIR MNR PRP EXT CLR ADV NOM LGS TPC DTV BNF VOC PUT CLF HLN TTL 1 2 3 4".split(" ").map((tag) => `-${tag}`));

export class LabelEntry {
  #typing;
  #prompt;
  #field;
  #names;
  #functionTags;

  constructor(host, typing, prompt) {
    this.#typing = typing;
    this.#prompt = prompt;
    this.#field = new NameField(host, typing, "Label", { role: "combobox", "aria-controls": "tree", "aria-expanded": true });
    this.input = this.#field.input;
    const offered = {
      get names() {
        return typing.labels.names;
      },
      descriptionOf: (name) => host.labels.descriptionOf(name),
    };
    this.#names = new Palette(offered, host.handler((name) => typing.pick(name)), (chip, name) => {
      chip.classList.add(isTag(name) ? "tag" : "category");
      chip.append(element("bdi", {}, withoutSlash(name)));
    });
    this.#functionTags = new Palette(functionTags, host.handler((part) => typing.toggle(part)), (chip, part) => chip.append(part));
    this.#functionTags.element.ariaLabel = "Function tags";
    this.palettes = element("div", { class: "palettes" }, this.#names.element, this.#functionTags.element);
  }

  /** Returns what to show on the selection while its label is typed. */
  show({ tree, node, isRange }) {
    const { mode, matches, best, isNew, preview } = this.#typing;
    this.input.placeholder = PROMPTS[mode] ?? this.#prompt;
    this.#field.show();
    // A label that was filled in narrows nothing, or the mouse could choose no other.
    const candidates = this.#typing.prefilled ? this.#typing.allMatches : matches;
    this.#names.show({ candidates, highlighted: best }, isRange || isSilent(node) ? undefined : nameOf(node));
    this.#showFunctionTags(tree, node, mode === "relabel" && labelOf(node) !== "" && (isSilent(node) || Boolean(node.children)));
    if (!isNew || mode === "empty") return preview;
    return `new ${isTag(best) ? "tag" : "category"} ${preview}`;
  }

  #showFunctionTags(tree, node, shown) {
    const palette = this.#functionTags;
    palette.element.hidden = !shown;
    if (!shown) return;
    functionTags.add(phrasesOf(tree).flatMap((each) => partsOf(each.label)));
    palette.show({ candidates: functionTags.names });
    for (const chip of palette.element.children) chip.ariaPressed = partsOf(labelOf(node)).includes(chip.textContent);
  }
}
