// Labels and empty elements, as they are typed in a tree.

import assert from "node:assert/strict";
import { test } from "node:test";

import { lower, raise, remove } from "../../static/editor/trees/edits.js";
import { LabelTyping } from "../../static/editor/trees/label-typing.js";
import { lowerSilent, moveSilent, raiseSilent, removeSilent } from "../../static/editor/trees/silent-edits.js";
import { isSilent, nodesAndSilentOf, phrasesOf, wordsOf } from "../../static/editor/trees/tree.js";
import { named, typed } from "./support.js";
import { editing } from "./tree-support.js";

const NP = ["NP", "DT", "NN"];

/** The label set is open. `enter(text, mode)` types the text and Space. */
function typingIn(shape, label, { preset = [], lacksLabel = (node) => !node.label } = {}) {
  const parts = editing(shape, label);
  parts.host.labels.preset = preset;
  const typing = new LabelTyping(parts.host, parts.state, lacksLabel);
  function enter(text, mode) {
    if (mode) typing.beginFor(mode);
    for (const press of typed(`${text} `)) if (!typing.handleKey(press)) typing.type(press.texts);
  }
  return { ...parts, typing, enter };
}

test("without a label set, a prefix means a known category, and a capital a new one", () => {
  for (const [text, label] of [["n", "NP"], ["n-sbj", "NP-SBJ"], ["N", "N"], ["qp", "qp"]]) {
    const { selection, enter, shape } = typingIn(["S", NP, "JJ", "NNS"], "JJ");
    selection.extend(1);
    enter(text);
    assert.deepEqual(shape(), ["S", NP, [label, "JJ", "NNS"]]);
  }
});

test("a new name wraps a word that has a tag, and tags one that has none, or after F2", () => {
  for (const [tag, mode, expected] of [["RB", undefined, ["ADVP", "RB"]], ["", undefined, "ADVP"], ["RB", "relabel", "ADVP"]]) {
    const { enter, shape } = typingIn(["S", NP, tag], tag);
    enter("ADVP", mode);
    assert.deepEqual(shape(), ["S", NP, expected]);
  }
});

test("an open set is offered the preset, until it has names of its own kind", () => {
  const preset = ["NP", "VP", "/DT", "/NN"];
  assert.deepEqual(typingIn(["", "", ""], "", { preset }).typing.labels.names, preset);
  assert.deepEqual(typingIn(["", "N-A", "VBDI"], "", { preset }).typing.labels.names, ["NP", "VP", "/N-A", "/VBDI"]);
});

test("typing a phrase's category over its words keeps what is not typed", () => {
  for (const [text, label] of [["n", "NP-SBJ-1"], ["n-tmp", "NP-TMP-1"], ["n-2", "NP-SBJ-2"]]) {
    const { selection, enter, shape } = typingIn(["S", ["NP-SBJ-1", ["QP", "RB", "CD"]], "VBD"], "RB");
    selection.extend(1);
    enter(text);
    assert.deepEqual(shape(), ["S", [label, ["QP", "RB", "CD"]], "VBD"]);
  }
});

test("F2 gives a well-formed label", () => {
  const cases = [["NP-EXT", "-", "NP-EXT"], ["NP-SBJ-1", "-tmp", "NP-SBJ-TMP-1"], ["NP-SBJ-1", "-sbj-2", "NP-SBJ-2"], ["NP-1", "=2", "NP-1=2"], ["NP-SBJ", "n", "NP"]];
  for (const [before, text, after] of cases) {
    const { enter, shape } = typingIn(["S", [before, "NN"], "VBD"], before);
    enter(text, "relabel");
    assert.deepEqual(shape(), ["S", [after, "NN"], "VBD"]);
  }
});

test("F2 takes a label off only where a phrase needs none", () => {
  for (const [options, label] of [[{ lacksLabel: () => false }, ""], [{}, "NP"]]) {
    const { typing, shape } = typingIn(["S", NP, "VBD"], "NP", options);
    typing.beginFor("relabel");
    for (const key of ["Backspace", "Enter"]) typing.handleKey(named(key));
    assert.deepEqual([shape(), typing.active], [["S", [label, "DT", "NN"], "VBD"], false]);
  }
});

test("an empty element is added, wrapped, changed, and bracketed with its neighbour", () => {
  const { enter, selection, shape } = typingIn(["S", NP, ["VP", "TO", "VB"]], "VP");
  enter("-1", "empty");
  enter("n-sbj");
  assert.deepEqual(shape(), ["S", NP, ["NP-SBJ", "*-1"], ["VP", "TO", "VB"]]);
  enter("t-2", "empty");
  selection.extend(1);
  enter("s");
  assert.deepEqual(shape(), ["S", NP, ["S", ["NP-SBJ", "*T*-2"], ["VP", "TO", "VB"]]]);
});

test("an empty element takes a label of its own, as in the historical treebanks", () => {
  const { enter, shape } = typingIn(["IP", NP, "VB"], "VB");
  enter("con", "empty");
  enter("n-sbj", "relabel");
  assert.deepEqual(shape(), ["IP", NP, "NP-SBJ *con*", "VB"]);
});

test("arrows reach an empty element, which moves past one word or bracket at a time", () => {
  const { state, selection, shape } = typingIn(["S", "NN", "*", ["VP", "VB"]], "NN");
  selection.sideways(1);
  const later = () => state.edit((value, node) => moveSilent(value, node, 1)) && shape();
  assert.deepEqual([later(), later(), later(), later()], [["S", "NN", ["VP", "*", "VB"]], ["S", "NN", ["VP", "VB", "*"]], ["S", "NN", ["VP", "VB"], "*"], false]);
  state.edit(lowerSilent);
  assert.deepEqual(shape(), ["S", "NN", ["VP", "VB", "*"]]);
  state.edit(raiseSilent);
  state.edit(removeSilent);
  assert.deepEqual(shape(), ["S", "NN", ["VP", "VB"]]);
});

test("brackets that are removed and made again get their own empty elements back", () => {
  const before = ["SQ", "VBD", "*", ["S", "*", ["VP", "TO", "VB", "*"]]];
  const { host, state, selection, enter, shape } = typingIn(before, "S");
  state.edit(remove);
  state.edit(remove);
  host.labels.add(["S", "VP"]);
  for (const text of ["vp", "s"]) {
    selection.selectSpan({ start: 1, end: 3 });
    enter(text);
  }
  assert.deepEqual(shape(), before);
});

test("no sequence of moves and new brackets loses a word or an empty element", () => {
  let seed = 1;
  const choose = (list) => list[(seed = (seed * 48271) % 2147483647) % list.length];
  const leaves = (tree) => JSON.stringify(tree).match(/"word"/g).length;
  for (let trial = 0; trial < 100; trial++) {
    const { host, state, selection, enter } = typingIn(["S", "*", ["NP-SBJ", NP, "*", ["PP", "IN", NP]], ["VP", "*", "VB", ["S", "*", NP, "*"], "*"]], "S");
    for (let step = 0; step < 15; step++) {
      const anyNode = () => choose(nodesAndSilentOf(host.value.tree));
      selection.select(host.value.tree, anyNode());
      const silentEdits = [raiseSilent, lowerSilent, (value, node) => moveSilent(value, node, choose([1, -1]))];
      const edit = choose([...(isSilent(selection.node) ? silentEdits : [raise, lower, remove]), null, null]);
      if (!edit) choose([() => selection.extendTo(anyNode()), () => selection.extend(choose([1, -1])), () => {}])();
      assert.ok(selection.nodes.length);
      if (edit) state.edit(edit);
      else enter(choose(["n", "v", "s"]), "wrap");
      const { tree } = host.value;
      assert.deepEqual([wordsOf(tree).map((node) => node.start), leaves(tree)], [[0, 1, 2, 3, 4, 5, 6, 7], 6]);
      assert.ok(nodesAndSilentOf(tree).includes(selection.node));
      assert.ok(phrasesOf(tree).every(({ children, silent, start }) => silent.every(({ at }) => at === start || children.some((each) => each.end === at))));
    }
  }
});
