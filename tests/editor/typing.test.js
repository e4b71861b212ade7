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
  [UPOS, "dnovpu", "DET NOUN VERB PUNCT"],
  [UPOS, "aux cconj propn punct noun", "AUX CCONJ PROPN PUNCT NOUN"],
  [UPOS, "PROPnopunupropn", "PROPN NOUN PUNCT NUM PROPN"],
  [PENN, "dt nn nns nnvbd$-l,.", "DT NN NNS NN VBD $ -LRB- , ."],
  [PENN, "innnsd tprp$nn", "IN NNS DT TO PRP$ NN"],
  [["1", "2", "21", "?", "!"], "12 21?!", "1 2 21 ? !"],
  [["N", "n", "V"], "n N v", "n N V"],
  [Array.from({ length: 300 }, (_, number) => `T${number}`), "t299t2 t17 t170", "T299 T2 T17 T170"],
  [["NOUN-SG", "NOUN-PL", "NUM"], "nop noun-s nu", "NOUN-PL NOUN-SG NUM"],
  [null, "Noun verb noun 3sg", "Noun verb Noun 3sg"],
]) {
  test(`typing "${text}" gives ${expected}`, () => {
    const tags = expected.split(" ");
    const { host, state, press } = tagger(tags.length, labels);
    press(typed(text));
    state.typing.accept();
    assert.deepEqual(host.value, tags);
  });
}

test("a letter that begins no tag changes nothing, and is reported", () => {
  const { host, press } = tagger(1, UPOS);
  press(typed("z"));
  assert.deepEqual([host.value, host.messages], [[null], ["No tag begins with “z”."]]);
});

test("the page's keys are left to it, unless a tag begins with one", () => {
  assert.equal(tagger(1, UPOS).press(typed("?")), false);
  assert.equal(tagger(1, null).press(typed("?")), false);
  assert.equal(tagger(1, ["?"]).press(typed("?")), true);
});

test("a move keeps a tag that was typed in full, and drops a prefix", () => {
  const { host, press } = tagger(3, PENN);
  press(typed("nn"), named("ArrowRight"), typed("n"), named("ArrowRight"));
  assert.deepEqual(host.value, ["NN", null, null]);
});

test("Backspace and the arrows edit half-typed text", () => {
  const { host, press } = tagger(1, UPOS);
  press(typed("pr"), named("Backspace"), named("ArrowDown"), named("Space"));
  assert.deepEqual(host.value, ["PRON"]);
});

test("a digit takes an alternative, and needs Alt if a tag begins with it", () => {
  const hints = { alternatives: [["NOUN", "VERB"]] };
  for (const [labels, key, tag] of [[UPOS, typed("2"), "VERB"], [["2", "VERB"], typed("2"), "2"], [["2", "VERB"], named("Alt+2"), "VERB"]]) {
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
  state.typing.retype("動詞 名詞");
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
