// With partial brackets, a model's tree is binary, and has more brackets than anyone would mark. So none of them is
// drawn or saved. They are proposals: spans that one key selects and another brackets.

import { covers, overlap, sameSpan } from "../../common/values.js";
import { phrasesOf } from "../../trees/tree.js";

const inOrder = (first, second) => first.start - second.start || first.end - second.end;
const equalsOrCrosses = (first, second) => overlap(first, second) && covers(first, second) === covers(second, first);

/** The phrases of several words that the model does not doubt, from the start of the sentence and the shortest first. */
export function proposalsIn(tree) {
  return phrasesOf(tree)
    .filter((node) => !node.doubtful && node.end - node.start > 1 && !sameSpan(node, tree))
    .sort(inOrder);
}

/** The one after or before the selection, of those that the tree neither has nor crosses. */
export function nextProposal(proposals, { tree, span }, step) {
  const phrases = phrasesOf(tree);
  const open = proposals.filter((each) => !phrases.some((node) => equalsOrCrosses(node, each)));
  const ordered = step > 0 ? open : open.toReversed();
  return ordered.find((each) => step * inOrder(each, span) > 0) ?? ordered[0];
}
