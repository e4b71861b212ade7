// For generated label sets and tag sequences, typing each name and then Space gives exactly that sequence.

import assert from "node:assert/strict";
import { test } from "node:test";

import { fold } from "../../static/editor/common/label-set.js";
import { TagsState } from "../../static/editor/tasks/tags/state.js";
import { hostFor, named, typed } from "./support.js";

const CASES = 1000;
// Few characters, so that names collide. They include the page's keys and those of the model's alternatives.
const CHARACTERS = [..."nNoOsv  123-$,.?!>/éÉσςΣİ名😀"];

/** Returns a function that gives the same whole numbers below a limit for the same seed. */
function seeded(seed) {
  return (limit) => Math.floor(((seed = (seed * 48271) % 2147483647) / 2147483647) * limit);
}

function generate(below) {
  const oneOf = (list) => list[below(list.length)];
  const word = () => Array.from({ length: 1 + below(3) }, () => oneOf(CHARACTERS)).join("");
  const names = ["N"];
  const relatives = [
    word,
    () => oneOf(names) + word(),
    () => `${oneOf(names)} ${oneOf(names)}`,
    () => oneOf(names).toUpperCase(),
    () => oneOf(names).toLowerCase(),
  ];
  for (let count = below(12); count >= 0; count--) names.splice(below(names.length), 0, oneOf(relatives)().trim() || "v");
  return { labels: [...new Set(names)], tags: Array.from({ length: 1 + below(8) }, () => oneOf(names)) };
}

function tagger(labels, open, length) {
  const item = { hints: { alternatives: Array(length).fill(labels.slice(0, 3)) } };
  const host = hostFor(Array(length).fill(null), { labels, item });
  host.labels.open = open;
  const state = new TagsState(host, { marked: [], move() {} });
  const press = (presses) => presses.forEach((each) => assert.ok(state.handleKey(each), `${each.name} was left to the page`));
  return { host, state, press };
}

/** The name in full, and each prefix at which the editor shows it, as written or in lower case. */
function waysToType(name, labels, open) {
  const prefixes = [...name].map((_, index, characters) => characters.slice(0, index + 1).join(""));
  const shows = (prefix) => {
    const { state, press } = tagger(labels, open, 2);
    press(typed(prefix));
    return state.typing.text === prefix && state.typing.best === name;
  };
  return [name, ...prefixes.flatMap((prefix) => [prefix, prefix.toLowerCase()]).filter((prefix) => !prefix.endsWith(" ") && shows(prefix))];
}

for (const [way, choose] of [["in full", (ways) => ways[0]], ["by any prefix that shows it", (ways, below) => ways[below(ways.length)]]]) {
  test(`typing each name ${way}, then Space, gives exactly that sequence`, () => {
    const below = seeded(20240607);
    let secondSpaces = 0;
    for (let count = 0; count < CASES; count++) {
      const { labels, tags } = generate(below);
      const open = count % 4 === 0;
      const texts = tags.map((tag) => choose(waysToType(tag, labels, open), below));
      // The last token has no next one to move to, so one more shows a tag that spills over.
      const { host, press } = tagger(labels, open, tags.length + 1);
      texts.forEach((text, position) => {
        press(typed(`${text} `));
        // The rule gives a space to a name that it continues. Only then is another needed.
        const [next = ""] = texts[position + 1] ?? "";
        for (let spaces = " "; labels.some((name) => fold(name).startsWith(fold(text + spaces + next))); spaces += " ") {
          press([named("Space")]);
          secondSpaces++;
        }
      });
      assert.deepEqual(host.value, [...tags, null], JSON.stringify({ labels, open, texts, got: host.value }));
    }
    assert.ok(secondSpaces > 0);
  });
}
