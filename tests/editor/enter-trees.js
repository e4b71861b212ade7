// Enters trees as bracket text in the brackets editor's logic, parses again and saves. tests/support/tree_entry.py runs
// it: the first line in has the work, each line out is a request to the server, and each later line in is its answer.

import { createInterface } from "node:readline";

import { initialValue } from "../../static/editor/tasks/brackets/editor.js";
import { Reparser } from "../../static/editor/tasks/brackets/reparser.js";
import { decodeItem } from "../../static/editor/shell/api.js";
import { decodeLabel, readTrees, writeTree } from "../../static/editor/trees/bracket-text.js";
import { release } from "../../static/editor/trees/edits.js";
import { TreeState } from "../../static/editor/trees/tree-state.js";
import { hostFor } from "./support.js";

const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const readLine = async () => JSON.parse((await lines.next()).value);

function request(...call) {
  console.log(JSON.stringify(call));
  return readLine();
}

const { entries, whole, released, rank } = await readLine();
for (const [leased, source] of entries) {
  const item = await decodeItem(leased, { decodeLabel }, request);
  const host = hostFor(initialValue(item), { item, request });
  const state = new TreeState(host, () => false);
  const reparser = new Reparser(host, state);
  state.keepText({ source, whole });
  state.applyText((await readTrees([source], item.tokens, request))[0]);
  if (released) state.edit((value) => release(value, value.tree) ?? value.tree);
  await reparser.showParse(rank);
  await request("PUT", `/items/${item.id}/annotation`, { label: writeTree(host.value, item.tokens) });
}
process.exit();
