// Asking the parser for the best trees under the annotator's constraints.

import { carryOver } from "./carry.js";
import { readTree } from "./reading.js";
import { constituentOf, matches, phrasesOf, wordsOf } from "./tree.js";

export const PARSES = 5;

const FAILURES = {
  unparsable: "The parser finds no tree that fits. Go on by hand, or release requirements with 0.",
  "too long": "This sentence is too long for the parser. Go on by hand.",
};

export function markDoubtful(tree, doubtful) {
  for (const node of phrasesOf(tree)) {
    const isListed = doubtful.some(([start, end, category]) => matches(node, { start, end, category }));
    if (isListed && !node.fixed) node.doubtful = true;
  }
  return tree;
}

function questionAbout({ tree, forbidden }) {
  const required = phrasesOf(tree).filter((node) => node.fixed);
  const tags = wordsOf(tree).map((node) => (node.fixed && node.label) || null);
  return { required: required.map(constituentOf), forbidden, tags, count: PARSES };
}

export class Parses {
  #host;
  #answers = new Map();

  constructor(host) {
    this.#host = host;
  }

  /** The parses that have already come for this value's constraints, if any. */
  known(value) {
    return this.#answers.get(JSON.stringify(questionAbout(value)));
  }

  /** Resolves to `{ parses }`, best first, or to `{ failure }`, in words. */
  async ask(value) {
    const { item, request } = this.#host;
    const question = questionAbout(value);
    try {
      const { outcome, parses } = await request("POST", `/items/${item.id}/parses`, question);
      if (!parses.length) return { failure: FAILURES[outcome] };
      this.#answers.set(JSON.stringify(question), parses);
      return { parses };
    } catch (problem) {
      return { failure: problem.message };
    }
  }

  /** The value with a parse in place of its tree. */
  adopt(value, { label, doubtful }) {
    const { tree } = readTree(label, this.#host.item.tokens);
    return { ...value, tree: markDoubtful(carryOver(value.tree, tree), doubtful) };
  }
}
