// What is selected: a node, or a span of words that was grown from one. Steps are 1 for later and -1 for earlier.

import { covering, covers, lineage, parentOf, sameSpan, wordsOf } from "./tree.js";

export class Selection {
  /** The spans grown so far, so that the opposite arrow takes the last one back. */
  #grown = [];

  select(tree, node) {
    this.tree = tree;
    this.node = node;
    this.#grown = [];
  }

  get isRange() {
    return this.#grown.length > 0;
  }

  get span() {
    const { start, end } = this.#grown.at(-1) ?? this.node;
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
    this.#go(lineage(this.tree, beside).find((node) => (step > 0 ? node.start === end : node.end === start)));
  }

  toWord(position) {
    this.#go(wordsOf(this.tree).at(position));
  }

  /** Over the next sibling. With `byWord`, or past the last sibling, over one word, even across brackets. */
  extend(step, byWord) {
    if (this.#grown.at(-1)?.step === -step) return void this.#grown.pop();
    const { start, end } = this.span;
    const siblings = byWord ? [] : (parentOf(this.tree, this.node)?.children ?? []);
    const touches = (node) => (step > 0 ? node.start === end : node.end === start);
    const next = [...siblings, ...wordsOf(this.tree)].find(touches);
    if (next) this.#grown.push({ start: Math.min(start, next.start), end: Math.max(end, next.end), step });
  }

  /** Over everything from the selected node to another. */
  reach(other) {
    const span = { start: Math.min(this.node.start, other.start), end: Math.max(this.node.end, other.end) };
    this.#grown = sameSpan(span, this.node) ? [] : [{ ...span, step: other.start < this.node.start ? -1 : 1 }];
  }

  /** Over the words of a span. */
  cover({ start, end }) {
    this.toWord(start);
    this.reach(wordsOf(this.tree)[end - 1]);
  }

  #go(node) {
    this.select(this.tree, node ?? this.node);
  }
}
