// A reviewer's screen for one item: the task's editor, whose label is saved as a ruling.

import { connect } from "./api.js";
import { config } from "./config.js";
import { editingActions, focusEditor, wire } from "./controls.js";
import { Desk } from "./desk.js";
import { prepareDialogs } from "./dialogs.js";
import { byId, setText } from "./dom.js";
import { LabelSet } from "./label-set.js";
import { Recent } from "./recent.js";
import { Repairs } from "./repair/repairs.js";
import { say, showSheet } from "./screen.js";
import { Shelf } from "./shelf.js";

const { item, label, onwards } = config.ruling;
let { seen } = config.ruling;
const task = await import(`./tasks/${config.task}.js`);
const request = connect(config.api, config.user);
const [drafts, finished] = ["draft", "recent"].map((name) => new Shelf(`${config.draftKey}-${item.id}-${seen}`, name));

/** The desk's supply and outbox in one. The item stays on screen until the server has the ruling. */
class Ruling extends EventTarget {
  items = [{ ...item, label }];
  entries = [];
  #sending = false;

  finish() {}

  watchFinished() {}

  replace([repaired]) {
    this.items = [repaired];
  }

  async add(_kind, { version }, body) {
    if (this.#sending) return;
    this.#sending = true;
    try {
      await request("PUT", `/items/${item.id}/annotation`, { ...body, version, ruling: true, seen });
      finished.remove(item.id);
      location.assign(onwards);
    } catch (problem) {
      setText(byId("refusal"), `Not saved. ${problem.message}`);
      byId("refusal").hidden = false;
      this.#sending = false;
    }
  }
}

const ruling = new Ruling();
const rulingTask = { ...task, start: (shown) => task.start({ ...shown, suggestion: shown.label }) };
const desk = new Desk({
  task: rulingTask,
  labels: new LabelSet(config.labels, config.openLabels),
  recent: new Recent(finished),
  outbox: ruling,
  supply: ruling,
  request,
  drafts,
  say,
});

/** The ruling is on one item. A sentence that is split off goes to the queue. */
async function requestRepair(method, path, body) {
  const answer = await request(method, path, { ...body, seen });
  seen = answer.seen;
  return { ...answer, items: answer.items.slice(0, 1) };
}

const repairParts = { task: rulingTask, request: requestRepair, desk, drafts, outbox: ruling, supply: ruling, say };
const actions = { ...editingActions(desk), ...(config.repairable && new Repairs(repairParts).actions) };
wire(desk, actions, { say, isLoading: () => false });
prepareDialogs(task.keys, actions, () => focusEditor(desk));
desk.addEventListener("open", () => {
  showSheet({ ...desk.sheet, saved: null });
  setText(byId("origin"), "As it stands");
});
desk.advance();
for (const control of document.querySelectorAll("[data-needs-item]")) control.disabled = false;
