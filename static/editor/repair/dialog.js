// The dialog that asks where to split or merge.

import { byId, element, setText } from "../dom.js";
import { Caret } from "./caret.js";

const KEYS = { Space: "split_token", Backspace: "merge_tokens", Delete: "merge_tokens", Enter: "split_sentence", KeyJ: "merge_sentences" };

const isPossible = (action, { token, at }) =>
  action === "merge_sentences" || (action === "split_token" ? at > 0 : token > 0 && !at);

function showPlace(caret, buttons) {
  const [before, after] = caret.sides;
  const quote = (text) => element("span", {}, "“", element("bdi", {}, text), "”");
  const words = before ? [caret.place.at ? "Within a token, between " : "Between ", quote(before), " and ", quote(after)] : ["At the start"];
  byId("repair-place").replaceChildren(...words);
  for (const button of buttons) button.disabled = !isPossible(button.dataset.repair, caret.place);
}

/** `repair({ action, token, at })` is awaited, and what it throws is shown. The editor takes no key meanwhile. */
export function askForRepair(tokens, startToken, repair) {
  const [dialog, text, refusal] = ["dialog", "text", "refusal"].map((name) => byId(`repair-${name}`));
  const buttons = dialog.querySelectorAll("[data-repair]");
  let waiting = false;
  refusal.hidden = true;
  dialog.showModal();
  const caret = new Caret(text, tokens, startToken);
  showPlace(caret, buttons);

  async function run(action) {
    if (waiting || !isPossible(action, caret.place)) return;
    waiting = true;
    try {
      await repair({ action, ...caret.place });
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
    showPlace(caret, buttons);
  };
  text.onkeydown = (event) => {
    const code = event.key.toLowerCase() === "j" ? "KeyJ" : event.key > "~" ? event.code : event.key.replace(" ", "Space");
    if (caret.move(event)) showPlace(caret, buttons);
    else if (code in KEYS && !event.repeat && !event.ctrlKey && !event.metaKey) run(KEYS[code]);
    else return;
    event.preventDefault();
  };
}
