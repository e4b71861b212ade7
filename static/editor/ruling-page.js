// The reviewer's page: one item in the task's editor, whose label is saved as a ruling.

import { byId, setText } from "./common/dom.js";
import { decodeItem } from "./shell/api.js";
import { bindActions, config, labels, request, task } from "./shell/page.js";
import { RecentItems } from "./shell/recent-items.js";
import { showItem, showMessage, showRefusal } from "./shell/screen.js";
import { Session } from "./shell/session.js";
import { RecordStore } from "./shell/storage.js";

const { item, label, onwards } = config.ruling;
let { seen } = config.ruling;
const [drafts, finished] = ["draft", "recent"].map((name) => new RecordStore(`${config.draftKey}-${item.id}-${seen}`, name));

/** Stands in for both the lease queue and the outbox. The item stays on screen until the server has the ruling. */
class Ruling extends EventTarget {
  items = [];
  entries = [];
  #sending = false;

  finish() {}

  replace(items) {
    this.items = items;
  }

  async add(_kind, { version }, body) {
    if (this.#sending) return;
    this.#sending = true;
    try {
      await request("PUT", `/items/${item.id}/annotation`, { ...body, version, ruling: true, seen });
      finished.remove(item.id);
      location.assign(onwards);
    } catch (problem) {
      showRefusal(problem.message);
      this.#sending = false;
    }
  }
}

/** The ruling is on one item. A sentence that is split off goes to the review queue. */
async function requestRepair(method, path, body) {
  const answer = await request(method, path, { ...body, seen });
  seen = answer.seen;
  return { ...answer, items: answer.items.slice(0, 1) };
}

const ruling = new Ruling();
const session = new Session({
  task: { ...task, initialValue: (shown) => task.initialValue({ ...shown, suggestion: shown.label }) },
  recent: new RecentItems(finished),
  outbox: ruling,
  queue: ruling,
  request,
  requestRepair,
  labels,
  drafts,
  showMessage,
});
bindActions(session);
session.addEventListener("open", () => {
  showItem({ ...session.current, saved: null });
  setText(byId("origin"), "As it stands");
  for (const control of document.querySelectorAll("[data-needs-item]")) control.disabled = false;
});
await decodeItem({ ...item, label }, task, request).then(
  (decoded) => ruling.replace([decoded]),
  (problem) => showMessage(`${problem.message} Reload the page.`),
);
session.advance();
