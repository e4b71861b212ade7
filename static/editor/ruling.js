// A reviewer's screen for one item: the task's editor, whose label is saved as a ruling.

import { connect } from "./api.js";
import { editingActions, focusEditor, wire } from "./controls.js";
import { Desk } from "./desk.js";
import { prepareDialogs } from "./dialogs.js";
import { byId, setText } from "./dom.js";
import { LabelSet } from "./label-set.js";
import { Recent } from "./recent.js";
import { say, showSheet } from "./screen.js";
import { Shelf } from "./shelf.js";

const config = JSON.parse(byId("config").textContent);
const { item, label, seen, onwards } = config.ruling;
const task = await import(`./tasks/${config.task}.js`);
const request = connect(config.api, config.user);
const [drafts, finished] = ["draft", "recent"].map((name) => new Shelf(`${config.draftKey}-${item.id}-${seen}`, name));

/** The desk's supply and outbox in one. The item stays on screen until the server has the ruling. */
class Ruling extends EventTarget {
  items = [item];
  #sending = false;

  finish() {}

  watchFinished() {}

  async add(_kind, _item, body) {
    if (this.#sending) return;
    this.#sending = true;
    try {
      await request("PUT", `/items/${item.id}/annotation`, { ...body, ruling: true, seen });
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
const desk = new Desk({
  task: { ...task, start: () => task.start({ ...item, suggestion: label }) },
  labels: new LabelSet(config.labels, config.openLabels),
  recent: new Recent(finished),
  outbox: ruling,
  supply: ruling,
  request,
  drafts,
  say,
});

const actions = editingActions(desk);
wire(desk, actions, { say, isLoading: () => false });
prepareDialogs(task.keys, actions, () => focusEditor(desk));
desk.addEventListener("open", () => {
  showSheet({ ...desk.sheet, saved: null });
  setText(byId("origin"), "As it stands");
});
desk.advance();
for (const control of document.querySelectorAll("[data-needs-item]")) control.disabled = false;
