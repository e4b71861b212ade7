// What a typed name means in a tree, and the edit that it makes. The keys are those of every editor. No DOM.

import { LabelSet } from "../common/label-set.js";
import { NameTyping } from "../common/name-typing.js";
import { nextStop } from "../common/values.js";
import { relabel, wrapNode } from "./edits.js";
import { candidates, isTag, labelFor, namesIn, offeredLabels, toggled } from "./names.js";
import { addEmpty, leavesOf, looksEmpty, relabelSilent, respell } from "./silent-edits.js";
import { categoryOf, hasTag, isSilent, wordsOf } from "./tree.js";

const emptyElements = new LabelSet(["*", "0", "*T*", "*U*", "*ICH*", "*EXP*", "*RNR*", "*PPA*", "*?*", "*exp*", "*con*", "*pro*", "*arb*"], true);

export const labelOf = (node) => (isSilent(node) ? node.tree : node).label;

export class LabelTyping extends NameTyping {
  /** What the name is for: "relabel" after F2, "wrap" after an opening bracket, "empty" after a star, and otherwise "type". */
  mode = "type";
  #host;
  #state;
  #lacksLabel;
  #offered;

  /** `state` is the TreeState, and `lacksLabel(node)` tells whether a node must still be given one. */
  constructor(host, state, lacksLabel) {
    const labels = () => this.labels;
    const hostWithOffered = {
      showMessage: host.showMessage,
      get labels() {
        return labels();
      },
    };
    super(hostWithOffered, {
      noun: () => (this.mode === "empty" ? "empty element" : this.#kinds().join(" or ")),
      matches: (text) => this.#matches(text),
      take: (name, text) => this.#take(name, labelFor(name, text)),
      advance: (name) => isTag(name) && this.#goToUntagged(),
    });
    this.#host = host;
    this.#state = state;
    this.#lacksLabel = lacksLabel;
    this.#learn();
    state.addEventListener("edit", () => this.#learn());
  }

  /** The names that can be chosen now. */
  get labels() {
    return this.mode === "empty" ? emptyElements : this.#offered;
  }

  /** The names that suit the selection, whatever is typed. */
  get allMatches() {
    return this.#matches("");
  }

  /** The label as it would be taken, or the bare text if it means none. */
  get preview() {
    const { best, text } = this;
    return best === undefined ? text : labelFor(best, text);
  }

  /** Whether the selected node may go without its label. */
  get canUnlabel() {
    const { node, isRange } = this.#state.selection;
    return !isRange && !isSilent(node) && hasTag(node) && !this.#lacksLabel({ ...node, label: "" });
  }

  beginFor(mode) {
    const { node } = this.#state.selection;
    const leaves = isSilent(node) ? leavesOf(node.tree) : [{ word: "*" }];
    if (mode === "empty" && leaves.length > 1) return this.#host.showMessage("This holds several empty elements. Backspace takes it apart.");
    this.begin({ relabel: hasTag(node) ? labelOf(node) : "", wrap: "", empty: leaves[0].word }[mode]);
    this.mode = mode;
  }

  clear() {
    super.clear();
    this.mode = "type";
  }

  type(texts) {
    // A dash adds a function tag or an index, where a letter replaces the label.
    if (/^[-=]$/.test(texts[0]) && (this.mode === "empty" || this.#kinds()[0] === "category")) this.prefilled = false;
    super.type(texts);
  }

  finish() {
    if (this.mode === "relabel" && !this.text && this.canUnlabel) this.unlabel();
    return super.finish();
  }

  /** Takes a name from the palette, as Space would. */
  pick(name) {
    this.choose(name);
    if (isTag(name)) this.#goToUntagged();
  }

  unlabel() {
    this.#state.edit((_, node) => relabel(node, ""));
  }

  /** Adds a function tag or an index to the selected phrase, or takes it away. */
  toggle(part) {
    const label = toggled(labelOf(this.#state.selection.node), part);
    this.#state.edit((_, node) => (isSilent(node) ? relabelSilent : relabel)(node, label));
    this.beginFor("relabel");
  }

  /** What typed letters may name, the likelier first. */
  #kinds() {
    const { node, isRange } = this.#state.selection;
    if (isRange || node.children || isSilent(node) || this.mode === "wrap") return ["category"];
    return this.mode === "type" && !this.#lacksLabel(node) ? ["tag", "category"] : ["tag"];
  }

  #matches(text) {
    const kinds = this.#kinds();
    // Only F2 replaces a word's tag with a name that the project has never seen.
    const newKind = hasTag(this.#state.selection.node) ? kinds.at(-1) : kinds[0];
    if (this.mode !== "empty") return candidates(this.labels, kinds, text, newKind);
    // The star that began the typing need not be typed again.
    return emptyElements.matches(categoryOf(text).replace(/^(?=[^*0])/, "*")).filter((name) => looksEmpty(labelFor(name, text)));
  }

  #take(name, label) {
    const { mode } = this;
    if (mode !== "empty" && this.#state.selection.isRange) return this.#state.wrapRange(label);
    this.#state.edit((value, node) => {
      if (mode === "empty") return isSilent(node) ? respell(node, label) : addEmpty(value, node, label);
      if (isSilent(node)) return mode === "relabel" ? relabelSilent(node, label) : wrapNode(value, node, label);
      const renames = isTag(name) || mode === "relabel" || (node.children && !node.label && mode === "type");
      return renames ? relabel(node, label) : wrapNode(value, node, label);
    });
  }

  /** An open set gains the names in the tree, be they typed, supplied with the item or suggested. */
  #learn() {
    const { labels, value } = this.#host;
    if (labels.open) labels.add(namesIn(value.tree));
    this.#offered = offeredLabels(labels);
  }

  #goToUntagged() {
    const { selection } = this.#state;
    const untagged = wordsOf(selection.tree).flatMap((each) => (hasTag(each) ? [] : [each.start]));
    if (untagged.length) selection.toWord(nextStop(untagged, selection.span.start, 1));
  }
}
