// Gives the shell's actions their keys and their buttons.

import { listen } from "./keyboard.js";

export const focusEditor = (desk) => document.querySelector("dialog[open]") || desk.sheet?.editor.focus();

/** What every screen with an editor can do. `once`: a double click's second would act on the next item, unread. */
export const editingActions = (desk) => ({
  save: { keys: ["Enter"], needsItem: true, once: true, run: () => desk.save() },
  undo: { keys: ["Ctrl+z"], needsItem: true, run: () => desk.undo() },
  redo: { keys: ["Ctrl+Shift+z", "Ctrl+y"], needsItem: true, run: () => desk.redo() },
  guidelines: { keys: ["F1"], run: () => document.getElementById("guidelines-dialog").showModal() },
  keys: { keys: ["?"], run: () => document.getElementById("keys-dialog").showModal() },
  leave: { keys: ["Escape"], run: () => document.querySelector("[data-action=save]").focus() },
});

export function wire(desk, actions, keyboardOptions) {
  const commands = Object.values(actions).flatMap((action) => action.keys.map((key) => [key, action]));
  listen(desk, Object.fromEntries(commands), keyboardOptions);
  for (const control of document.querySelectorAll("[data-action]")) {
    const { run, once } = actions[control.dataset.action];
    control.addEventListener("click", ({ detail }) => (once && detail > 1) || run());
  }
  // A clicked button would keep the focus, and take the next Enter for itself.
  document.addEventListener("click", ({ target, detail }) => detail && target.closest("button") && focusEditor(desk));
}
