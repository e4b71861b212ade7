// The project's figures, and the arrival of a new round. Nothing here touches the item on screen.

import { byId, counted, setText } from "../common/dom.js";

const IDLE_POLL_MS = 10_000;
const TRAINING_POLL_MS = 1500;
const AFTER_SAVE_MS = 300;

export class Progress {
  #request;
  #labels;
  #round = null;
  #timer;
  #dueAt = Infinity;

  constructor(request, labels) {
    this.#request = request;
    this.#labels = labels;
    document.addEventListener("visibilitychange", () => this.refreshSoon());
  }

  refreshSoon() {
    this.#schedule(AFTER_SAVE_MS);
  }

  async refresh() {
    this.#dueAt = Infinity;
    if (document.hidden) return;
    // The status beside the editor reports a lost connection; these figures just wait.
    const project = await this.#request("GET", "").catch(() => null);
    if (project) this.#show(project);
    this.#schedule(project && isTraining(project) ? TRAINING_POLL_MS : IDLE_POLL_MS);
  }

  #schedule(delay) {
    if (performance.now() + delay >= this.#dueAt) return;
    this.#dueAt = performance.now() + delay;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.refresh(), delay);
  }

  #show(project) {
    const { round, batch_size: batch, until_round: left, test_items: test, mine } = project;
    const [labelled, items] = [project.labelled - test, project.items - test];
    this.#labels.add(project.labels);
    setText(byId("round"), round ? `Round ${round}` : "No model yet");
    if (this.#round !== null && round > this.#round) announceRound();
    this.#round = round;
    Object.assign(byId("batch"), { max: batch, value: isTraining(project) ? batch : batch - left });
    const next = round ? "the next round" : "the first round";
    setText(byId("until-round"), isTraining(project) ? "Training…" : `${counted(left, "label")} to ${next}`);
    const share = `${labelled.toLocaleString("en")} of ${counted(items, "item")} labelled`;
    setText(byId("totals"), `${share} · ${mine.toLocaleString("en")} by you`);
  }
}

const isTraining = (project) => project.training || project.until_round <= 0;

function announceRound() {
  const badge = byId("new-round");
  badge.hidden = false;
  setTimeout(() => (badge.hidden = true), 6000);
}
