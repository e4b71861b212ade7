// The names of categories and tags, and which of them typed text means.
// In the project's label set, a tag has a slash before it: NP, but /NN.

import { fold } from "../common/label-set.js";
import { categoryOf, functionTagsOf } from "./tree.js";

export const isTag = (name) => /^\/./.test(name);
export const withoutSlash = (name) => (isTag(name) ? name.slice(1) : name);
export const nameOf = ({ label, children }) => (children ? categoryOf(label) : `/${label}`);

/** The part of the text that spells a name: function tags follow only a category. */
const stem = (text, name) => (isTag(name) ? text : categoryOf(text));

/** The names of these kinds ("tag", "category") that the text may mean, likeliest first. */
export function candidates(labels, kinds, text) {
  const kindOf = (name) => (isTag(name) ? "tag" : "category");
  const rank = (name) => [
    withoutSlash(name) !== stem(text, name),
    fold(withoutSlash(name)) !== fold(stem(text, name)),
    kinds.indexOf(kindOf(name)),
    name.length,
    !name.endsWith("P"),
  ];
  const compare = (first, second) => rank(first).map((score, index) => score - rank(second)[index]).find(Boolean) ?? 0;
  const fits = (name) => kinds.includes(kindOf(name)) && fold(withoutSlash(name)).startsWith(fold(stem(text, name)));
  const found = labels.names.filter(fits).sort(compare);
  const isKnown = found.some((name) => fold(withoutSlash(name)) === fold(stem(text, name)));
  if (!labels.open || !text || isKnown) return found;
  return [kinds[0] === "tag" ? `/${text}` : categoryOf(text), ...found];
}

/** The label for a name, with the function tags that were typed after it, in capitals if the name is. */
export function labelFor(name, text) {
  if (isTag(name)) return withoutSlash(name);
  const functionTags = functionTagsOf(text);
  return name + (name === name.toUpperCase() ? functionTags.toUpperCase() : functionTags);
}
