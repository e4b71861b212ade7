// What waits for the annotator's attention: reviewers' replies to their flags, and labels that could not be saved.

import { byId, counted, element, setText } from "../common/dom.js";
import { same } from "../common/values.js";
import { decodeItem } from "./api.js";

const POLL_MS = 10_000;

function control(words, action) {
  return Object.assign(element("button", { type: "button", class: "small" }, words), { onclick: action });
}

function notice(sentence, lines, ...controls) {
  const said = lines.map(([who, text]) => element("p", {}, element("b", {}, element("bdi", {}, who), ": "), element("bdi", {}, text)));
  return element("li", {}, element("p", { dir: "auto", class: "muted" }, sentence), ...said, element("div", { class: "row" }, ...controls));
}

/** Keeps the status bar's button and its dialog up to date. Returns the action that opens the dialog. */
export function watchNotices(session) {
  const { task, request, drafts, showMessage } = session.parts;
  const [button, dialog] = [byId("notices-button"), byId("notices-dialog")];
  let flags = [];
  let shown;

  async function refresh() {
    // The status beside the editor reports a lost connection.
    if (!document.hidden) flags = await request("GET", "/flags?unread=true").catch(() => flags);
    show();
  }

  async function markRead(flag) {
    for (const { id, unread } of flag.replies) if (unread) await request("POST", `/replies/${id}/read`);
    flags = flags.filter(({ id }) => id !== flag.id);
    show();
  }

  /** The item is fetched again, since it may have been saved or repaired after the last poll. */
  async function openItem(flag) {
    const [latest] = await request("GET", `/flags?before=${flag.id + 1}`);
    if (latest?.id !== flag.id || !latest.item) throw new Error("That item is no longer yours to open.");
    const item = await decodeItem(latest.item, task, request);
    await markRead(flag);
    dialog.close();
    session.revisit(item);
  }

  function explain(problem) {
    dialog.close();
    showMessage(problem.message);
  }

  function reply(flag) {
    const lines = [["You", flag.comment], ...flag.replies.map(({ by, comment }) => [by, comment])];
    const open = flag.item ? [control("Open the item", () => openItem(flag).catch(explain))] : [];
    const sentence = flag.item?.tokens.join(" ") ?? `Item ${flag.item_id}`;
    return notice(sentence, lines, ...open, control("Mark as read", () => markRead(flag).catch(explain)));
  }

  const unsaved = ({ item, refusal }) =>
    notice(item.tokens.join(" "), [["Not saved", refusal]], control("Discard my label", () => session.discard(item)));

  function show() {
    const closed = drafts.all().filter((draft) => draft.closed);
    // Drawing again would take the focus from a button.
    if (same(shown, [flags, closed])) return;
    shown = [flags, closed];
    const count = flags.length + closed.length;
    button.hidden = !count;
    setText(button, counted(count, "notice"));
    byId("notice-list").replaceChildren(...closed.map(unsaved), ...flags.map(reply));
    if (!count) dialog.close();
    else if (dialog.open) dialog.querySelector("li button").focus();
  }

  const run = () => (button.hidden ? showMessage("You have no notices.") : dialog.showModal());
  button.addEventListener("click", run);
  session.addEventListener("change", show);
  document.addEventListener("visibilitychange", refresh);
  setInterval(refresh, POLL_MS);
  refresh();
  return { keys: ["Alt+m"], run };
}
