// Reading bracket text, by the rules of models/trees/notation.py.
//
// A bracket as written is `{ label, offset }` with either `word` or `children`. Silent subtrees keep that form.

import { EMPTY, isSilent, mayBeSilent, spells } from "./spelling.js";
import { phrase, word } from "./tree.js";

/** Stands in the text for a label that is yet to be given. */
export const MISSING = "???";
const OUTER = ["", "ROOT", "TOP"];
const MAX_LEVELS = 200;
const [NAME, GAP] = ["[^ \\t\\r\\n()]+", "[ \\t\\r\\n]"];
const PIECE = new RegExp(`\\(${GAP}*(${NAME})${GAP}+(${NAME})${GAP}*\\)|(\\()${GAP}*(${NAME})?|(\\))|${NAME}`, "dg");

export class NotationError extends Error {
  constructor(offset, message) {
    super(message);
    this.offset = offset;
  }
}

export const leavesOf = (bracket) => bracket.children?.flatMap(leavesOf) ?? [bracket];
export const isId = (bracket) => bracket.label === "ID" && !bracket.children;

function parse(text) {
  const opened = [{ children: [] }];
  for (const piece of text.matchAll(PIECE)) {
    const [written, tag, leaf, opening, label = "", closing] = piece;
    const offset = piece.index;
    const parent = opened.at(-1);
    const refuse = (message, at = offset) => {
      throw new NotationError(at, message);
    };
    if (closing) {
      if (opened.length === 1) refuse("This ) closes nothing.");
      if (!opened.pop().children.length) refuse("This bracket holds no tagged word.", parent.offset);
    } else if (!tag && !opening) {
      refuse(`“${written}” needs a bracket of its own with its tag, as in (NN cat).`);
    } else if (opened.length === 1 && parent.children.length) {
      refuse("A second tree starts here. Is there a ) too many before it?");
    } else if (tag) {
      parent.children.push({ label: tag, word: leaf, offset, wordOffset: piece.indices[2][0] });
    } else {
      if (opened.length > MAX_LEVELS) refuse(`This tree is deeper than the limit of ${MAX_LEVELS} levels.`);
      opened.push({ label, children: [], offset });
      parent.children.push(opened.at(-1));
    }
  }
  if (opened.length > 1) throw new NotationError(opened.at(-1).offset, "This ( is never closed.");
  if (!opened[0].children.length) throw new NotationError(0, "There is no tree.");
  return opened[0].children[0];
}

/** The top as one outer bracket without a label, however many enclosed it. */
function enclosed(bracket) {
  if (!bracket.children || !OUTER.includes(bracket.label)) return { label: "", children: [bracket] };
  return bracket.children.length > 1 ? { ...bracket, label: "" } : enclosed(bracket.children[0]);
}

function misplaced(written, due, tokens) {
  if (due === tokens.length) return `“${written}” follows the last word. Remove it.`;
  return `“${written}” stands where word ${due + 1}, “${tokens[due]}”, is due.`;
}

/** The leaves that hold tokens. The tokens settle which are silent, where the text alone would say otherwise. */
function align(top, tokens, end) {
  const leaves = leavesOf(top);
  const looksSilent = (leaf) => isSilent(leaf.label, leaf.word, top.children.some(isId));
  const trusted = leaves.filter((leaf) => !looksSilent(leaf)).length === tokens.length;
  const voiced = new Set();
  for (const leaf of leaves) {
    const due = voiced.size;
    if (looksSilent(leaf) && (trusted || leaf.label === EMPTY)) continue;
    if (due < tokens.length && spells(leaf.word, tokens[due])) voiced.add(leaf);
    else if (trusted || !mayBeSilent(leaf.label, leaf.word)) {
      throw new NotationError(leaf.wordOffset, misplaced(leaf.word, due, tokens));
    }
  }
  if (voiced.size === tokens.length) return voiced;
  throw new NotationError(end, `The tree ends before word ${voiced.size + 1}, “${tokens[voiced.size]}”.`);
}

const withoutOffsets = ({ label, word, children }) => ({ label, word, children: children?.map(withoutOffsets) });

function build(top, voiced, allows) {
  let position = 0;
  function nodeFor(bracket) {
    const label = bracket.label === MISSING ? "" : bracket.label;
    const [children, silent] = [[], []];
    for (const child of bracket.children ?? []) {
      if (leavesOf(child).some((leaf) => voiced.has(leaf))) children.push(nodeFor(child));
      else silent.push({ at: position, tree: withoutOffsets(child) });
    }
    const node = bracket.children ? phrase(label, children, silent) : word(label, position++);
    if (!label || allows(node)) return node;
    throw new NotationError(bracket.offset + 1, `${label} is not a ${node.children ? "category" : "tag"} of this project.`);
  }
  return nodeFor(top);
}

/**
 * Returns `tree`, and `outer`: the silent subtrees beside it in the outer bracket, such as its ID. Where that
 * bracket holds more than one phrase, it is the tree's root, marked `enclosing`. `allows(node)` checks each label.
 */
export function readTree(text, tokens, allows = () => true) {
  const top = enclosed(parse(text));
  const root = build(top, align(top, tokens, text.trimEnd().length - 1), allows);
  const [first, ...others] = root.children;
  const tree = first.children && !others.length ? first : { ...root, silent: [], enclosing: true };
  return { tree, outer: root.silent };
}
