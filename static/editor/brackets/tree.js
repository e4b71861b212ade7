// The tree, and ways to find things in it.
//
// Every node has `label`, `start` and `end`. A word has nothing more; its label is its tag, "" until it has one.
// A phrase has `children`, and `silent`: the subtrees without tokens, each as `{ at, tree }` (see reading.js).
// `fixed` marks a node that the parser must keep, and `doubtful` one that it is unsure of.

import { config } from "../config.js";

/** Whether the project takes phrases without labels. */
export const { partial } = config;

export const word = (label, start) => ({ label, start, end: start + 1 });

export function phrase(label, children, silent = []) {
  return { label, start: children[0].start, end: children.at(-1).end, children, silent };
}

/** NP for NP-SBJ-1 and NP=2. */
export const categoryOf = (label) => /^[-=].*|^[^-=]*/s.exec(label)[0];
export const functionTagsOf = (label) => label.slice(categoryOf(label).length);

export const constituentOf = ({ start, end, label }) => ({ start, end, category: categoryOf(label) || null });
export const sameSpan = (first, second) => first.start === second.start && first.end === second.end;
export const covers = (outer, inner) => outer.start <= inner.start && inner.end <= outer.end;

/** Whether a phrase is the constituent, whose category is null for any. */
export function matches(node, constituent) {
  return sameSpan(node, constituent) && [null, categoryOf(node.label)].includes(constituent.category);
}

export const lacksLabel = (node) => !node.label && !node.enclosing && !(partial && node.children);

/** In reading order, each phrase before its children. */
export const nodesOf = (node) => [node, ...(node.children ?? []).flatMap(nodesOf)];
export const phrasesOf = (tree) => nodesOf(tree).filter((node) => node.children);
export const wordsOf = (tree) => nodesOf(tree).filter((node) => !node.children);

/** The nodes from the root down to this one. */
export function lineage(tree, node) {
  if (tree === node) return [tree];
  return [tree, ...lineage(tree.children.find((child) => covers(child, node)), node)];
}

export const parentOf = (tree, node) => lineage(tree, node).at(-2);

/** The nodes that cover a span, from the root down. */
export function covering(tree, span) {
  const child = tree.children?.find((each) => covers(each, span));
  return child ? [tree, ...covering(child, span)] : [tree];
}

/** What stands in a tree for a node of another version of it. */
export function counterpart(tree, node) {
  const around = covering(tree, node);
  if (!node.children) return around.at(-1);
  const phrases = around.filter((each) => each.children);
  return phrases.find((each) => matches(each, constituentOf(node))) ?? phrases.at(-1);
}

/** Children and silent subtrees, in order. A silent one whose place is now inside a child follows that child. */
export function contentsOf({ children, silent }) {
  const place = (each) => (each.tree ? each.at - 0.5 : each.start);
  return [...children, ...silent].sort((first, second) => place(first) - place(second));
}

function signatures(node, parent) {
  if (!node.children) return [[node, `${node.start} ${node.label}`]];
  const category = categoryOf(node.label);
  const own = [node, `${node.start} ${node.end} ${category} in ${parent}`];
  return [own, ...node.children.flatMap((child) => signatures(child, category))];
}

/** The nodes that the earlier tree lacks, or has under another category. */
export function differences(tree, earlier) {
  const known = new Set(signatures(earlier).map(([, signature]) => signature));
  return new Set(signatures(tree).flatMap(([node, signature]) => (known.has(signature) ? [] : [node])));
}
