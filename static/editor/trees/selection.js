// What is selected: a node, or a range that was grown from one. Steps are 1 for later and -1 for earlier.

import { covers, overlap, sameSpan } from "../common/values.js";
import { contentsOf, holderOf, isSilent, parentOf, pathTo, spanOf, wordsOf } from "./tree.js";

const silentAmong = (...nodes) => nodes.filter(isSilent);

export class Selection {
  /** The ranges that each extension gave, so that the opposite arrow takes the last one back. */
  #extensions = [];

  select(tree, node) {
    this.tree = tree;
    this.node = node;
    this.#extensions = [];
  }

  /** Returns a function that brings back the present selection. */
  remember() {
    const [tree, node, extensions] = [this.tree, this.node, [...this.#extensions]];
    return () => {
      this.select(tree, node);
      this.#extensions = extensions;
    };
  }

  get isRange() {
    return this.#extensions.length > 0;
  }

  /** The selected words. It is empty where only silent subtrees are selected. */
  get span() {
    return spanOf(this.#extensions.at(-1) ?? this.node);
  }

  /** The silent subtrees that were chosen. Those between selected words need no choosing. */
  get silent() {
    return this.#extensions.at(-1)?.silent ?? silentAmong(this.node);
  }

  /** The highest nodes that are selected. */
  get nodes() {
    if (!this.isRange) return [this.node];
    const { span, silent } = this;
    function within(node) {
      if (isSilent(node)) return silent.includes(node) || overlap(span, spanOf(node)) ? [node] : [];
      if (covers(span, node)) return [node];
      return node.children ? contentsOf(node).flatMap(within) : [];
    }
    return contentsOf(holderOf(this.tree, span, silent)).flatMap(within);
  }

  up() {
    this.#go(this.isRange ? holderOf(this.tree, this.span, this.silent) : parentOf(this.tree, this.node));
  }

  down() {
    this.#go(this.isRange ? this.nodes[0] : this.node.children && contentsOf(this.node)[0]);
  }

  /** To the next sibling, and past the last one to what follows the parent. */
  sideways(step) {
    const last = this.nodes.at(step > 0 ? -1 : 0);
    this.#go(pathTo(this.tree, last).map((node) => this.#beside(node, step)).findLast(Boolean) ?? last);
  }

  toWord(position) {
    this.#go(wordsOf(this.tree).at(position));
  }

  /** Over the next sibling. With `byWord`, or past the last sibling, over one word, even across brackets. */
  extend(step, byWord) {
    if (this.#extensions.at(-1)?.step === -step) return void this.#extensions.pop();
    const { span, silent } = this;
    const touches = (node) => (step > 0 ? spanOf(node).start === span.end : spanOf(node).end === span.start);
    const parent = !byWord && parentOf(this.tree, this.node);
    const siblings = parent ? contentsOf(parent) : [];
    const index = siblings.indexOf(this.node);
    const onward = step > 0 ? siblings.slice(index + 1) : siblings.slice(0, index).reverse();
    const next = [...onward, ...wordsOf(this.tree)].find((node) => touches(node) && !silent.includes(node));
    if (next) this.#extensions.push(this.#grown(span, silent, next, step));
  }

  /** Over everything from the selected node to another. */
  extendTo(other) {
    const [span, silent] = [spanOf(this.node), silentAmong(this.node)];
    const range = this.#grown(span, silent, other, spanOf(other).start < span.start ? -1 : 1);
    this.#extensions = sameSpan(range, span) && range.silent.length === silent.length ? [] : [range];
  }

  selectSpan({ start, end }) {
    this.toWord(start);
    this.extendTo(wordsOf(this.tree)[end - 1]);
  }

  #grown(span, silent, node, step) {
    const { start, end } = spanOf(node);
    return { start: Math.min(span.start, start), end: Math.max(span.end, end), silent: [...new Set([...silent, ...silentAmong(node)])], step };
  }

  #beside(node, step) {
    const parent = parentOf(this.tree, node);
    const siblings = parent ? contentsOf(parent) : [];
    return siblings[siblings.indexOf(node) + step];
  }

  #go(node) {
    this.select(this.tree, node ?? this.node);
  }
}
