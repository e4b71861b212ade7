// Edits by hand. Each changes a copy of the editor's value (see tree.js), and returns the node to select.
// What an edit makes is required of the parser, and what it takes away is forbidden.

import { covers, overlap, same, sameSpan } from "../common/values.js";
import { nameOf } from "./names.js";
import { categoryOf, constituentOf, covering, matches, nodesOf, parentOf, pathTo, phrase, phrasesOf } from "./tree.js";

// In Penn style, a modifier after one of these belongs to the phrase inside it or to one around it.
const PASSED_OVER = ["PP", "SBAR", "S"];

/** An edit that cannot be made. Its message is for the annotator. */
export class EditError extends Error {}

/** Applies `edit(copy, node)`, and returns the new value and the node to select in it. */
export function edited(value, node, edit) {
  const copy = structuredClone(value);
  const selected = edit(copy, nodesOf(copy.tree)[nodesOf(value.tree).indexOf(node)]);
  const phrases = phrasesOf(copy.tree);
  for (const each of phrases.toReversed()) {
    Object.assign(each, { start: each.children[0].start, end: each.children.at(-1).end });
  }
  copy.forbidden = copy.forbidden.filter((constituent) => !phrases.some((each) => matches(each, constituent)));
  return { value: copy, node: selected };
}

export function fix(node) {
  node.fixed = true;
  delete node.doubtful;
  return node;
}

export function relabel(node, label) {
  node.label = label;
  return fix(node);
}

function forbid(value, node) {
  if (node.label && !value.forbidden.some((each) => matches(node, each))) value.forbidden.push(constituentOf(node));
}

export function allow(value, constituent) {
  value.forbidden = value.forbidden.filter((each) => !same(each, constituent));
}

function replace(value, node, replacement) {
  const siblings = parentOf(value.tree, node)?.children;
  if (siblings) siblings[siblings.indexOf(node)] = replacement;
  else value.tree = replacement;
  return replacement;
}

function dissolve(parent, node) {
  parent.children.splice(parent.children.indexOf(node), 1, ...node.children);
  parent.silent.push(...node.silent);
}

export const wrapNode = (value, node, label) => replace(value, node, fix(phrase(label, [node])));

/** Makes a phrase of any span. The brackets that cross it give way. */
export function wrapSpan(value, span, label) {
  const parent = covering(value.tree, span).findLast((node) => node.children);
  if (sameSpan(parent, span)) {
    if (!label) return fix(parent);
    if (!parent.label || categoryOf(parent.label) === categoryOf(label)) return relabel(parent, label);
  }
  const crosses = (node) => overlap(node, span) && !covers(span, node);
  while (parent.children.some(crosses)) dissolve(parent, parent.children.find(crosses));
  const inside = parent.children.filter((node) => covers(span, node));
  const made = fix(phrase(label, inside));
  parent.children.splice(parent.children.indexOf(inside[0]), inside.length, made);
  return made;
}

export function remove(value, node) {
  if (!node.children) throw new EditError("A word has no bracket of its own. ↑ selects its phrase.");
  const parent = parentOf(value.tree, node);
  const [first, ...others] = node.children;
  forbid(value, node);
  if (parent) {
    dissolve(parent, node);
  } else if (first.children && !others.length) {
    first.silent.push(...node.silent);
    value.tree = first;
  } else {
    value.tree = phrase("", node.children, node.silent);
    return value.tree;
  }
  return first;
}

/** Puts a tree that was read from text in place of the value's, and returns it. */
export function rewrite(value, { tree, outer }) {
  const olds = nodesOf(value.tree);
  for (const node of nodesOf(tree)) {
    const old = olds.find((each) => sameSpan(each, node) && nameOf(each) === nameOf(node));
    if (old?.doubtful) node.doubtful = true;
    if (old ? old.fixed : node.label) fix(node);
  }
  const phrases = phrasesOf(tree);
  for (const old of phrasesOf(value.tree)) {
    if (!phrases.some((node) => matches(node, constituentOf(old)))) forbid(value, old);
  }
  Object.assign(value, { tree, outer });
  return tree;
}

/** Drops what is required and forbidden within a span. */
export function release(value, span) {
  for (const node of nodesOf(value.tree)) if (covers(span, node)) delete node.fixed;
  value.forbidden = value.forbidden.filter((constituent) => !covers(span, constituent));
}

const isPassedOver = (node) => PASSED_OVER.includes(categoryOf(node.label));

/** Takes the node out of its parent, with the siblings after it unless it is the first. Returns whether it went right. */
function stepUp(value, parent, grandparent, node) {
  const index = parent.children.indexOf(node);
  forbid(value, parent);
  if (parent.children.length === 1) {
    dissolve(grandparent, parent);
    return false;
  }
  const moved = index ? parent.children.splice(index) : parent.children.splice(0, 1);
  grandparent.children.splice(grandparent.children.indexOf(parent) + (index ? 1 : 0), 0, ...moved);
  const [only, ...others] = parent.children;
  if (!others.length && only.children && categoryOf(only.label) === categoryOf(parent.label)) dissolve(parent, only);
  return index > 0;
}

/** Attaches a node higher. With `oneLevel`, by exactly one level. */
export function raise(value, node, oneLevel) {
  const above = pathTo(value.tree, node).slice(0, -1);
  if (above.length < 2) throw new EditError("This is as high as it can go.");
  let continues;
  do {
    continues = stepUp(value, above.pop(), above.at(-1), node) && !oneLevel && node.children;
  } while (continues && above.length > 1 && isPassedOver(above.at(-1)));
  return node.children ? fix(node) : node;
}

/** A Penn NP takes no modifier after its head noun: a second NP holds both. */
function isBaseNounPhrase(node) {
  const isNounPhrase = (each) => each.children && categoryOf(each.label) === "NP";
  const coordinated = node.children.filter(isNounPhrase).length > 1 && isNounPhrase(node.children.at(-1));
  return isNounPhrase(node) && (coordinated || !node.children.at(-1).children);
}

/** Attaches a node to the phrase before it, or else to the one after. With `oneLevel`, as a child of that very phrase. */
export function lower(value, node, oneLevel) {
  const parent = parentOf(value.tree, node);
  const siblings = parent?.children ?? [];
  const index = siblings.indexOf(node);
  let target = [siblings[index - 1], siblings[index + 1]].find((each) => each?.children);
  if (!target) throw new EditError("There is no phrase beside this to attach it to.");
  siblings.splice(index, 1);
  if (target.start > node.start) {
    target.children.unshift(node);
  } else {
    const modifies = !oneLevel && node.children;
    while (modifies && isPassedOver(target) && target.children.at(-1).children) target = target.children.at(-1);
    if (modifies && isBaseNounPhrase(target)) target.children = [phrase("NP", target.children, target.silent.splice(0))];
    target.children.push(node);
  }
  fix(target);
  if (siblings.length === 1 && categoryOf(siblings[0].label) === categoryOf(parent.label)) {
    dissolve(fix(parent), siblings[0]);
  }
  return node.children ? fix(node) : node;
}
