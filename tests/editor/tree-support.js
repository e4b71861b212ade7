// A tree editor's state without its DOM.

import { TreeState } from "../../static/editor/trees/tree-state.js";
import { contentsOf, isSilent, nodesOf } from "../../static/editor/trees/tree.js";
import { hostFor, valueOf } from "./support.js";

const silentShape = ({ label, word, children }) => (children ? [label, ...children.map(silentShape)] : label === "-NONE-" ? word : `${label} ${word}`);
const shapeOf = (node) => (isSilent(node) ? silentShape(node.tree) : node.children ? [node.label, ...contentsOf(node).map(shapeOf)] : node.label);

/** With the first node of this label selected. */
export function editing(shape, label, request, labels = null) {
  const host = hostFor(valueOf(shape), { item: { id: 1, tokens: [] }, request, labels });
  const state = new TreeState(host, (node) => !node.label);
  const { tree } = host.value;
  state.selection.select(tree, nodesOf(tree).find((node) => node.label === label));
  const required = () => nodesOf(host.value.tree).flatMap((node) => (node.fixed ? [node.label] : []));
  return { host, state, selection: state.selection, required, shape: () => shapeOf(host.value.tree) };
}
