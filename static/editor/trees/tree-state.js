// The tree being edited and its selection. Every edit by hand goes through here. No DOM.

import { edited, EditError } from "./edits.js";
import { Selection } from "./selection.js";
import { counterpart, differences, nodesOf, phrasesOf } from "./tree.js";

/** Fires "edit" after an edit by hand, an undo or a redo. */
export class TreeState extends EventTarget {
  selection = new Selection();
  /** The nodes that the last parse or undo changed. */
  changed = new Set();
  #host;
  #lacksLabel;

  constructor(host, lacksLabel) {
    super();
    this.#host = host;
    this.#lacksLabel = lacksLabel;
    const { tree } = host.value;
    this.selection.select(tree, this.markedNodes()[0] ?? (phrasesOf(tree).length > 1 ? tree : tree.children[0]));
  }

  /** The nodes that are doubtful, unseen or without a label, in reading order. */
  markedNodes() {
    const { value, item } = this.#host;
    const isUnseen = (node) => !node.children && !node.fixed && item.hints?.unseen?.includes(node.start);
    return nodesOf(value.tree).filter((node) => node.doubtful || (this.#lacksLabel(node) && node !== value.tree) || isUnseen(node));
  }

  /** Makes an edit (see edits.js) on the selected node, and returns whether it could be made. */
  edit(edit) {
    try {
      const { value, node } = edited(this.#host.value, this.selection.node, edit);
      const index = nodesOf(value.tree).indexOf(node);
      this.#host.change(value);
      this.changed = new Set();
      // An edit that changes nothing leaves the host with the tree that it had.
      const { tree } = this.#host.value;
      this.selection.select(tree, nodesOf(tree)[index]);
      return this.dispatchEvent(new Event("edit"));
    } catch (error) {
      if (!(error instanceof EditError)) throw error;
      this.#host.showMessage(error.message);
      return false;
    }
  }

  /** After undo, redo or another tab has replaced the `previous` value. */
  replaced(previous) {
    this.compareWith(previous.tree);
    this.dispatchEvent(new Event("edit"));
  }

  /** Marks what differs from an earlier tree, and finds the selection in the present one. */
  compareWith(earlier) {
    const { tree } = this.#host.value;
    this.changed = differences(tree, earlier);
    this.selection.select(tree, counterpart(tree, this.selection.node));
  }
}
