// What is selected: a node, or a span of words that was grown from one. Steps are 1 for later and -1 for earlier.

import { covers, sameSpan } from "../common/values.js";
import { covering, parentOf, pathTo, wordsOf } from "./tree.js";

export class Selection {
  /** The spans that each extension gave, so that the opposite arrow takes the last one back. */
  #extensions = [];

  select(tree, node) {
    this.tree = tree;
    this.node = node;
    this.#extensions = [];
  }

  get isRange() {
    return this.#extensions.length > 0;
  }

  get span() {
    const { start, end } = this.#extensions.at(-1) ?? this.node;
    return { start, end };
  }

  /** The highest nodes that are selected. */
  get nodes() {
    if (!this.isRange) return [this.node];
    const within = (node) => (covers(this.span, node) ? [node] : (node.children ?? []).flatMap(within));
    return covering(this.tree, this.span).at(-1).children.flatMap(within);
  }

  up() {
    this.#go(this.isRange ? covering(this.tree, this.span).at(-1) : parentOf(this.tree, this.node));
  }

  down() {
    this.#go(this.isRange ? this.nodes[0] : this.node.children?.[0]);
  }

  /** To the next sibling, and past the last one to the phrase or word that follows the parent. */
  sideways(step) {
    const { start, end } = this.span;
    const position = step > 0 ? end : start - 1;
    const beside = wordsOf(this.tree)[position];
    if (!beside) return this.#go(this.nodes.at(step > 0 ? -1 : 0));
    this.#go(pathTo(this.tree, beside).find((node) => (step > 0 ? node.start === end : node.end === start)));
  }

  toWord(position) {
    this.#go(wordsOf(this.tree).at(position));
  }

  /** Over the next sibling. With `byWord`, or past the last sibling, over one word, even across brackets. */
  extend(step, byWord) {
    if (this.#extensions.at(-1)?.step === -step) return void this.#extensions.pop();
    const { start, end } = this.span;
    const siblings = byWord ? [] : (parentOf(this.tree, this.node)?.children ?? []);
    const touches = (node) => (step > 0 ? node.start === end : node.end === start);
    const next = [...siblings, ...wordsOf(this.tree)].find(touches);
    if (next) this.#extensions.push({ start: Math.min(start, next.start), end: Math.max(end, next.end), step });
  }

  /** Over everything from the selected node to another. */
  extendTo(other) {
    const span = { start: Math.min(this.node.start, other.start), end: Math.max(this.node.end, other.end) };
    this.#extensions = sameSpan(span, this.node) ? [] : [{ ...span, step: other.start < this.node.start ? -1 : 1 }];
  }

  selectSpan({ start, end }) {
    this.toWord(start);
    this.extendTo(wordsOf(this.tree)[end - 1]);
  }

  #go(node) {
    this.select(this.tree, node ?? this.node);
  }
}
