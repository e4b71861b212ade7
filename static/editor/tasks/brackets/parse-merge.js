// Copies to a new parse what the parser knows nothing of: function tags, silent leaves and requirements.

import { categoryOf, constituentOf, functionTagsOf, matches, pathTo, phrasesOf, wordsOf } from "../../trees/tree.js";

const sameCategory = (first, second) => categoryOf(first.label) === categoryOf(second.label);
const isSame = (old, node) => matches(node, constituentOf(old));
const sharesStart = (old, node) => sameCategory(old, node) && old.start === node.start;
const sharesEnd = (old, node) => sameCategory(old, node) && old.end === node.end;

/** Pairs old phrases with new ones, by each test in turn and outermost first. */
function pair(olds, news, tests) {
  const pairs = new Map();
  const free = new Set(news);
  for (const test of tests) {
    for (const old of olds.filter((each) => !pairs.has(each))) {
      const found = [...free].find((node) => test(old, node));
      if (free.delete(found)) pairs.set(old, found);
    }
  }
  return pairs;
}

/** A subject that has gained a modifier is now the outer of two NPs, and its function tags belong there. */
function outermostNew(tree, node, taken) {
  const parent = pathTo(tree, node).at(-2);
  return parent && !taken.has(parent) && sharesStart(node, parent) ? outermostNew(tree, parent, taken) : node;
}

/** Changes `tree`, and returns it. */
export function mergeIntoParse(oldTree, tree) {
  const counterparts = pair(phrasesOf(oldTree), phrasesOf(tree), [isSame, sharesStart, sharesEnd]);
  const taken = new Set(counterparts.values());
  for (const old of phrasesOf(oldTree)) {
    const counterpart = counterparts.get(old);
    const silentParent = counterparts.get(pathTo(oldTree, old).findLast((node) => counterparts.has(node))) ?? tree;
    silentParent.silent.push(...old.silent);
    if (!counterpart || !functionTagsOf(old.label)) continue;
    outermostNew(tree, counterpart, taken).label = categoryOf(counterpart.label) + functionTagsOf(old.label);
  }
  const required = phrasesOf(oldTree).filter((node) => node.fixed);
  for (const node of pair(required, phrasesOf(tree), [isSame]).values()) node.fixed = true;
  const oldWords = wordsOf(oldTree);
  for (const node of wordsOf(tree)) if (oldWords[node.start].fixed) node.fixed = true;
  return tree;
}
