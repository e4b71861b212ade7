// What the annotator's page and the reviewer's share: the config, the task's editor module, keys and buttons.

import { byId, element } from "../common/dom.js";
import { LabelSet } from "../common/label-set.js";
import { repairActions } from "../repair/repairs.js";
import { connect, decodingLabels } from "./api.js";
import { prepareDialogs } from "./dialogs.js";
import { openDocument } from "./document-view.js";
import { prepareGuidelines } from "./guidelines.js";
import { listen } from "./keyboard.js";

export const config = JSON.parse(byId("config").textContent);
export const labels = new LabelSet(config.labels, config.openLabels, config.label_details);
labels.preset = config.presetLabels;
/** docs/development/extending.md lists what this module exports. */
export const task = await import(config.module);
export const request = decodingLabels(connect(config.api, config.user), task);

// Editors measure what they draw, so their styles must be there first.
await new Promise((done) => {
  if (!task.stylesheet) return done();
  document.head.append(Object.assign(element("link", { rel: "stylesheet", href: task.stylesheet }), { onload: done, onerror: done }));
});

export const focusEditor = (session) => document.querySelector("dialog[open]") || session.current?.editor.focus();

/** Gives the shared actions, and the page's own, their keys and their buttons. */
export function bindActions(session, pageActions = {}) {
  const actions = {
    // `once`: the second click of a double click would act on the next item, unread.
    save: { keys: ["Enter"], needsItem: true, once: true, run: () => session.save() },
    undo: { keys: ["Ctrl+z"], needsItem: true, run: () => session.undo() },
    redo: { keys: ["Ctrl+Shift+z", "Ctrl+y"], needsItem: true, run: () => session.redo() },
    guidelines: { keys: ["F1"], run: prepareGuidelines(() => session.redraw()) },
    document: { keys: ["F4"], needsItem: true, run: () => openDocument(request, session.current.item) },
    keys: { keys: ["?"], run: () => byId("keys-dialog").showModal() },
    leave: { keys: ["Escape"], run: () => document.querySelector("[data-action=save]").focus() },
    ...(config.repairable && task.transfer && repairActions(session)),
    ...pageActions,
  };
  listen(session, Object.fromEntries(Object.values(actions).flatMap((action) => action.keys.map((key) => [key, action]))));
  prepareDialogs(task.keys, actions, () => focusEditor(session));
  for (const control of document.querySelectorAll("[data-action]")) control.hidden = !actions[control.dataset.action];
  // An editor may have such buttons too, which come and go with its item.
  document.addEventListener("click", ({ target, detail }) => {
    const action = actions[target.closest("[data-action]")?.dataset.action];
    if (action && !(action.once && detail > 1)) action.run();
  });
  // A clicked button would keep the focus, and take the next Enter for itself.
  document.addEventListener("click", ({ target, detail }) => detail && target.closest("button") && focusEditor(session));
  // A page that the Back button restores has missed what other tabs did.
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
  document.addEventListener("visibilitychange", () => session.current?.stopwatch[document.hidden ? "tick" : "resume"]());
}
