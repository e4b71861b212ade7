// The dialog that asks where to split or merge.

import { byId, element, setText } from "../common/dom.js";
import { readPress } from "../shell/keyboard.js";
import { Caret } from "./caret.js";

const KEYS = { Space: "split_token", Backspace: "merge_tokens", Delete: "merge_tokens", Enter: "split_sentence", j: "merge_sentences" };

/** Only reviewers have the box. */
const everywhere = () => byId("repair-everywhere")?.checked ?? false;

function isPossible(action, { token, at }) {
  if (everywhere() && action.includes("sentence")) return false;
  return action === "merge_sentences" || (action === "split_token" ? at > 0 : token > 0 && !at);
}

function showPosition(caret, buttons) {
  const [before, after] = caret.sides;
  const quote = (text) => element("span", {}, "“", element("bdi", {}, text), "”");
  const words = before ? [caret.position.at ? "Within a token, between " : "Between ", quote(before), " and ", quote(after)] : ["At the start"];
  byId("repair-place").replaceChildren(...words);
  for (const button of buttons) button.disabled = !isPossible(button.dataset.repair, caret.position);
}

/** `repair({ action, token, at, everywhere })` is awaited, and what it throws is shown. The editor waits meanwhile. */
export function askForRepair(tokens, startToken, repair) {
  const [dialog, text, refusal] = ["dialog", "text", "refusal"].map((name) => byId(`repair-${name}`));
  const buttons = dialog.querySelectorAll("[data-repair]");
  const box = byId("repair-everywhere");
  if (box) Object.assign(box, { checked: false, onchange: () => showPosition(caret, buttons) });
  let waiting = false;
  refusal.hidden = true;
  dialog.showModal();
  const caret = new Caret(text, tokens, startToken);
  showPosition(caret, buttons);

  async function run(action) {
    if (waiting || !isPossible(action, caret.position)) return;
    waiting = true;
    try {
      await repair({ action, ...caret.position, everywhere: everywhere() });
      dialog.close();
    } catch (problem) {
      setText(refusal, `Not repaired. ${problem.message}`);
      refusal.hidden = false;
      text.focus();
    }
    waiting = false;
  }

  for (const button of buttons) button.onclick = () => run(button.dataset.repair);
  text.onclick = (event) => {
    caret.point(event);
    showPosition(caret, buttons);
  };
  text.onkeydown = (event) => {
    const name = readPress(event).name.replace("Shift+", "");
    const action = KEYS[name];
    if (caret.move(event)) showPosition(caret, buttons);
    else if (action && !event.repeat) run(action);
    else if (name === "e" && box) box.click();
    else return;
    event.preventDefault();
  };
}
