import assert from "node:assert/strict";
import { test } from "node:test";

import { transferDraft } from "../../static/editor/repair/draft-transfer.js";
import * as brackets from "../../static/editor/tasks/brackets/editor.js";
import * as spans from "../../static/editor/tasks/spans/editor.js";
import * as tags from "../../static/editor/tasks/tags/editor.js";
import { valueOf } from "./support.js";

/** Sentences are written "a b | c". */
function transferred(task, before, value, after) {
  const itemOf = (text) => ({ tokens: text.split(" ") });
  return transferDraft(task, { item: itemOf(before), value }, after.split(" | ").map(itemOf)).map((draft) => draft.value);
}

test("tags stay on the tokens that no repair touched, over several repairs", () => {
  assert.deepEqual(transferred(tags, "we cannot go they", [..."ABCD"], "we can not go | they stay"), [["A", null, null, "C"], ["D", null]]);
});

test("spans follow their characters, and a merged token goes to the earlier one", () => {
  const span = (start, end, type) => ({ start, end, type });
  const result = transferred(spans, "a b c d", [span(0, 1, "X"), span(1, 4, "Y")], "ab c | d");
  assert.deepEqual(result, [[span(0, 1, "X"), span(1, 2, "Y")], [span(0, 1, "Y")]]);
});

test("a tree keeps its empty elements and what the parser must and must not make", () => {
  const marked = (shape, end) => {
    const value = valueOf(shape);
    value.tree.children[0].fixed = true;
    return { ...value, forbidden: [{ start: 0, end, category: "VP" }] };
  };
  const result = transferred(brackets, "ab c", marked(["S", ["NP", "NN", "*"], "VB"], 1), "a b c");
  assert.deepEqual(result, [marked(["S", ["NP", "", "", "*"], "VB"], 2)]);
});

test("words that merge into their multiword token move nothing after them", () => {
  assert.deepEqual(transferred(tags, "geh zu dem Tor hin", [..."ABCDE"], "geh zum Tor hin"), [["A", null, "D", "E"]]);
});
