// A tree editor's draft over repaired tokens: see ../repair/draft-transfer.js.

import { shifted } from "../common/values.js";
import { phrase, word } from "./tree.js";

/** Each new word goes where the first of its old ones was. A phrase left without words goes, and its silent subtrees move up. */
export function transfer({ tree, outer, forbidden, ...rest }, { origins, covering, boundary }) {
  let next = 0;
  const moved = (silent) => silent.map((each) => ({ ...each, at: boundary(each.at) })).filter(({ at }) => at !== undefined);
  function rebuilt(node) {
    if (!node.children) {
      const nodes = [];
      for (const { end } = covering(node); next < end; next++) {
        nodes.push(origins[next] === undefined ? word("", next) : { ...node, ...word(node.label, next) });
      }
      return { nodes, silent: [] };
    }
    const parts = node.children.map(rebuilt);
    const nodes = parts.flatMap((part) => part.nodes);
    const silent = [...moved(node.silent), ...parts.flatMap((part) => part.silent)];
    return nodes.length ? { nodes: [{ ...node, ...phrase(node.label, nodes, silent) }], silent: [] } : { nodes, silent };
  }
  const [root] = rebuilt(tree).nodes;
  const alone = root.enclosing && !root.silent.length && root.children.length === 1 && root.children[0].children;
  const stillForbidden = forbidden.map((each) => ({ ...each, ...covering(each) })).filter(({ start, end }) => start < end);
  return { ...rest, tree: alone ? root.children[0] : root, outer: moved(outer), forbidden: stillForbidden };
}

/** Both go under a phrase that is yet to be labelled. */
export function concatenate(first, second, length) {
  const silentLater = (silent) => silent.map((each) => ({ ...each, at: each.at + length }));
  const later = (node) => ({
    ...shifted(node, length),
    ...(node.children && { children: node.children.map(later), silent: silentLater(node.silent) }),
  });
  const tops = [first.tree, later(second.tree)];
  const children = tops.flatMap((top) => (top.label ? [top] : top.children));
  return {
    ...second,
    ...first,
    tree: phrase("", children, tops.flatMap((top) => (top.label ? [] : top.silent))),
    outer: [...first.outer, ...silentLater(second.outer)],
    forbidden: [...first.forbidden, ...second.forbidden.map(later)],
  };
}
