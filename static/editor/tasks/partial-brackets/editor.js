// The editor for partial brackets: a sentence opens flat, and needs no labels or tags.

import { element } from "../../common/dom.js";
import { EDIT_BUTTONS, EDIT_KEYS, MOVE_KEYS, suggestedValue, TreeEditor } from "../../trees/tree-editor.js";
import { flatValue, phrasesOf, wordsOf } from "../../trees/tree.js";
import { nextProposal, proposalsIn } from "./proposals.js";

export { concatenate, decodeLabel, stylesheet, transfer } from "../../trees/tree-editor.js";

/** A model's tree gives only its tags: see proposals.js. A person's label is kept whole. */
export function initialValue(item) {
  const value = suggestedValue(item);
  return item.label ? value : flatValue(wordsOf(value.tree).map((node) => node.label));
}

export const keys = [
  ...MOVE_KEYS,
  [["Space"], "Bracket the selected words. Mark the phrases that you are sure of: they need no label"],
  [["]", "["], "Select the next or previous bracket that the model proposes. It is saved only if you bracket it"],
  [["Tab", "Shift+Tab"], "Next or previous word that is unseen"],
  [["a–z"], "Tag a word or label a phrase, if you wish. Space, Enter or a move takes the match"],
  [["F2", "Backspace", "Enter"], "In this order: take a label or a tag off"],
  ...EDIT_KEYS,
];

const OPTIONS = {
  lacksLabel: () => false,
  prompt: "Label (optional)",
  buttons: [["=", "Bracket", "Space"], ["]", "Next proposal"], ...EDIT_BUTTONS, ["unlabel", "No label", ""]],
  needsOneNode: "Select one node for this. Space makes a phrase of several.",
};
const HINT = "Select words with Shift and an arrow, or by dragging, and press Space. Bracket what you are sure of.";

export class Editor extends TreeEditor {
  #proposals;
  /** The value that was not saved at the first try, for having no bracket. */
  #unconfirmed;

  constructor(host) {
    super(host, OPTIONS);
    this.#proposals = host.item.label ? [] : proposalsIn(suggestedValue(host.item).tree);
    this.footer.append(element("span", { class: "muted hint" }, HINT));
  }

  /** A tree without a bracket is a valid one, but more often comes of one Enter too many. */
  labelToSave() {
    const label = super.labelToSave();
    const { value } = this.host;
    const isFlat = !value.tree.label && phrasesOf(value.tree).length === 1 && value.tree.children.length > 3;
    if (label === undefined || !isFlat || value === this.#unconfirmed) return label;
    this.#unconfirmed = value;
    this.host.showMessage("Not saved: there is no bracket yet. Save again if the sentence needs none.");
  }

  runCommand(name) {
    const { isRange } = this.state.selection;
    if (isRange && ["Space", "(", "="].includes(name)) this.state.wrapRange("");
    else if (name === "=") this.host.showMessage("Select the words first, with Shift and an arrow, by dragging, or with “Select to…”.");
    else if (/^(Alt\+)?[[\]]$/.test(name)) this.#selectProposal(name.endsWith("]") ? 1 : -1);
    else return super.runCommand(name);
    return true;
  }

  #selectProposal(step) {
    const proposal = nextProposal(this.#proposals, this.state.selection, step);
    if (proposal) this.state.selection.selectSpan(proposal);
    else this.host.showMessage(`The model has no ${this.#proposals.length ? "further " : ""}bracket to propose here.`);
  }
}
