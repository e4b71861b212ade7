// The tree being worked on and its selection. Every change to the editor's value goes through here.

import { counted } from "../dom.js";
import { edited, Refusal } from "./edits.js";
import { Parses } from "./parses.js";
import { Selection } from "./selection.js";
import { counterpart, differences, lacksLabel, nodesOf, phrasesOf } from "./tree.js";

export class Workbench {
  selection = new Selection();
  /** The nodes that the last parse or undo changed. */
  changed = new Set();
  /** What the parser is doing or last did, in words, and which of its parses is shown. */
  status = "";
  rank = null;
  #host;
  #parses;
  #answered;
  /** The tree from before the annotator began to look through the parses. */
  #compared = null;
  #question = null;

  /** Calls `answered()` when the parser's answer has been dealt with. */
  constructor(host, answered) {
    this.#host = host;
    this.#answered = answered;
    this.#parses = new Parses(host);
    const { tree } = host.value;
    this.selection.select(tree, this.stops()[0] ?? (phrasesOf(tree).length > 1 ? tree : tree.children[0]));
  }

  get parses() {
    return this.#parses.known(this.#host.value);
  }

  /** The nodes that deserve a look, in reading order. */
  stops() {
    const { value, item } = this.#host;
    const isUnseen = (node) => !node.children && !node.fixed && item.hints?.unseen?.includes(node.start);
    const isOpen = (node) => lacksLabel(node) && node !== value.tree;
    return nodesOf(value.tree).filter((node) => node.doubtful || isOpen(node) || isUnseen(node));
  }

  /** Makes an edit (see edits.js) on the selected node, and returns whether it could be made. */
  edit(edit) {
    try {
      const { value, node } = edited(this.#host.value, this.selection.node, edit);
      const place = nodesOf(value.tree).indexOf(node);
      this.#host.change(value);
      this.#forget();
      // An edit that changes nothing leaves the host with the tree that it had.
      const { tree } = this.#host.value;
      this.selection.select(tree, nodesOf(tree)[place]);
      return true;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.#host.say(error.message);
      return false;
    }
  }

  /** Follows a value that undo, redo or another tab put in place of `previous`. */
  follow(previous) {
    const { tree } = this.#host.value;
    this.#forget();
    this.changed = differences(tree, previous.tree);
    this.selection.select(tree, counterpart(tree, this.selection.node));
  }

  /** Makes an edit and parses again, as one step of undo. */
  constrain(edit) {
    const before = this.#host.value;
    if (!this.edit(edit)) return;
    this.#compared = before.tree;
    this.showParse(0, this.#host.value === before ? this.#host.change : this.#host.amend);
  }

  /** Puts the parse of this rank in place of the tree, unless something else has been done by the time it comes. */
  async showParse(rank, keep = this.#host.change) {
    const question = (this.#question = {});
    this.status = "Parsing…";
    const { parses, failure } = this.parses ? { parses: this.parses } : await this.#parses.ask(this.#host.value);
    if (question !== this.#question) return;
    this.abandonParse();
    if (parses?.[rank]) this.#adopt(parses[rank], rank, keep);
    else this.#host.say(failure ?? `The parser has only ${counted(parses.length, "parse")} of this sentence.`);
    this.#answered();
  }

  abandonParse() {
    if (this.#question) this.status = "";
    this.#question = null;
  }

  #adopt(parse, rank, keep) {
    this.#compared ??= this.#host.value.tree;
    keep(this.#parses.adopt(this.#host.value, parse));
    const { tree } = this.#host.value;
    this.selection.select(tree, counterpart(tree, this.selection.node));
    this.changed = differences(tree, this.#compared);
    this.rank = rank;
    const lost = differences(this.#compared, tree).size;
    if (this.changed.size) this.status = `${counted(this.changed.size, "node")} changed`;
    else this.status = lost ? `${counted(lost, "bracket")} removed` : "No change";
  }

  #forget() {
    this.changed = new Set();
    this.status = "";
    this.rank = this.#compared = this.#question = null;
  }
}
