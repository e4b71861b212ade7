// A tree editor's value, `{ tree, outer, forbidden }`, and ways to find things in it.
//
// Every node has `label`, `start` and `end`. A word's label is its tag, "" until it has one. A phrase also has
// `children`, and `silent`: its subtrees without tokens, such as empty elements, each `{ at, tree }` before token `at`.
// `fixed` marks a node that the parser must keep, `doubtful` one that it is unsure of, and `enclosing` a root that is
// only an outer bracket. `outer` has the silent subtrees beside the root, and `forbidden` what the parser must not make.

import { covers, sameSpan } from "../common/values.js";

export const word = (label, start) => ({ label, start, end: start + 1 });

export function phrase(label, children, silent = []) {
  return { label, start: children[0].start, end: children.at(-1).end, children, silent };
}

export const flatValue = (tags) => ({ tree: phrase("", tags.map(word)), outer: [], forbidden: [] });
export const isSilent = (content) => "tree" in content;

/** NP for NP-SBJ-1 and NP=2. */
export const categoryOf = (label) => /^[-=].*|^[^-=]*/s.exec(label)[0];
export const functionTagsOf = (label) => label.slice(categoryOf(label).length);

export const constituentOf = ({ start, end, label }) => ({ start, end, category: categoryOf(label) || null });

/** Whether a phrase is the constituent, whose category is null for any. */
export function matches(node, constituent) {
  return sameSpan(node, constituent) && [null, categoryOf(node.label)].includes(constituent.category);
}

/** Changes `tree`, and returns it. The server lists each as `[start, end, category]`. */
export function markDoubtful(tree, doubtful) {
  for (const node of phrasesOf(tree)) {
    if (!node.fixed && doubtful.some(([start, end, category]) => matches(node, { start, end, category }))) node.doubtful = true;
  }
  return tree;
}

/** In reading order, each phrase before its children. */
export const nodesOf = (node) => [node, ...(node.children ?? []).flatMap(nodesOf)];
export const phrasesOf = (tree) => nodesOf(tree).filter((node) => node.children);
export const wordsOf = (tree) => nodesOf(tree).filter((node) => !node.children);

/** The nodes from the root down to this one. */
export function pathTo(tree, node) {
  if (tree === node) return [tree];
  return [tree, ...pathTo(tree.children.find((child) => covers(child, node)), node)];
}

export const parentOf = (tree, node) => pathTo(tree, node).at(-2);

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

/** Children and silent subtrees, in order. A silent one whose position is now inside a child follows that child. */
export function contentsOf({ children, silent }) {
  const order = (each) => (isSilent(each) ? each.at - 0.5 : each.start);
  return [...children, ...silent].sort((first, second) => order(first) - order(second));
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
