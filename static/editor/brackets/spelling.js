// How a leaf is written, and what marks it as holding no token. The rules are those of models/trees/spelling.py.

import { categoryOf } from "./tree.js";

export const EMPTY = "-NONE-";
const BRACKETS = { "(": "-LRB-", ")": "-RRB-" };
const PENN_SPELLINGS = { "{": "-LCB-", "}": "-RCB-", "[": "-LSB-", "]": "-RSB-", "/": "\\/", "*": "\\*", " ": "_" };
const LOOKS_EMPTY = /^(0|\*|\*[A-Za-z?]+\*)([-=][A-Z0-9]+)*$/;
const TRACE = /^(\*(T|ICH|con|exp|pro|arb)\*([-=][A-Z0-9]+)*|\*-[0-9]+)$/;
const NULL_OPERATOR = /^(C|W(N|P|ADJ|ADV|Q)P)$/;

const coded = (character) => `-U+${character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}-`;

export const escape = (text) => text.replace(/[\s\x1c-\x1f\x85()]/g, (found) => BRACKETS[found] ?? coded(found));

function unescape(written) {
  return written.replace(/-([LR])RB-|-U\+([0-9A-F]{4,5})-/g, (_, side, code) =>
    side ? { L: "(", R: ")" }[side] : String.fromCodePoint(parseInt(code, 16)),
  );
}

export function spells(written, token) {
  const penn = token.replace(/[{}[\]/* ]/g, (found) => PENN_SPELLINGS[found]);
  return unescape(written) === token || [token, escape(token), escape(penn)].includes(written);
}

/** Going by the leaf alone. `hasId` says whether the outer bracket holds an ID node. */
export function isSilent(tag, written, hasId) {
  if (written.startsWith("-U+")) return false;
  if (tag === EMPTY || tag === "CODE" || (tag === "ID" && hasId)) return true;
  if (!LOOKS_EMPTY.test(written)) return false;
  if (hasId) return written[0] === "*" || (written === "0" && !["NUM", "CD"].includes(categoryOf(tag)));
  return TRACE.test(written) || (written === "0" && NULL_OPERATOR.test(categoryOf(tag)));
}

export const mayBeSilent = (tag, written) => [EMPTY, "ID", "CODE"].includes(tag) || LOOKS_EMPTY.test(written);

/** A token as a leaf that is never taken for an empty element. */
export function spell(tag, token, hasId) {
  const [first, ...rest] = token;
  return isSilent(tag, escape(token), hasId) ? coded(first) + escape(rest.join("")) : escape(token);
}
