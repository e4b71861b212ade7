// Puts the annotator's screen together. desk.js says what a task's editor must offer.

import { connect } from "./api.js";
import { Desk } from "./desk.js";
import { ask, prepareDialogs } from "./dialogs.js";
import { byId } from "./dom.js";
import { listen } from "./keyboard.js";
import { LabelSet } from "./label-set.js";
import { Outbox } from "./outbox.js";
import { Progress } from "./progress.js";
import { Recent } from "./recent.js";
import { say, showSheet, showState } from "./screen.js";
import { Shelf } from "./shelf.js";
import { Supply } from "./supply.js";

const config = JSON.parse(byId("config").textContent);
const task = await import(`./tasks/${config.task}.js`);

const request = connect(config.api, config.user);
const labels = new LabelSet(config.labels, config.openLabels);
const [drafts, unsent, finished] = ["draft", "outbox", "recent"].map((name) => new Shelf(config.draftKey, name));
const recent = new Recent(finished);
const outbox = new Outbox(unsent, request, recent);
const supply = new Supply(request, outbox);
const progress = new Progress(request, labels);
const desk = new Desk({ task, request, labels, drafts, recent, outbox, supply, say });

const isOverflowing = () => drafts.overflowing || unsent.overflowing;
const focusEditor = () => document.querySelector("dialog[open]") || desk.sheet?.editor.focus();

function askAboutItem(name) {
  const { sheet } = desk;
  ask(byId(`${name}-dialog`), (answer) => {
    // Another tab may have finished the item while the question was open.
    if (desk.sheet?.item.id === sheet.item.id) desk[name](answer);
    focusEditor();
  });
}

// `once`: the second click of a double click would act on the next item, unread.
const actions = {
  save: { keys: ["Enter"], needsItem: true, once: true, run: () => desk.save() },
  undo: { keys: ["Ctrl+z"], needsItem: true, run: () => desk.undo() },
  redo: { keys: ["Ctrl+Shift+z", "Ctrl+y"], needsItem: true, run: () => desk.redo() },
  back: { keys: ["Alt+ArrowUp"], run: () => desk.back() },
  forward: { keys: ["Alt+ArrowDown"], needsItem: true, run: () => desk.forward() },
  skip: { keys: [">"], needsItem: true, run: () => (desk.labelledBefore ? desk.leaveAsSaved() : askAboutItem("skip")) },
  flag: { keys: ["!"], needsItem: true, run: () => askAboutItem("flag") },
  guidelines: { keys: ["F1"], run: () => byId("guidelines-dialog").showModal() },
  keys: { keys: ["?"], run: () => byId("keys-dialog").showModal() },
  leave: { keys: ["Escape"], run: () => document.querySelector("[data-action=save]").focus() },
};

function wireMouse() {
  for (const control of document.querySelectorAll("[data-action]")) {
    const { run, once } = actions[control.dataset.action];
    control.addEventListener("click", ({ detail }) => (once && detail > 1) || run());
  }
  // A clicked button would keep the focus, and take the next Enter for itself.
  document.addEventListener("click", ({ target, detail }) => detail && target.closest("button") && focusEditor());
}

function noteActivity() {
  desk.sheet?.stopwatch.tick();
  supply.renew();
}

const commands = Object.fromEntries(
  Object.values(actions).flatMap((action) => action.keys.map((key) => [key, action])),
);
listen(desk, commands, { say, isLoading: () => supply.state === "loading" && !supply.problem });
wireMouse();
prepareDialogs(task.keys, focusEditor);

desk.addEventListener("open", () => showSheet(desk.sheet));
for (const source of [desk, outbox, supply]) {
  source.addEventListener("change", () => showState({ desk, outbox, supply, drafts, isOverflowing }));
}
outbox.addEventListener("delivered", () => progress.refreshSoon());
addEventListener("keydown", noteActivity);
addEventListener("pointerdown", noteActivity);
addEventListener("beforeunload", (event) => isOverflowing() && event.preventDefault());

desk.advance();
outbox.send();
supply.refill();
progress.refresh();
