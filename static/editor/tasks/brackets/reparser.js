// Parsing again under the annotator's constraints, and putting one of the parses in place of the tree. No DOM.

import { counted } from "../../common/dom.js";
import { readTrees } from "../../trees/bracket-text.js";
import { constituentOf, differences, isRequired, markDoubtful, phrasesOf, wordsOf } from "../../trees/tree.js";
import { mergeIntoParse } from "./parse-merge.js";

export const PARSES = 5;

const FAILURES = {
  unparsable: "No parse fits, so the tree is left as it was. Go on by hand, or release requirements with 0.",
  "too long": "This sentence is too long for the parser. Go on by hand.",
};

function constraintsOf({ tree, forbidden }) {
  const required = phrasesOf(tree).filter(isRequired);
  const tags = wordsOf(tree).map((node) => (isRequired(node) && node.label) || null);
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

  /** Calls `edit()`, which returns whether it made one, and parses again, as one step of undo. Without a parse, neither happens. */
  async constrain(edit) {
    const { value: before, change, amend } = this.#host;
    const restoreSelection = this.#state.selection.remember();
    if (!edit()) return;
    this.#baseline = before.tree;
    if (this.#host.value === before) return this.showParse(0, change);
    await this.showParse(0, amend, () => {
      amend(before);
      restoreSelection();
    });
  }

  /** Puts the parse of this rank in place of the tree, unless something else has been done by the time it comes. */
  async showParse(rank, store = this.#host.change, failed = () => {}) {
    const pending = (this.#pending = {});
    this.status = "Parsing…";
    const parses = this.parses ?? (await this.#fetch().catch((problem) => problem));
    if (pending !== this.#pending) return;
    this.cancel();
    if (parses[rank]) {
      this.#adopt(parses[rank], rank, store);
    } else {
      failed();
      this.#host.showMessage(parses.message ?? `The parser has only ${counted(parses.length, "parse")} of this sentence.`);
    }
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
    store({ ...before, tree: markDoubtful(mergeIntoParse(before, parse.tree), parse.doubtful) });
    this.#state.compareWith(this.#baseline);
    this.rank = rank;
    const [changed, lost] = [this.#state.changed.size, differences(this.#baseline, this.#host.value.tree).size];
    if (changed) this.status = `${counted(changed, "node")} changed`;
    else this.status = lost ? `${counted(lost, "bracket")} removed` : "No change";
  }
}
