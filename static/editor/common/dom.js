// Elements and events. Strings always become text nodes, so users' text is never read as markup.

export const byId = (id) => document.getElementById(id);
export const emit = (target, name, detail) => target.dispatchEvent(new CustomEvent(name, { detail }));

export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

/** A button for the mouse, left out of the tab order because a key does the same. */
export function button(className, action, ...children) {
  const node = element("button", { type: "button", class: className, tabindex: -1 }, ...children);
  node.addEventListener("click", action);
  return node;
}

export const kbd = (key) => element("kbd", {}, key);

/** Leaves equal text alone, since a screen reader speaks a live region again whenever it is written. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
