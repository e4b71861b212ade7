// The project's figures, and the arrival of a new round. Nothing here touches the item on screen.

import { byId, counted, setText } from "./dom.js";

const CALM_MS = 10_000;
const EXPECTANT_MS = 1500;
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
    this.#schedule(project && isTraining(project) ? EXPECTANT_MS : CALM_MS);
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
    this.#labels.learn(project.labels);
    setText(byId("round"), round ? `Round ${round}` : "No model yet");
    if (this.#round !== null && round > this.#round) celebrate();
    this.#round = round;
    Object.assign(byId("batch"), { max: batch, value: isTraining(project) ? batch : batch - left });
    const next = round ? "the next round" : "the first round";
    setText(byId("until-round"), isTraining(project) ? "Training…" : `${counted(left, "label")} to ${next}`);
    const share = `${labelled.toLocaleString("en")} of ${counted(items, "item")} labelled`;
    setText(byId("totals"), `${share} · ${mine.toLocaleString("en")} by you`);
  }
}

const isTraining = (project) => project.training || project.until_round <= 0;

function celebrate() {
  const badge = byId("new-round");
  badge.hidden = false;
  setTimeout(() => (badge.hidden = true), 6000);
}
