// What the editors of complete and of partial brackets share. Each extends TreeEditor with commands of its own.

import { button, counted, element, kbd } from "../common/dom.js";
import { nextStop } from "../common/values.js";
import { readTrees, writeIndented, writeTree } from "./bracket-text.js";
import { lower, raise, relabel, remove, rewrite, wrapNode, wrapSpan } from "./edits.js";
import { LabelEntry } from "./label-entry.js";
import { isTag, labelFor, nameOf, withoutSlash } from "./names.js";
import { TextPanel } from "./text-panel.js";
import { TreeState } from "./tree-state.js";
import { counterpart, flatValue, markDoubtful, nodesOf, phrasesOf, wordsOf } from "./tree.js";
import { View } from "./view.js";

export { decodeLabel } from "./bracket-text.js";
export { concatenate, transfer } from "./draft-transfer.js";
export const stylesheet = new URL("style.css", import.meta.url);

export const MOVE_KEYS = [
  [["↑", "↓", "←", "→"], "Parent, first child, siblings"],
  [["Shift+←", "Shift+→"], "Select over siblings; with Ctrl, word by word across brackets"],
];
export const EDIT_KEYS = [
  [["F2"], "Relabel; begin with - to add a function tag"],
  [["Backspace"], "Remove the bracket, and keep its children"],
  [[",", "."], "Attach higher or lower; with Alt, by exactly one level"],
  [[":"], "Edit as bracket text"],
];
/** Each `[command, caption, key as shown]`. */
export const EDIT_BUTTONS = [["F2", "Relabel"], ["Backspace", "Remove", "⌫"], [",", "Higher"], [".", "Lower"]];
const ARROW = /^((?:Ctrl|Alt)\+(?=Shift))?(Shift\+)?Arrow(Left|Right)$/;

/** The item's suggestion, or a flat tree if it has none. */
export function suggestedValue({ tokens, tags, suggestion, hints }) {
  if (!suggestion?.tree) return flatValue(tokens.map((_, position) => tags?.[position] ?? ""));
  const { tree, outer } = structuredClone(suggestion);
  return { tree: markDoubtful(tree, hints?.doubtful ?? []), outer, forbidden: [] };
}

export class TreeEditor {
  /** The last row of the controls, for a subclass to fill. */
  footer = element("div", { class: "controls" });
  #options;
  #selection;
  #view;
  #entry;
  #text;
  #treeControls;
  #checking = null;

  /** `options` has `lacksLabel(node)`, the field's `prompt`, `buttons`, the message `needsOneNode`, and maybe `marksOf(node)`. */
  constructor(host, options) {
    const { handler, redraw } = host;
    this.host = host;
    this.#options = options;
    this.state = new TreeState(host, options.lacksLabel);
    this.#selection = this.state.selection;
    this.#view = new View(host.item, options, {
      select: handler((node, extending) => this.#text.isOpen || this.#selectByMouse(node, extending)),
      relabel: handler(() => this.#text.isOpen || this.runCommand("F2")),
    });
    this.#entry = new LabelEntry(host.labels, {
      prompt: options.prompt,
      kinds: () => this.#kinds(),
      choose: handler((name) => this.#commit(name) && this.#goToUntagged(name)),
      changed: redraw,
    });
    this.#text = new TextPanel({
      read: async (text) => (await readTrees([text], host.item.tokens, host.request, this.#allowedNames()))[0],
      checked: redraw,
      apply: handler(() => this.#applyText()),
      cancel: handler(() => this.#text.close()),
    });
    const buttons = [...options.buttons, [":", "Text"]].map(([name, caption, key]) =>
      button("quiet small", () => this.clickCommand(name), caption, kbd(key ?? name)),
    );
    const commands = element("div", { class: "controls commands" }, this.#entry.input, ...buttons);
    this.element = this.#view.element;
    this.#treeControls = element("div", {}, commands, this.#entry.palette.element, this.footer);
    this.controls = element("div", { class: "tree-controls" }, this.#treeControls, this.#text.element);
  }

  get isTyping() {
    return this.#entry.active || this.#text.isOpen;
  }

  get busy() {
    return this.#text.isOpen && this.#checking;
  }

  clickCommand(name) {
    this.host.handler(() => this.#endLabel() && this.runCommand(name))();
  }

  focus() {
    if (this.#text.isOpen) this.#text.focus();
    else this.#entry.input.focus({ preventScroll: true });
  }

  show(previous) {
    if (previous) {
      this.#entry.clear();
      this.#text.close();
      this.state.replaced(previous);
    }
    const { nodes, span, node, isRange } = this.#selection;
    this.#treeControls.hidden = this.#text.isOpen;
    this.#entry.show(isRange ? undefined : nameOf(node));
    const selection = this.#text.isOpen ? { selected: [] } : { selected: nodes, span };
    const marks = { changed: this.state.changed, typed: this.#entry.preview, ...selection };
    const id = this.#view.show((this.#text.lastValid ?? this.host.value).tree, marks);
    this.#entry.input.setAttribute("aria-activedescendant", id);
    if (previous) this.focus();
  }

  handleKey(press) {
    if (/^(\w+\+)*(Shift|Control|Alt|Meta)$/.test(press.name)) return false;
    this.host.showMessage("");
    if (this.#text.isOpen) return this.#handleKeyInText(press.name);
    return this.#entry.active ? this.#handleKeyInLabel(press) : this.#handleKeyInTree(press);
  }

  labelToSave() {
    const ended = this.#text.isOpen ? this.#applyText(this.host.save) : this.#endLabel();
    if (!ended) return;
    const { value, item, showMessage } = this.host;
    const untagged = wordsOf(value.tree).filter(this.#options.lacksLabel);
    const unlabelled = untagged[0] ?? phrasesOf(value.tree).find(this.#options.lacksLabel);
    if (!unlabelled) return writeTree(value, item.tokens);
    this.#selection.select(value.tree, unlabelled);
    if (untagged.length) showMessage(`Not saved: ${counted(untagged.length, "word")} still without a tag.`);
    else showMessage("Not saved: this phrase has no label yet. Type one.");
  }

  /** Runs the command of the key with this name, and returns whether there is one. */
  runCommand(name) {
    const { state, host } = this;
    const { node, isRange } = this.#selection;
    const needsNode = /^(F2|Backspace|Delete|(Alt\+)?[,.])$/.test(name);
    if (needsNode && isRange) host.showMessage(this.#options.needsOneNode);
    else if (name === "F2") this.#entry.begin("relabel", node.label);
    else if (name === "(") this.#entry.begin("wrap");
    else if (name === "Backspace" || name === "Delete") state.edit(remove);
    else if (name === "," || name === "Alt+,") state.edit((value, own) => raise(value, own, name !== ","));
    else if (name === "." || name === "Alt+.") state.edit((value, own) => lower(value, own, name !== "."));
    else if (name === ":") this.#text.open(host.value, ...writeIndented(host.value, host.item.tokens, this.#options.lacksLabel, node));
    else return false;
    return true;
  }

  #handleKeyInTree({ name, texts }) {
    const { node, isRange } = this.#selection;
    // Punctuation is tagged with the very characters that are commands elsewhere, and some tags begin with a digit.
    const isUntaggedPunctuation = !isRange && !node.label && !node.children && !/\p{L}/u.test(this.host.item.tokens[node.start]);
    if (isUntaggedPunctuation && !/^[>!?(]$/.test(name) && this.#entry.type(texts)) return true;
    if (this.runCommand(texts.includes("(") ? "(" : name) || this.#move(name)) return true;
    return /\p{L}/u.test(texts[0] ?? "") && this.#type(texts);
  }

  #handleKeyInLabel({ name, texts }) {
    const entry = this.#entry;
    if (texts.length) return this.#type(texts);
    if (entry.mode === "relabel" && /(ArrowLeft|ArrowRight|Home|End)$/.test(name)) return false;
    if (name === "Backspace") entry.erase();
    else if (name === "Escape" || name === "Ctrl+z") entry.clear();
    else if (name === "PageDown" || name === "PageUp") entry.pick(name === "PageDown" ? 1 : -1);
    else if (name === "Space" || name === "Enter") {
      const { highlighted } = entry;
      if (this.#endLabel() && highlighted) this.#goToUntagged(highlighted);
    } else if (ARROW.test(name) || /^(ArrowUp|ArrowDown|Home|End|(Shift\+)?Tab)$/.test(name)) {
      if (this.#endLabel()) this.#move(name);
    } else return false;
    return true;
  }

  #handleKeyInText(name) {
    if (name === "Enter") this.#applyText();
    else if (name === "Escape") this.#text.close();
    return name === "Enter" || name === "Escape";
  }

  #type(texts) {
    const { text } = this.#entry;
    if (!this.#entry.type(texts)) this.host.showMessage(`No ${this.#kinds().join(" or ")} begins with “${text}${texts[0]}”.`);
    return true;
  }

  #move(name) {
    const selection = this.#selection;
    const [, byWord, extending, side] = ARROW.exec(name) ?? [];
    const step = (side === "Right") === (this.#view.direction === "ltr") ? 1 : -1;
    if (extending) selection.extend(step, Boolean(byWord));
    else if (side) selection.sideways(step);
    else if (name === "Space") selection.sideways(1);
    else if (name === "ArrowUp") selection.up();
    else if (name === "ArrowDown") selection.down();
    else if (name === "Home" || name === "End") selection.toWord(name === "Home" ? 0 : -1);
    else if (name === "Tab" || name === "Shift+Tab") this.#selectNextMarked(name === "Tab" ? 1 : -1);
    else return false;
    return true;
  }

  #selectNextMarked(step) {
    const { tree, node } = this.#selection;
    const nodes = nodesOf(tree);
    const stops = this.state.markedNodes();
    const indices = (stops.length ? stops : phrasesOf(tree)).map((stop) => nodes.indexOf(stop));
    this.#selection.select(tree, nodes[nextStop(indices, nodes.indexOf(node), step)]);
  }

  #selectByMouse(node, extending) {
    const before = this.host.value.tree;
    if (!this.#endLabel()) this.#entry.clear();
    const { tree } = this.host.value;
    const pointed = tree === before ? node : counterpart(tree, node);
    if (extending) this.#selection.extendTo(pointed);
    else this.#selection.select(tree, pointed);
  }

  /** What typed letters may name, the likelier first. */
  #kinds() {
    const { node, isRange } = this.#selection;
    if (isRange || node.children || this.#entry.mode === "wrap") return ["category"];
    return node.label && this.#entry.mode === "type" ? ["tag", "category"] : ["tag"];
  }

  #allowedNames() {
    const { open, names } = this.host.labels;
    return open ? {} : { categories: names.filter((name) => !isTag(name)), tags: names.filter(isTag).map(withoutSlash) };
  }

  /** Commits the label being typed, if any. Returns false if it names nothing. */
  #endLabel() {
    const { text, highlighted } = this.#entry;
    if (highlighted) return this.#commit(highlighted);
    if (text) this.host.showMessage(`“${text}” is not a ${this.#kinds().join(" or ")} of this project.`);
    else this.#entry.clear();
    return !text;
  }

  #commit(name) {
    const { span, isRange } = this.#selection;
    const label = labelFor(name, this.#entry.text);
    const relabelling = this.#entry.mode === "relabel";
    this.#entry.clear();
    this.host.labels.add([name]);
    return this.state.edit((value, node) => {
      if (isRange) return wrapSpan(value, span, label);
      const renames = isTag(name) || relabelling || (node.children && !node.label);
      return renames ? relabel(node, label) : wrapNode(value, node, label);
    });
  }

  /** After a tag, on to the next word without one. */
  #goToUntagged(name) {
    const { tree, node } = this.#selection;
    const untagged = wordsOf(tree).flatMap((each) => (each.label ? [] : [each.start]));
    if (isTag(name) && untagged.length) this.#selection.toWord(nextStop(untagged, node.start, 1));
  }

  /** Returns whether the text was applied. If the server has yet to check it, it is applied later, and then `then` is called. */
  #applyText(then) {
    const { result } = this.#text.check;
    if (!result) {
      this.#checking = this.#text.check.checkNow().then((answered) => {
        this.#checking = null;
        const applied = answered && this.#applyText();
        this.host.redraw();
        if (answered) this.focus();
        if (applied) then?.();
        return applied;
      });
    } else if (result.error) {
      this.#text.moveCaretToError();
    } else {
      this.#text.close();
      this.state.edit((value, node) => counterpart(rewrite(value, structuredClone(result)), node));
    }
    return !this.#text.isOpen;
  }
}
