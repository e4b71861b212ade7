// The sentence above its tree, and selecting in either with the mouse.

import { element } from "../common/dom.js";
import { Sentence } from "../common/sentence.js";
import { Drawing } from "./drawing.js";
import { wordsOf } from "./tree.js";

export class View {
  #sentence;
  #drawing;
  #tree;

  /** Calls `select(node, extending)` for a click or a drag, and `relabel()` for a double click. */
  constructor(item, options, { select, relabel }) {
    this.#sentence = new Sentence({ tokens: item.tokens });
    this.direction = this.#sentence.direction;
    this.#drawing = new Drawing(item, this.direction, options);
    this.element = element("div", { class: "brackets" }, this.#sentence.element, this.#drawing.element);
    let dragging = false;
    this.element.addEventListener("mousedown", (event) => {
      const node = event.button === 0 && this.#nodeAt(event.target);
      dragging = Boolean(node);
      // The focus stays in the label field.
      event.preventDefault();
      if (node) select(node, event.shiftKey);
    });
    this.element.addEventListener("mousemove", ({ target, buttons }) => {
      dragging &&= buttons === 1;
      const node = dragging && this.#nodeAt(target);
      if (node) select(node, true);
    });
    this.element.addEventListener("dblclick", ({ target }) => this.#nodeAt(target) && relabel());
  }

  /** `marks` is as for the drawing, with the selected `span` if there is one. Returns the id of the selected box. */
  show(tree, marks) {
    this.#tree = tree;
    const { span } = marks;
    for (const { start, label } of wordsOf(tree)) {
      const selected = Boolean(span) && span.start <= start && start < span.end;
      this.#sentence.describe(start, { beneath: "", spoken: label, selected, classes: {} });
    }
    if (span) this.#sentence.cells[span.start]?.scrollIntoView({ block: "nearest" });
    return this.#drawing.show(tree, marks);
  }

  #nodeAt(target) {
    return this.#drawing.nodeAt(target) ?? wordsOf(this.#tree)[this.#sentence.positionOf(target)];
  }
}
