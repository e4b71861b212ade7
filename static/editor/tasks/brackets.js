// The brackets editor. Its value is `{ tree, outer, forbidden }`: see tree.js and reading.js in ../brackets/.

import { fix, lower, raise, relabel, release, remove, rewrite, wrapNode, wrapSpan } from "../brackets/edits.js";
import { LabelEntry } from "../brackets/label-entry.js";
import { isTag, labelFor, nameOf } from "../brackets/names.js";
import { markDoubtful } from "../brackets/parses.js";
import { nextProposal, proposalsFor } from "../brackets/proposals.js";
import { readTree } from "../brackets/reading.js";
import { TextPanel } from "../brackets/text-panel.js";
import { Toolbar } from "../brackets/toolbar.js";
import { counterpart, lacksLabel, nodesOf, partial, phrase, phrasesOf, word, wordsOf } from "../brackets/tree.js";
import { View } from "../brackets/view.js";
import { Workbench } from "../brackets/workbench.js";
import { writeForEditing, writeTree } from "../brackets/writing.js";
import { counted, element } from "../dom.js";
import { same } from "../history.js";
import { nextStop } from "../sentence.js";

export { carry, join } from "../brackets/cutting.js";
export { keys } from "../brackets/keys.js";

const flat = (tags) => ({ tree: phrase("", tags.map(word)), outer: [], forbidden: [] });

/** With partial brackets, a model's tree gives only its tags: see ../brackets/proposals.js. */
export function start({ tokens, tags, label, suggestion, hints }) {
  if (!suggestion) return flat(tokens.map((_, place) => tags?.[place] ?? ""));
  const { tree, outer } = readTree(suggestion, tokens);
  if (partial && !label) return flat(wordsOf(tree).map((node) => node.label));
  return { tree: markDoubtful(tree, hints?.doubtful ?? []), outer, forbidden: [] };
}

const ONE_NODE = `Select one node for this. ${partial ? "Space makes" : "Letters or = make"} a phrase of several.`;
const ARROW = /^((?:Ctrl|Alt)\+(?=Shift))?(Shift\+)?Arrow(Left|Right)$/;

export class Editor {
  #host;
  #bench;
  #selection;
  #view;
  #entry;
  #text;
  #toolbar;
  #controls;
  #proposals;
  /** The value that was not saved at the first try, for having no bracket. */
  #queried;

  constructor(host) {
    const acting = (action) => (...details) => {
      host.say("");
      action(...details);
      this.show();
      this.focus();
    };
    const changed = () => this.show();
    this.#host = host;
    this.#proposals = partial ? proposalsFor(host.item) : [];
    this.#bench = new Workbench(host, changed);
    this.#selection = this.#bench.selection;
    this.#view = new View(host.item, {
      point: acting((node, extending) => this.#text.isOpen || this.#point(node, extending)),
      relabel: acting(() => this.#text.isOpen || this.#run("F2")),
    });
    this.#entry = new LabelEntry(host.labels, {
      kinds: () => this.#kinds(),
      choose: acting((name) => this.#commit(name) && this.#goOnTagging(name)),
      changed,
    });
    this.#text = new TextPanel({
      read: (text) => readTree(text, host.item.tokens, (node) => this.#allows(node)),
      changed,
      apply: acting(() => this.#applyText()),
      cancel: acting(() => this.#text.close()),
    });
    this.#toolbar = new Toolbar(this.#entry.input, host.item.tokens, {
      run: acting((name) => this.#endLabel() && this.#run(name)),
      allow: acting((constituent) => this.#allow(constituent)),
    });
    this.element = this.#view.element;
    this.#controls = element("div", {}, this.#toolbar.commands, this.#entry.palette.element, this.#toolbar.parser);
    this.dock = element("div", { class: "brackets-dock" }, this.#controls, this.#text.element);
  }

  focus() {
    if (this.#text.isOpen) this.#text.focus();
    else this.#entry.input.focus({ preventScroll: true });
  }

  show(previous) {
    const { tree, forbidden } = this.#host.value;
    if (previous) {
      this.#entry.clear();
      this.#text.close();
      this.#bench.follow(previous);
    }
    // A parse that came now would take away the nodes that are being labelled.
    if (this.#entry.active || this.#text.isOpen) this.#bench.abandonParse();
    const { changed, parses, rank, status } = this.#bench;
    const { nodes, span, node, isRange } = this.#selection;
    this.#controls.hidden = this.#text.isOpen;
    this.#entry.show(isRange ? undefined : nameOf(node));
    this.#toolbar.show({ parses, rank, status, forbidden });
    const selection = this.#text.isOpen ? { selected: [] } : { selected: nodes, span };
    const marks = { changed, typed: this.#entry.preview, ...selection };
    const id = this.#view.show(this.#text.reading?.tree ?? tree, marks);
    this.#entry.input.setAttribute("aria-activedescendant", id);
    if (previous) this.focus();
  }

  press(press) {
    if (/^(\w+\+)*(Shift|Control|Alt|Meta)$/.test(press.name)) return false;
    this.#host.say("");
    let used;
    if (this.#text.isOpen) used = this.#pressInText(press.name);
    else if (this.#entry.active) used = this.#pressInLabel(press);
    else used = this.#pressInTree(press);
    if (used) this.show();
    return used;
  }

  finish() {
    const ended = this.#text.isOpen ? this.#applyText() : this.#endLabel();
    const { value, item, say } = this.#host;
    const untagged = wordsOf(value.tree).filter((node) => !node.label);
    const [open] = [...untagged, ...phrasesOf(value.tree).filter(lacksLabel)];
    if (ended && !open) return this.#isMeant(value) ? writeTree(value, item.tokens) : undefined;
    if (ended) {
      this.#selection.select(value.tree, open);
      if (untagged.length) say(`Not saved: ${counted(untagged.length, "word")} still without a tag.`);
      else say("Not saved: this phrase has no label yet. Type one.");
    }
    this.show();
    return undefined;
  }

  /** A tree without a bracket is a valid one, but more often comes of one Enter too many. */
  #isMeant(value) {
    const isBare = partial && !value.tree.label && phrasesOf(value.tree).length === 1 && value.tree.children.length > 3;
    if (!isBare || value === this.#queried) return true;
    this.#queried = value;
    this.#host.say("Not saved: there is no bracket yet. Save again if the sentence needs none.");
    return false;
  }

  #pressInTree({ name, texts }) {
    const { node, isRange } = this.#selection;
    // Punctuation is tagged with the very characters that are commands elsewhere, and some tags begin with a digit.
    const wantsSign = !isRange && !node.label && !node.children && !/\p{L}/u.test(this.#host.item.tokens[node.start]);
    if (wantsSign && !/^[>!?(]$/.test(name) && this.#entry.type(texts)) return true;
    if (this.#run(texts.includes("(") ? "(" : name) || this.#move(name)) return true;
    return /\p{L}/u.test(texts[0] ?? "") && this.#type(texts);
  }

  #pressInLabel({ name, texts }) {
    const entry = this.#entry;
    if (texts.length) return this.#type(texts);
    if (entry.mode === "relabel" && /(ArrowLeft|ArrowRight|Home|End)$/.test(name)) return false;
    if (name === "Backspace") entry.erase();
    else if (name === "Escape" || name === "Ctrl+z") entry.clear();
    else if (name === "PageDown" || name === "PageUp") entry.pick(name === "PageDown" ? 1 : -1);
    else if (name === "Space" || name === "Enter") {
      const { choice } = entry;
      if (this.#endLabel() && choice) this.#goOnTagging(choice);
    } else if (ARROW.test(name) || /^(ArrowUp|ArrowDown|Home|End|(Shift\+)?Tab)$/.test(name)) {
      if (this.#endLabel()) this.#move(name);
    } else return false;
    return true;
  }

  #pressInText(name) {
    if (name === "Enter") this.#applyText();
    else if (name === "Escape") this.#text.close();
    return name === "Enter" || name === "Escape";
  }

  #type(texts) {
    const { text } = this.#entry;
    if (!this.#entry.type(texts)) this.#host.say(`No ${this.#kinds().join(" or ")} begins with “${text}${texts[0]}”.`);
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
    else if (name === "Tab" || name === "Shift+Tab") this.#toNextStop(name === "Tab" ? 1 : -1);
    else return false;
    return true;
  }

  #toNextStop(step) {
    const { tree, node } = this.#selection;
    const nodes = nodesOf(tree);
    const stops = this.#bench.stops();
    const places = (stops.length ? stops : phrasesOf(tree)).map((stop) => nodes.indexOf(stop));
    this.#selection.select(tree, nodes[nextStop(places, nodes.indexOf(node), step)]);
  }

  #point(node, extending) {
    const before = this.#host.value.tree;
    if (!this.#endLabel()) this.#entry.clear();
    const { tree } = this.#host.value;
    const pointed = tree === before ? node : counterpart(tree, node);
    if (extending) this.#selection.reach(pointed);
    else this.#selection.select(tree, pointed);
  }

  /** The commands, by the name of their key. Returns whether there is one. */
  #run(name) {
    const bench = this.#bench;
    const { node, isRange } = this.#selection;
    if (partial ? this.#runPartial(name) : this.#runParser(name)) return true;
    const needsNode = /^(F2|Backspace|Delete|(Alt\+)?[,.])$/.test(name);
    if (needsNode && isRange) this.#host.say(ONE_NODE);
    else if (name === "F2") this.#entry.begin("relabel", node.label);
    else if (name === "(") this.#entry.begin("wrap");
    else if (name === "Backspace" || name === "Delete") bench.edit(remove);
    else if (name === "," || name === "Alt+,") bench.edit((value, own) => raise(value, own, name !== ","));
    else if (name === "." || name === "Alt+.") bench.edit((value, own) => lower(value, own, name !== "."));
    else if (name === ":") this.#text.open(...writeForEditing(this.#host.value, this.#host.item.tokens, node));
    else return false;
    return true;
  }

  #runParser(name) {
    const bench = this.#bench;
    const { span, isRange } = this.#selection;
    if (name === "=") bench.constrain((value, own) => (isRange ? wrapSpan(value, span, "") : fix(own)));
    else if (name === "-" && isRange) this.#host.say(ONE_NODE);
    else if (name === "-") bench.constrain(remove);
    else if (name === "0") bench.edit((value, own) => release(value, span) ?? own);
    else if (/^[1-5]$/.test(name)) bench.showParse(name - 1);
    else return false;
    return true;
  }

  #runPartial(name) {
    const { span, isRange } = this.#selection;
    if (isRange && ["Space", "(", "="].includes(name)) this.#bench.edit((value) => wrapSpan(value, span, ""));
    else if (name === "=") this.#host.say("Select the words first, with Shift and an arrow or by dragging.");
    else if (/^(Alt\+)?[[\]]$/.test(name)) this.#toProposal(name.endsWith("]") ? 1 : -1);
    else return false;
    return true;
  }

  #toProposal(step) {
    const proposal = nextProposal(this.#proposals, this.#selection, step);
    if (proposal) this.#selection.cover(proposal);
    else this.#host.say(`The model has no ${this.#proposals.length ? "further " : ""}bracket to propose here.`);
  }

  #allow(constituent) {
    this.#bench.edit((value, node) => {
      value.forbidden = value.forbidden.filter((each) => !same(each, constituent));
      return node;
    });
  }

  /** What typed letters may name, the likelier first. */
  #kinds() {
    const { node, isRange } = this.#selection;
    if (isRange || node.children || this.#entry.mode === "wrap") return ["category"];
    return node.label && this.#entry.mode === "type" ? ["tag", "category"] : ["tag"];
  }

  #allows(node) {
    const { labels } = this.#host;
    return labels.open || labels.names.includes(nameOf(node));
  }

  /** Commits the label being typed, if any. Returns false if it names nothing. */
  #endLabel() {
    const { text, choice } = this.#entry;
    if (choice) return this.#commit(choice);
    if (text) this.#host.say(`“${text}” is not a ${this.#kinds().join(" or ")} of this project.`);
    else this.#entry.clear();
    return !text;
  }

  #commit(name) {
    const { span, isRange } = this.#selection;
    const label = labelFor(name, this.#entry.text);
    const relabelling = this.#entry.mode === "relabel";
    this.#entry.clear();
    this.#host.labels.learn([name]);
    return this.#bench.edit((value, node) => {
      if (isRange) return wrapSpan(value, span, label);
      const renames = isTag(name) || relabelling || (node.children && !node.label);
      return renames ? relabel(node, label) : wrapNode(value, node, label);
    });
  }

  /** After a tag, on to the next word without one. */
  #goOnTagging(name) {
    const { tree, node } = this.#selection;
    const untagged = wordsOf(tree).flatMap((each) => (each.label ? [] : [each.start]));
    if (isTag(name) && untagged.length) this.#selection.toWord(nextStop(untagged, node.start, 1));
  }

  /** Returns whether the text is a tree. */
  #applyText() {
    if (!this.#text.confirm()) return false;
    const { reading } = this.#text;
    this.#text.close();
    this.#bench.edit((value, node) => counterpart(rewrite(value, reading), node));
    return true;
  }
}
