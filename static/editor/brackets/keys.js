// The rows of the list of keys.

import { partial } from "./tree.js";

const MOVES = [
  [["↑", "↓", "←", "→"], "Parent, first child, siblings"],
  [["Shift+←", "Shift+→"], "Select over siblings; with Ctrl, word by word across brackets"],
];
const EDITS = [
  [["F2"], "Relabel; begin with - to add a function tag"],
  [["Backspace"], "Remove the bracket, and keep its children"],
  [[",", "."], "Attach higher or lower; with Alt, by exactly one level"],
];
const TEXT = [[":"], "Edit as bracket text"];

const COMPLETE = [
  ...MOVES,
  [["Tab", "Shift+Tab"], "Next or previous node that is doubtful, unseen or without a label"],
  [["a–z"], "Wrap the selection in a phrase, or tag a word. Space or any move ends the label"],
  [["("], "Wrap a word in a phrase whose name is also a tag's"],
  ...EDITS,
  [["=", "-"], "Require or forbid this constituent, and parse again"],
  [["0"], "Release what is required and forbidden within the selection"],
  [["1–5"], "The best parses that keep your edits"],
  TEXT,
];
const PARTIAL = [
  ...MOVES,
  [["Space"], "Bracket the selected words. Mark the phrases that you are sure of: they need no label"],
  [["]", "["], "Select the next or previous bracket that the model proposes. It is saved only if you bracket it"],
  [["Tab", "Shift+Tab"], "Next or previous word that is unseen or without a tag"],
  [["a–z"], "Tag a word, or give a phrase a label if you wish. Space or any move ends it"],
  ...EDITS,
  TEXT,
];

export const keys = partial ? PARTIAL : COMPLETE;
