// Puts the annotator's screen together. desk.js says what a task's editor must offer.

import { connect } from "./api.js";
import { config } from "./config.js";
import { editingActions, focusEditor, wire } from "./controls.js";
import { Desk } from "./desk.js";
import { ask, prepareDialogs } from "./dialogs.js";
import { byId } from "./dom.js";
import { LabelSet } from "./label-set.js";
import { Outbox } from "./outbox.js";
import { Progress } from "./progress.js";
import { Recent } from "./recent.js";
import { Repairs } from "./repair/repairs.js";
import { say, showSheet, showState } from "./screen.js";
import { Shelf } from "./shelf.js";
import { Supply } from "./supply.js";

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

function askAboutItem(name) {
  const { sheet } = desk;
  ask(byId(`${name}-dialog`), (answer) => {
    // Another tab may have finished the item while the question was open.
    if (desk.sheet?.item.id === sheet.item.id) desk[name](answer);
    focusEditor(desk);
  });
}

const actions = {
  ...editingActions(desk),
  ...(config.repairable && new Repairs({ task, request, desk, drafts, outbox, supply, say }).actions),
  back: { keys: ["Alt+ArrowUp"], run: () => desk.back() },
  forward: { keys: ["Alt+ArrowDown"], needsItem: true, run: () => desk.forward() },
  skip: { keys: [">"], needsItem: true, run: () => (desk.labelledBefore ? desk.leaveAsSaved() : askAboutItem("skip")) },
  flag: { keys: ["!"], needsItem: true, run: () => askAboutItem("flag") },
};

function noteActivity() {
  desk.sheet?.stopwatch.tick();
  supply.renew();
}

wire(desk, actions, { say, isLoading: () => supply.state === "loading" && !supply.problem });
prepareDialogs(task.keys, actions, () => focusEditor(desk));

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
