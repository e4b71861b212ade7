// Draws everything around the editor: why the item was chosen, its neighbours, and whether work is saved.

import { directionOf } from "./direction.js";
import { byId, counted, element, setText } from "./dom.js";

const NO_ITEM = {
  loading: ["Loading…", ""],
  done: ["All done", "Nothing is left for you to label in this project."],
  held: ["The rest is held by others", "Any item that comes free will appear here."],
  empty: ["No items yet", "They will appear here once a lead has imported a pool."],
  failed: ["Waiting for the server", "Labelling goes on as soon as it answers."],
};

export function say(message) {
  setText(byId("message"), message);
}

function showNeighbour(node, text) {
  node.textContent = text ?? "";
  node.dir = directionOf(text ?? "");
}

function showReasons(reasons) {
  // Quoted words may run right to left, and would otherwise swap places with each other.
  const isolated = (reason) =>
    reason.split(/(?<=“)([^”]+)/).map((part, place) => (place % 2 ? element("bdi", {}, part) : part));
  byId("reasons").replaceChildren(...reasons.map((reason) => element("span", {}, ...isolated(reason))));
  byId("reasons").title = reasons.join("\n");
}

export function showSheet({ item, editor, refusal, reopened, saved }) {
  say("");
  byId("sheet").dataset.item = item.id;
  setText(byId("origin"), item.chosen_by === "evaluation" ? "Evaluation item" : "Why this item");
  showReasons(item.reasons);
  byId("reopened").hidden = !reopened && saved === null;
  byId("forward").hidden = !reopened;
  byId("refusal").hidden = !refusal;
  setText(byId("refusal"), refusal ? `Not saved. ${refusal}` : "");
  showNeighbour(byId("before"), item.before);
  showNeighbour(byId("after"), item.after);
  byId("sheet").hidden = false;
  byId("stage").replaceChildren(editor.element);
  byId("dock").replaceChildren(editor.dock);
  byId("reading").scrollTop = 0;
  editor.show();
  editor.focus();
}

function savingState({ outbox, drafts }) {
  const waiting = outbox.entries.length;
  if (waiting && outbox.problem) return ["stalled", `Not saved yet: ${waiting} waiting`];
  if (waiting) return ["sending", "Not saved yet: sending"];
  const refused = drafts.all().filter((draft) => draft.refusal).length;
  if (refused) return ["stalled", `Not saved yet: ${counted(refused, "label")} refused`];
  if (drafts.all().length) return ["draft", "Not saved yet: draft"];
  return ["saved", "Saved"];
}

function troubleText(problem, overflowing) {
  if (overflowing) return "This browser's storage is full. Keep this page open until it says Saved.";
  if (!problem) return "";
  const cause = problem.status === 401 ? "You are signed out." : problem.message;
  return `${cause} Your work is kept in this browser, and will be sent as soon as it can be.`;
}

export function showState(parts) {
  const { desk, supply, outbox, isOverflowing } = parts;
  const [state, words] = savingState(parts);
  byId("saving").dataset.state = state;
  setText(byId("saving"), words);

  const problem = outbox.problem ?? supply.problem;
  const trouble = troubleText(problem, isOverflowing());
  byId("trouble").hidden = !trouble;
  setText(byId("trouble-text"), trouble);
  byId("sign-in").hidden = problem?.status !== 401;

  byId("sheet").hidden = !desk.sheet;
  byId("no-item").hidden = Boolean(desk.sheet);
  for (const control of document.querySelectorAll("[data-needs-item]")) control.disabled = !desk.sheet;
  if (desk.sheet) return;
  delete byId("sheet").dataset.item;
  const [title, detail] = NO_ITEM[problem ? "failed" : supply.state];
  setText(byId("no-item-title"), title);
  setText(byId("no-item-detail"), detail);
}
