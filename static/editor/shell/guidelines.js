// The guidelines' panel. It stands beside the item, and labelling goes on while it is open.

import { byId } from "../common/dom.js";

const SCROLL_KEYS = ["ArrowUp", "ArrowDown", "PageUp", "PageDown", "Home", "End"];

/** Returns the function that opens or closes the panel. */
export function prepareGuidelines(redrawEditor) {
  const panel = byId("guidelines");
  const text = byId("guidelines-text");

  function toggle() {
    panel.hidden = !panel.hidden;
    document.querySelector("[data-action=guidelines]").ariaExpanded = !panel.hidden;
    redrawEditor();
    if (!panel.hidden) text.focus();
  }

  panel.querySelector("[data-close]").addEventListener("click", toggle);
  // Any other key goes to the editor, which then takes the focus back.
  panel.addEventListener("keydown", (event) => {
    if (event.key === "Escape") toggle();
    if (event.key === "Escape" || (SCROLL_KEYS.includes(event.key) && !event.altKey)) event.stopPropagation();
  });
  return toggle;
}
