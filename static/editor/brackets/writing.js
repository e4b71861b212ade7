// Writing the editor's value as bracket text.

import { isId, MISSING } from "./reading.js";
import { escape, spell } from "./spelling.js";
import { contentsOf, lacksLabel } from "./tree.js";

// No label or escaped token holds a tab.
const CARET = "\t";

const writeSilent = ({ label, word, children }) => `(${label} ${word ?? children.map(writeSilent).join(" ")})`;

function topOf({ tree, outer }) {
  if (tree.enclosing && !tree.label) return { ...tree, silent: [...tree.silent, ...outer] };
  return outer.length ? { label: "", enclosing: true, children: [tree], silent: outer } : tree;
}

/** `gap(siblings, depth)` is the white space before the last of some siblings. */
function write(value, tokens, gap, marked) {
  const hasId = value.outer.some(({ tree }) => isId(tree));
  function written(node, depth) {
    if (node.tree) return writeSilent(node.tree);
    const label = escape(node.label) || (lacksLabel(node) ? MISSING : "");
    const opening = `${node === marked ? CARET : ""}(${label}`;
    if (!node.children) return `${opening} ${spell(label, tokens[node.start], hasId)})`;
    const contents = contentsOf(node);
    const parts = contents.map((child, place) => gap(contents.slice(0, place + 1), depth + 1) + written(child, depth + 1));
    return `${opening}${parts.join("")})`;
  }
  return written(topOf(value), 0);
}

export const writeTree = (value, tokens) => write(value, tokens, () => " ");

/** Returns the text with a line for each phrase, and the offset at which a node begins. */
export function writeForEditing(value, tokens, node) {
  const gap = (siblings, depth) => (siblings.slice(-2).some((each) => each.children) ? `\n${"  ".repeat(depth)}` : " ");
  const text = write(value, tokens, gap, node);
  return [text.replace(CARET, ""), Math.max(text.indexOf(CARET), 0)];
}
