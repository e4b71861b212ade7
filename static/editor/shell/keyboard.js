// Turns key events into presses, and hands each to the editor or else to the page's actions.
//
// A press has `name` ("Enter", "Shift+ArrowLeft", "Ctrl+z", "Alt+1"), `repeat`, and `texts`: the character
// typed, if any, and then what the same key types on a US keyboard when the layout is not a Latin one.

const US_PUNCTUATION = { BracketLeft: "[{", BracketRight: "]}", Comma: ",<", Period: ".>", Slash: "/?" };

function usCharacter({ code, shiftKey }) {
  return /^(?:Key|Digit)(.)$/.exec(code)?.[1].toLowerCase() ?? US_PUNCTUATION[code]?.[Number(shiftKey)];
}

export function readPress(event) {
  const { key, repeat } = event;
  const printable = [...key].length === 1 && key !== " ";
  const us = printable && key > "~" ? usCharacter(event) : undefined;
  const altGraph = event.getModifierState("AltGraph");
  const control = (event.ctrlKey || event.metaKey) && !altGraph;
  const alt = event.altKey && !altGraph;
  const base = printable ? (us ?? key).toLowerCase() : key.replace(" ", "Space");
  const shift = event.shiftKey && (control || !printable);
  const name = [control && "Ctrl", alt && "Alt", shift && "Shift", base].filter(Boolean).join("+");
  // On a Mac, Alt is how many layouts type brackets.
  const types = printable && !control && !(alt && /^[a-z0-9>!?]$/.test(base));
  return { name, repeat, texts: types ? [key, us].filter(Boolean) : [] };
}

function belongsToBrowser(event) {
  // Safari ends a composition before the Enter that ended it, which only the old keyCode gives away.
  if (event.isComposing || event.keyCode === 229 || document.querySelector("dialog[open]")) return true;
  if (event.key === "Tab") return !event.target.closest("#sheet");
  return ["Enter", " "].includes(event.key) && event.target.matches("a, button");
}

/** `commands` maps a press's name to `{ run, needsItem }`. */
export function listen(session, commands) {
  function dispatch(press) {
    const editor = session.current?.editor;
    if (editor?.busy && press.name !== "Escape") {
      editor.busy.then((succeeded) => succeeded && editor === session.current?.editor && replay(press));
      return true;
    }
    if (editor?.handleKey(press)) {
      session.redraw();
      return true;
    }
    const command = commands[press.name] ?? commands[press.name.replace(/^Alt\+(?=[>!?]$)/, "")];
    if (command && (editor || !command.needsItem)) {
      command.run();
      return true;
    }
    // A key is never kept for the next item, which it would answer unread.
    if (!editor && (press.texts.length || command)) session.parts.showMessage("No item is on screen, so that key did nothing.");
    return false;
  }

  function replay(press) {
    const field = document.querySelector("dialog[open] input");
    if (!field) dispatch(press);
    else if (press.name === "Enter") field.form.requestSubmit();
    else field.value += press.name === "Space" ? " " : (press.texts[0] ?? "");
  }

  document.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.repeat) return event.preventDefault();
    if (belongsToBrowser(event)) return;
    if (dispatch(readPress(event))) event.preventDefault();
  });
}
