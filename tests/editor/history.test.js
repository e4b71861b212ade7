import assert from "node:assert/strict";
import { test } from "node:test";

import { History } from "../../static/editor/shell/history.js";

test("undo and redo walk the values, and stop at the ends", () => {
  const history = new History("a");
  history.push("b");
  const steps = ["undo", "undo", "redo", "redo"].map((step) => [history[step](), history.value]);
  assert.deepEqual(steps, [[true, "a"], [false, "a"], [true, "b"], [false, "b"]]);
});

test("a new value ends redo, but an equal one is no step", () => {
  const history = new History(["a"]);
  history.push(["b"]);
  history.undo();
  assert.equal(history.push(["a"]), false);
  assert.ok(history.atStart && history.redo() && history.undo());
  history.push(["c"]);
  assert.equal(history.redo(), false);
});
