import assert from "node:assert/strict";
import { test } from "node:test";

import { LabelSet } from "../../static/editor/common/label-set.js";
import { TagsState } from "../../static/editor/tasks/tags/state.js";
import { candidates, labelFor } from "../../static/editor/trees/names.js";
import { hostFor, named, typed } from "./support.js";

const UPOS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split(" ");
const PENN = "CC CD DT IN JJ NN NNP NNS PDT POS PRP PRP$ RB SYM TO VB VBD VBG $ , . -LRB- -RRB-".split(" ");

function tagger(length, labels, { marked = [], hints } = {}) {
  const host = hostFor(Array(length).fill(null), { labels, item: { hints } });
  const state = new TagsState(host, { marked, move: (position, key) => ({ ArrowRight: position + 1 })[key] });
  return { host, state, press: (...presses) => presses.flat().map((press) => state.handleKey(press)).at(-1) };
}

for (const [labels, text, expected] of [
  [UPOS, "sconj ", ["SCONJ", null, null]],
  [["NOUN", "VERB", "ADJ", "DET", "OTHER"], "noun ", ["NOUN", null, null]],
  [UPOS, "d n v pu ", ["DET", "NOUN", "VERB", "PUNCT"]],
  [PENN, "nn nns prp$ $ -l , ", ["NN", "NNS", "PRP$", "$", "-LRB-", ","]],
  [["21", "2", "?", "!"], "2 21 ? ! ", ["2", "21", "?", "!"]],
  [["N", "n", "V"], "n N v ", ["n", "N", "V"]],
  [["ΑΣΑ", "ΑΒ"], "ΑΣ ", ["ΑΣΑ"]],
  [["proper noun", "proper", "noun", "num"], "proper noun proper num proper  noun ", ["proper noun", "proper", "num", "proper", "noun"]],
  [null, "Noun verb noun 3sg v NNS NN ", ["Noun", "verb", "Noun", "3sg", "verb", "NNS", "NN"]],
]) {
  test(`typing "${text}" gives ${expected}`, () => {
    const { host, press } = tagger(expected.length, labels);
    press(typed(text));
    assert.deepEqual(host.value, expected);
  });
}

test("nothing is taken, and the cursor stays, until a key ends the name", () => {
  const { host, state, press } = tagger(2, UPOS);
  press(typed("v"));
  assert.deepEqual([state.typing.best, state.cursor, host.value], ["VERB", 0, [null, null]]);
});

test("text that names no tag stays, so that later tags cannot land on the wrong words", () => {
  const { host, state, press } = tagger(3, UPOS);
  press(typed("zadj noun "), named("ArrowRight"), named("Tab"));
  assert.equal(press(named("Enter")), true);
  assert.deepEqual([host.value, state.cursor], [[null, null, null], 0]);
  assert.match(host.messages.at(-1), /^No tag begins with “zadjnoun”/);
  press(named("Escape"), typed("adj "));
  assert.deepEqual(host.value, ["ADJ", null, null]);
});

test("Tab, a move and a click take the match", () => {
  const { host, state, press } = tagger(4, PENN);
  press(typed("nn"), named("ArrowRight"), typed("d"), named("Tab"), typed("j"));
  state.pointAt(0);
  assert.deepEqual(host.value, ["NN", "DT", "JJ", null]);
});

test("Enter takes the match, and only the next Enter is left to the page", () => {
  for (const text of ["v", "verb"]) {
    const { host, press } = tagger(1, UPOS);
    assert.deepEqual([press(typed(text), named("Enter")), press(named("Enter")), host.value], [true, false, ["VERB"]]);
  }
});

test("Backspace edits the text, and PageDown and PageUp show other matches", () => {
  const { host, press } = tagger(1, UPOS);
  press(typed("pr"), named("Backspace"), named("PageDown"), named("Space"));
  assert.deepEqual(host.value, ["PRON"]);
  const open = tagger(2, null);
  open.press(typed("nns nn"), named("PageUp"), named("Space"));
  assert.deepEqual(open.host.value, ["nns", "nn"]);
});

test("a key of another layout counts as the Latin letter in its place", () => {
  const { host, press } = tagger(1, UPOS);
  press({ name: "n", texts: ["т", "n"] }, { name: "u", texts: ["г", "u"] }, named("Space"));
  assert.deepEqual(host.value, ["NUM"]);
});

test("the page's keys are left to it, unless a tag begins with one", () => {
  assert.equal(tagger(1, UPOS).press(typed("?")), false);
  assert.equal(tagger(1, null).press(typed("?")), false);
  assert.equal(tagger(1, ["?"]).press(typed("?")), true);
});

test("a digit takes an alternative, and needs Alt if a tag begins with it", () => {
  const hints = { alternatives: [["NOUN", "VERB"]] };
  for (const [labels, key, tag] of [[UPOS, typed("2"), "VERB"], [["2", "VERB"], typed("2 "), "2"], [["2", "VERB"], named("Alt+2"), "VERB"]]) {
    const { host, press } = tagger(1, labels, { hints });
    press(key);
    assert.deepEqual(host.value, [tag]);
  }
});

test("Tab goes round the marked and the untagged tokens", () => {
  const { host, state, press } = tagger(4, UPOS, { marked: [3] });
  host.change(["X", null, "X", "X"]);
  const stops = ["Tab", "Tab", "Tab", "Shift+Tab"].map((key) => press(named(key)) && state.cursor);
  assert.deepEqual(stops, [1, 3, 1, 3]);
});

test("pasted text is typed letter by letter", () => {
  const { host, state } = tagger(2, ["名詞", "動詞"]);
  state.typing.retype("動詞 名詞 ");
  assert.deepEqual(host.value, ["動詞", "名詞"]);
});

test("in a tree, typed text means the likeliest name of the kinds that fit", () => {
  const labels = new LabelSet(["NX", "NP", "NAC", "/NN", "/NNS"], false);
  assert.deepEqual(candidates(labels, ["category"], "n"), ["NP", "NX", "NAC"]);
  assert.deepEqual(candidates(labels, ["tag", "category"], "n").slice(0, 3), ["/NN", "/NNS", "NP"]);
  assert.deepEqual(candidates(labels, ["tag"], "np"), []);
  assert.deepEqual(candidates(labels, ["category"], "np-sbj"), ["NP"]);
  assert.equal(labelFor("NP", "n-sbj"), "NP-SBJ");
  assert.deepEqual(candidates(new LabelSet([], true), ["tag"], "V"), ["/V"]);
});
