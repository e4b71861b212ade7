// The names of categories and tags, and which of them typed text means.
// In the project's label set, a tag has a slash before it: NP, but /NN.

import { fold, LabelSet, withNewName } from "../common/label-set.js";
import { categoryOf, functionTagsOf, hasTag, nodesOf } from "./tree.js";

export const isTag = (name) => /^\/./.test(name);
export const withoutSlash = (name) => (isTag(name) ? name.slice(1) : name);
export const nameOf = ({ label, children }) => (children ? categoryOf(label) : `/${label}`);

export const namesIn = (tree) => nodesOf(tree).filter(hasTag).map(nameOf);

/** The project's names. An open set is also offered the preset's tags, or its categories, until it has one that the preset lacks. */
export function offeredLabels({ names, open, preset }) {
  const foreign = names.filter((name) => !preset.includes(name));
  const starters = open ? preset.filter((name) => !foreign.some((other) => isTag(other) === isTag(name))) : [];
  return new LabelSet([...starters, ...names], open);
}

/** The part of the text that spells a name: function tags follow only a category. */
const stem = (text, name) => (isTag(name) ? text : categoryOf(text));

/** The names of these kinds ("tag", "category") that the text may mean, likeliest first. An open set adds one of `newKind`. */
export function candidates(labels, kinds, text, newKind = kinds[0]) {
  const kindOf = (name) => (isTag(name) ? "tag" : "category");
  const isSpelt = (name) => fold(withoutSlash(name)) === fold(stem(text, name));
  const rank = (name) => [withoutSlash(name) !== stem(text, name), !isSpelt(name), kinds.indexOf(kindOf(name)), name.length, !name.endsWith("P")];
  const compare = (first, second) => rank(first).map((score, index) => score - rank(second)[index]).find(Boolean) ?? 0;
  const fits = (name) => kinds.includes(kindOf(name)) && fold(withoutSlash(name)).startsWith(fold(stem(text, name)));
  if (/[\s()]/.test(text)) return [];
  const known = labels.names.filter(fits).sort(compare);
  const added = newKind === "tag" ? `/${text}` : categoryOf(text);
  return labels.open && text && kindOf(added) === newKind ? withNewName(known, added, known.some(isSpelt)) : known;
}

/** -SBJ and -1 for NP-SBJ-1. */
export const partsOf = (label) => functionTagsOf(label).match(/[-=][^-=]+/g) ?? [];

/** -SBJ-TMP and -1 for NP-SBJ-1-TMP. */
function tagsAndIndices(label) {
  const parts = [...new Set(partsOf(label))];
  const isIndex = (part) => /^.\d+$/.test(part);
  // Of two indices with the same sign, the later corrects the earlier.
  const indices = new Map(parts.filter(isIndex).map((part) => [part[0], part]));
  return [parts.filter((part) => !isIndex(part)).join(""), [...indices.values()].join("")];
}

/** A typed label, with the function tags or the indices of the phrase's old one where it has none. */
export function withKeptParts(label, old) {
  const [typed, kept] = [label, old].map(tagsAndIndices);
  return categoryOf(label) + (typed[0] || kept[0]) + (typed[1] || kept[1]);
}

/** The label for a name, with the function tags that were typed after it: in capitals if the name is, and indices last. */
export function labelFor(name, text) {
  if (isTag(name)) return withoutSlash(name);
  return name + tagsAndIndices(name === name.toUpperCase() ? text.toUpperCase() : text).join("");
}

/** Adds a function tag or an index to a label, or takes it away. */
export function toggled(label, part) {
  const parts = partsOf(label).includes(part) ? partsOf(label).filter((each) => each !== part) : [...partsOf(label), part];
  return categoryOf(label) + tagsAndIndices(categoryOf(label) + parts.join("")).join("");
}
