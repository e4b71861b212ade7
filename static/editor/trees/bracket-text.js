// A tree to and from Penn notation. It is written here, so that saving needs no connection. Only the server reads it.

import { contentsOf, isSilent, NO_TAG, phrasesOf } from "./tree.js";

/** Stands for a label that is yet to be given, here and in models/trees/editor_tree.py. */
const MISSING = "???";
// No label or escaped token holds a tab.
const CARET = "\t";
const CACHED_LABELS = 50;
const decoded = new Map();

/** For each text, `{ tree, outer }` or `{ error: { offset, message } }`. `allowed` may list `categories` and `tags`. */
export const readTrees = (texts, tokens, request, allowed) => request("POST", "/trees", { texts, tokens, ...allowed });

/** Every renewal of the leases brings the same suggestions again, so the answers are cached. */
export async function decodeLabel(text, tokens, request) {
  const key = JSON.stringify([text, tokens]);
  if (decoded.size > CACHED_LABELS) decoded.clear();
  if (!decoded.has(key)) decoded.set(key, (await readTrees([text], tokens, request))[0]);
  return decoded.get(key);
}

const coded = (character) => `-U+${character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}-`;
const escape = (text) => text.replace(/[\s\x1c-\x1f\x85()]/g, (found) => ({ "(": "-LRB-", ")": "-RRB-" })[found] ?? coded(found));
const writeSilent = ({ label, word, children }) => `(${label} ${word ?? children.map(writeSilent).join(" ")})`;

/** The server never takes a leaf that begins with a coded character for an empty element. */
function writeToken(tag, token, treeHasSilent) {
  const ambiguous = tag === "-NONE-" || (treeHasSilent && (/^(ID|CODE)$/.test(tag) || /^(\*|0$|0[-=])/.test(token)));
  const [first, ...rest] = token;
  return ambiguous ? coded(first) + escape(rest.join("")) : escape(token);
}

function topOf({ tree, outer }) {
  if (tree.enclosing && !tree.label) return { ...tree, silent: [...tree.silent, ...outer] };
  return outer.length ? { label: "", enclosing: true, children: [tree], silent: outer } : tree;
}

/** `gap(siblings, depth)` is the white space before the last of some siblings. */
export function writeTree(value, tokens, { lacksLabel, gap = () => " ", caretAt } = {}) {
  const top = topOf(value);
  const hasSilent = phrasesOf(top).some((node) => node.silent.length);
  function written(node, depth) {
    if (isSilent(node)) return (node === caretAt ? CARET : "") + writeSilent(node.tree);
    const label = escape(node.label) || (lacksLabel?.(node) ? MISSING : node.children ? "" : NO_TAG);
    const opening = `${node === caretAt ? CARET : ""}(${label}`;
    if (!node.children) return `${opening} ${writeToken(label, tokens[node.start], hasSilent)})`;
    const contents = contentsOf(node);
    const parts = contents.map((child, index) => gap(contents.slice(0, index + 1), depth + 1) + written(child, depth + 1));
    return `${opening}${parts.join("")})`;
  }
  return written(top, 0);
}

/** Returns the text with a line for each phrase, and the offset at which a node begins. */
export function writeIndented(value, tokens, lacksLabel, node) {
  const gap = (siblings, depth) => (siblings.slice(-2).some((each) => each.children) ? `\n${"  ".repeat(depth)}` : " ");
  const text = writeTree(value, tokens, { lacksLabel, gap, caretAt: node });
  return [text.replace(CARET, ""), Math.max(text.indexOf(CARET), 0)];
}
