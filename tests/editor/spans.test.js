import assert from "node:assert/strict";
import { test } from "node:test";

import { resized, spanAt, without, withSpan } from "../../static/editor/tasks/spans/edits.js";
import { SpansState } from "../../static/editor/tasks/spans/state.js";
import { hostFor, named, typed } from "./support.js";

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

const ENTER = named("Enter");

/** `keys` has the saved types, each with the key that the server gave it. */
function marker(keys, { open = false } = {}) {
  const host = hostFor([], { labels: open ? null : [], item: { tokens: [..."abcdef"] } });
  const details = Object.entries(keys).map(([type, key]) => [type, { key, colour: null, description: "" }]);
  host.labels.update(Object.keys(keys), Object.fromEntries(details));
  const state = new SpansState(host, {
    marked: [],
    move: (position, key) => ({ ArrowRight: position + 1 })[key],
    covering: (one, other) => ({ start: Math.min(one, other), end: Math.max(one, other) + 1 }),
  });
  return { host, state, press: (...presses) => presses.flat().map((press) => state.handleKey(press)).at(-1) };
}

test("the Enter after a name takes it, and only the next one is left to the page", () => {
  const { host, press } = marker({ PER: "p", ORG: "o" });
  assert.deepEqual([press(typed("/PER"), ENTER), host.value, press(ENTER)], [true, [span(0, 1)], false]);
});

for (const [keys, open, text, type] of [
  [{ TIME: "t", LOC: "l" }, true, "/Job title", "Job_title"],
  [{ Job: "j", TIME: "t" }, true, "/Job title", "Job_title"],
  [{ jobless: "j", TIME: "t" }, true, "/job title", "job_title"],
  [{ Job: "j", Job_title: "o", TIME: "t" }, false, "/job t", "Job_title"],
  [{ PRODUCT: "p" }, true, "/pr", "PRODUCT"],
  [{ PERSON: "p" }, true, "/PER", "PER"],
]) {
  test(`among ${Object.keys(keys)}, "${text}" gives ${type}, and after a space Enter saves`, () => {
    for (const ending of ["", " "]) {
      const { host, press } = marker(keys, { open });
      assert.equal(press(typed(text + ending), ENTER), ending === "");
      assert.deepEqual(host.value, [span(0, 1, type)]);
    }
  });
}

test("a move takes the name, and text that names no type holds back both a move and Enter", () => {
  const { host, state, press } = marker({ PER: "p", ORG: "o" });
  press(typed("/o"), named("ArrowRight"), typed("/xp"), named("ArrowRight"));
  assert.deepEqual([press(ENTER), host.value, state.cursor], [true, [span(0, 1, "ORG")], 1]);
});

test("keys are the server's, whatever the order of the types", () => {
  const { host, press } = marker({ PER: "e", PRODUCT: "p", 人名: "1" });
  press(typed("p"), named("ArrowRight"), typed("E"), named("ArrowRight"), typed("1"), named("ArrowRight"), typed("2"));
  assert.deepEqual(host.value.map(({ type }) => type), ["PRODUCT", "PER", "人名"]);
});

test("a type that is not saved yet has its initial as a key, unless another type may get that", () => {
  const { labels } = marker({ PER: "p" }, { open: true }).host;
  labels.add(["Job", "PRODUCT", "LOC", "LAW"]);
  assert.deepEqual(labels.names.map((name) => labels.keyOf(name)), ["p", "j", undefined, undefined, undefined]);
});

test("a second tap ends the selection, and a tap on a span chooses that span alone", () => {
  const { host, state, press } = marker({ PER: "p" });
  for (const position of [5, 4, 0, 2]) state.tap(position);
  press(typed("p"));
  for (const position of [1, 4]) state.tap(position);
  press(typed("p"));
  assert.deepEqual(host.value, [span(0, 3), span(4, 5)]);
});
