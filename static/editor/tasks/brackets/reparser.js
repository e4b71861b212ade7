// Parsing again under the annotator's constraints, and putting one of the parses in index of the tree. No DOM.

import { counted } from "../../common/dom.js";
import { readTrees } from "../../trees/bracket-text.js";
import { constituentOf, differences, markDoubtful, phrasesOf, wordsOf } from "../../trees/tree.js";
import { mergeIntoParse } from "./parse-merge.js";

export const PARSES = 5;

const FAILURES = {
  unparsable: "The parser finds no tree that fits. Go on by hand, or release requirements with 0.",
  "too long": "This sentence is too long for the parser. Go on by hand.",
};

function constraintsOf({ tree, forbidden }) {
  const required = phrasesOf(tree).filter((node) => node.fixed);
  const tags = wordsOf(tree).map((node) => (node.fixed && node.label) || null);
  return { required: required.map(constituentOf), forbidden, tags, count: PARSES };
}

export class Reparser {
  /** What the parser is doing or last did, in words, and which of its parses is shown. */
  status = "";
  rank = null;
  #host;
  #state;
  #cache = new Map();
  /** The tree from before the annotator began to look through the parses. */
  #baseline = null;
  #pending = null;

  /** `state` is the TreeState. */
  constructor(host, state) {
    this.#host = host;
    this.#state = state;
    state.addEventListener("edit", () => {
      this.status = "";
      this.rank = this.#baseline = this.#pending = null;
    });
  }

  /** The parses that have already come for the present constraints, if any. */
  get parses() {
    return this.#cache.get(JSON.stringify(constraintsOf(this.#host.value)));
  }

  /** Makes an edit and parses again, as one step of undo. */
  async constrain(edit) {
    const before = this.#host.value;
    if (!this.#state.edit(edit)) return;
    this.#baseline = before.tree;
    await this.showParse(0, this.#host.value === before ? this.#host.change : this.#host.amend);
  }

  /** Puts the parse of this rank in place of the tree, unless something else has been done by the time it comes. */
  async showParse(rank, store = this.#host.change) {
    const pending = (this.#pending = {});
    this.status = "Parsing…";
    const parses = this.parses ?? (await this.#fetch().catch((problem) => problem));
    if (pending !== this.#pending) return;
    this.cancel();
    if (parses[rank]) this.#adopt(parses[rank], rank, store);
    else this.#host.showMessage(parses.message ?? `The parser has only ${counted(parses.length, "parse")} of this sentence.`);
    this.#host.redraw();
  }

  cancel() {
    if (this.#pending) this.status = "";
    this.#pending = null;
  }

  async #fetch() {
    const { item, request, value } = this.#host;
    const constraints = constraintsOf(value);
    const { outcome, parses } = await request("POST", `/items/${item.id}/parses`, constraints);
    if (!parses.length) throw new Error(FAILURES[outcome]);
    const read = await readTrees(parses.map((parse) => parse.label), item.tokens, request);
    const withTrees = parses.map((parse, rank) => ({ ...parse, tree: read[rank].tree }));
    this.#cache.set(JSON.stringify(constraints), withTrees);
    return withTrees;
  }

  #adopt(parse, rank, store) {
    const before = this.#host.value;
    this.#baseline ??= before.tree;
    store({ ...before, tree: markDoubtful(mergeIntoParse(before.tree, structuredClone(parse.tree)), parse.doubtful) });
    this.#state.compareWith(this.#baseline);
    this.rank = rank;
    const [changed, lost] = [this.#state.changed.size, differences(this.#baseline, this.#host.value.tree).size];
    if (changed) this.status = `${counted(changed, "node")} changed`;
    else this.status = lost ? `${counted(lost, "bracket")} removed` : "No change";
  }
}
