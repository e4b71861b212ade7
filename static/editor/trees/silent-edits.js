// Edits of empty elements and other silent subtrees. They are called as those in edits.js are.

import { EditError } from "./edits.js";
import { contentsOf, parentOf, replaceIn, setContents } from "./tree.js";

const EMPTY_TAG = "-NONE-";

/** Whether the server takes such a leaf for an empty element under any label: see models/trees/spelling.py. */
export const looksEmpty = (text) => /^(0|\*|\*[A-Za-z?]+\*)([-=][A-Z0-9]+)*$/.test(text);

export const leavesOf = (tree) => tree.children?.flatMap(leavesOf) ?? [tree];

/** Before a node, or first in the root. */
export function addEmpty(value, node, word) {
  const made = { tree: { label: EMPTY_TAG, word } };
  const parent = parentOf(value.tree, node);
  if (parent) replaceIn(parent, node, made, node);
  else setContents(node, [made, ...contentsOf(node)]);
  return made;
}

/** The subtree must have one leaf. */
export function respell(node, word) {
  leavesOf(node.tree)[0].word = word;
  return node;
}

export function relabelSilent(node, label) {
  const { word } = node.tree;
  if (word && !looksEmpty(word)) throw new EditError(`Under another label, “${word}” would be a word.`);
  node.tree.label = label;
  return node;
}

/** A phrase loses its bracket, and a leaf goes. */
export function removeSilent(value, node) {
  const parent = parentOf(value.tree, node);
  const inside = (node.tree.children ?? []).map((tree) => ({ tree }));
  replaceIn(parent, node, ...inside);
  return inside[0] ?? parent;
}

/** Past the next (1) or previous (-1) word or bracket. */
export function moveSilent(value, node, step) {
  const parent = parentOf(value.tree, node);
  const beside = contentsOf(parent)[contentsOf(parent).indexOf(node) + step];
  const grandparent = parentOf(value.tree, parent);
  if (!beside && !grandparent) throw new EditError(`This is as ${step > 0 ? "late" : "early"} as it can go.`);
  const afterPassing = (...passed) => (step > 0 ? [...passed, node] : [node, ...passed]);
  replaceIn(parent, node);
  delete node.from;
  if (!beside) replaceIn(grandparent, parent, ...afterPassing(parent));
  else if (!beside.children) replaceIn(parent, beside, ...afterPassing(beside));
  else setContents(beside, step > 0 ? [node, ...contentsOf(beside)] : [...contentsOf(beside), node]);
  return node;
}

export function raiseSilent(value, node) {
  const parent = parentOf(value.tree, node);
  if (parent === value.tree) throw new EditError("This is as high as it can go.");
  if (node.at !== parent.start && node.at !== parent.end) throw new EditError("It stands between words of its phrase. { and } move it.");
  const step = node.at === parent.end ? 1 : -1;
  while (parent.silent.includes(node)) moveSilent(value, node, step);
  return node;
}

/** Into the phrase before it, or else the one after. */
export function lowerSilent(value, node) {
  const parent = parentOf(value.tree, node);
  const target = parent.children.find((each) => each.children && (each.end === node.at || each.start === node.at));
  if (!target) throw new EditError("There is no phrase beside this to attach it to.");
  const step = target.start === node.at ? 1 : -1;
  while (parent.silent.includes(node)) moveSilent(value, node, step);
  return node;
}
