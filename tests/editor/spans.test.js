import assert from "node:assert/strict";
import { test } from "node:test";

import { resized, spanAt, without, withSpan } from "../../static/editor/tasks/spans/edits.js";
import { TypeKeys } from "../../static/editor/tasks/spans/type-keys.js";

const span = (start, end, type = "PER") => ({ start, end, type });
const SPANS = Object.freeze([span(0, 2), span(3, 4), span(6, 8)]);

test("a new span replaces those that it overlaps, but none that it only touches", () => {
  assert.deepEqual(withSpan(SPANS, span(2, 6, "ORG")), [span(0, 2), span(2, 6, "ORG"), span(6, 8)]);
  assert.deepEqual(withSpan(SPANS, span(1, 7, "ORG")), [span(1, 7, "ORG")]);
});

test("any token of a span finds it and deletes it, but not the one after", () => {
  assert.deepEqual([1, 2].map((position) => spanAt(SPANS, position)), [span(0, 2), undefined]);
  assert.deepEqual(without(SPANS, { start: 1, end: 3 }), SPANS.slice(1));
});

test("an edge stops at the ends of the sentence and leaves one token", () => {
  assert.deepEqual(resized(span(0, 2), "end", 1, 3), span(0, 3));
  assert.equal(resized(span(0, 2), "end", 1, 2), undefined);
  assert.equal(resized(span(0, 2), "start", -1, 3), undefined);
  assert.equal(resized(span(1, 2), "start", 1, 3), undefined);
});

test("initials are given out first, and a later type takes no key away", () => {
  const keys = new TypeKeys();
  const types = ["PER", "PRODUCT", "RELIGION", "人名"];
  keys.assign(types);
  keys.assign(["ORG", ...types]);
  assert.deepEqual([...types, "ORG"].map((type) => keys.keyOf(type)), ["p", "o", "r", "4", "g"]);
  assert.equal(keys.typeOf("P"), "PER");
});
