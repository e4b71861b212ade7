// Stand-ins for what the page gives an editor, and for the browser's storage.

import { LabelSet } from "../../static/editor/common/label-set.js";
import { History } from "../../static/editor/shell/history.js";

/** `labels` is null for a project without a label set. */
export function hostFor(value, { labels = null, item = {}, request } = {}) {
  const history = new History(value);
  const messages = [];
  return {
    item,
    request,
    history,
    messages,
    labels: new LabelSet(labels ?? [], !labels),
    get value() {
      return history.value;
    },
    change: (next) => history.push(next),
    amend: (next) => history.amend(next),
    redraw() {},
    showMessage: (message) => messages.push(message),
  };
}

export const named = (name) => ({ name, texts: [] });
export const typed = (text) => [...text].map((key) => (key === " " ? named("Space") : { name: key.toLowerCase(), texts: [key] }));

/** Gives each test an empty localStorage. Returns it. */
export function resetBrowser() {
  globalThis.addEventListener = () => {};
  const methods = {
    getItem: (key) => storage[key] ?? null,
    setItem: (key, text) => (storage[key] = text),
    removeItem: (key) => delete storage[key],
  };
  const storage = Object.create(methods);
  Object.defineProperty(globalThis, "localStorage", { value: storage, configurable: true });
  return methods;
}

/** A `request` whose calls wait in `calls` until the test resolves or rejects them. */
export function manualServer() {
  const calls = [];
  const request = (...args) => new Promise((resolve, reject) => calls.push({ args, path: args[1], body: args[2], resolve, reject }));
  return { calls, request };
}

export const settle = () => new Promise(setImmediate);

/** An editor's value from nested arrays: ["NP", "DT", "NN"] is a phrase over two words. "*" is an empty element. */
export function valueOf(nested) {
  let position = 0;
  function build(shape) {
    if (typeof shape === "string") return { label: shape, start: position, end: ++position };
    const [label, ...contents] = shape;
    const [start, children, silent] = [position, [], []];
    for (const each of contents) {
      if (each === "*") silent.push({ at: position, tree: { label: "-NONE-", word: "*" } });
      else children.push(build(each));
    }
    return { label, start, end: position, children, silent };
  }
  return { tree: build(nested), outer: [], forbidden: [] };
}
