// The dialogs: the list of keys, and the questions that a skip and a flag ask.

import { byId, element, kbd } from "../common/dom.js";

// A row that names an action is listed where the screen has it.
const SHARED_KEYS = [
  [["Enter"], "Save, and show the next item"],
  [["Ctrl+Z", "Ctrl+Shift+Z"], "Undo, redo"],
  [["Alt+↑", "Alt+↓"], "Reopen earlier items, and come back", "back"],
  [[">"], "Skip, with a reason", "skip"],
  [["!"], "Flag, with a comment", "flag"],
  [["Alt+M"], "Notices: replies to your flags, and labels that could not be saved", "notices"],
  [["Alt+R"], "Split or merge tokens or sentences", "repair"],
  [["+"], "Expand this token into its words, or contract them again", "expand"],
  [["F1"], "Open or close the guidelines"],
  [["F4"], "Open or close the item's document"],
  [["?"], "This list"],
  [["Esc"], "Cancel, or leave the editor for the buttons"],
];

function listKeys(list, rows) {
  for (const [keys, meaning] of rows) {
    list.append(element("dt", {}, ...keys.map(kbd)), element("dd", {}, meaning));
  }
}

export function prepareDialogs(taskKeys, actions, closed) {
  listKeys(byId("task-keys"), taskKeys);
  listKeys(byId("shared-keys"), SHARED_KEYS.filter(([, , action]) => !action || action in actions));
  for (const dialog of document.querySelectorAll("dialog")) {
    // The "close" event comes a frame later. An Enter before it would press the button that opened the dialog.
    new MutationObserver(() => dialog.open || closed()).observe(dialog, { attributeFilter: ["open"] });
    dialog.querySelector("[data-close]").addEventListener("click", () => dialog.close());
    dialog.addEventListener("keydown", (event) => {
      if (event.key !== dialog.dataset.key) return;
      event.preventDefault();
      event.stopPropagation();
      dialog.close();
    });
  }
}

/** Calls back in the very event that answers, so that the next key already finds the next item. */
export function ask(dialog, answered) {
  const form = dialog.querySelector("form");
  form.reset();
  form.onsubmit = (event) => {
    event.preventDefault();
    const answer = event.submitter?.value || form.elements.answer.value.trim();
    if (!answer) return;
    dialog.close();
    answered(answer);
  };
  dialog.showModal();
}
