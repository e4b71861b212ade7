// The drawn tree: a box for each node, and the branches as one picture behind them.

import { kindOf } from "../common/direction.js";
import { element } from "../common/dom.js";
import { clamp } from "../common/values.js";
import { layOut } from "./layout.js";
import { leavesOf } from "./silent-edits.js";
import { categoryOf, contentsOf, functionTagsOf, isSilent, NO_TAG } from "./tree.js";

const LABEL_HEIGHT = 17;
const WORD_HEIGHT = 24;
const ROW_HEIGHTS = { least: 24, most: 44 };
const MARGIN = 8;
// Below this the words get hard to read, so the tree scrolls instead.
const LEAST_SCALE = 0.8;

const svg = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
const boxesOf = (box) => [box, ...(box.children ?? []).flatMap(boxesOf)];

function drawLabel({ label, children }, unlabelled) {
  if (!children || !label) return element("bdi", { class: "name" }, label || (unlabelled ? "?" : children ? "( )" : NO_TAG));
  return element("bdi", { class: "name" }, categoryOf(label), element("small", {}, functionTagsOf(label)));
}

const drawWord = (text) => element("span", { class: "text", ...(kindOf(text) !== "neutral" && { dir: "auto" }) }, text);

export class Drawing {
  element = element("div", { class: "canvas", tabindex: 0 });
  #picture = element("div", { class: "tree", id: "tree", role: "tree", "aria-label": "Tree" });
  #branches = svg("path");
  #selectedBranches = svg("path");
  #item;
  #direction;
  #options;
  #tree;
  #boxes = [];
  #rowHeight;
  #current;

  /** `options` are the TreeEditor's. */
  constructor(item, direction, options) {
    this.#options = options;
    this.#item = item;
    this.#direction = direction;
    this.element.dir = direction;
    this.element.append(this.#picture);
    this.#selectedBranches.classList.add("selected");
    const observer = new ResizeObserver(() => {
      if (!this.element.isConnected) return observer.disconnect();
      this.element.scrollTo(0, 0);
      this.#fit();
    });
    observer.observe(this.element, { box: "border-box" });
  }

  /** `typed` is shown on the selection while its label is being typed. Returns the id of the selected box. */
  show(tree, { selected, changed, typed }) {
    if (tree !== this.#tree) this.#draw(tree);
    for (const { node, view } of this.#boxes) {
      view.ariaSelected = selected.includes(node);
      view.classList.toggle("changed", changed.has(node));
      view.dataset.typed = node === selected[0] ? typed : "";
    }
    this.#current = this.#boxes.filter((box) => selected.includes(box.node));
    this.#showSelection();
    return this.#current[0]?.view.id ?? "";
  }

  nodeAt(target) {
    return this.#boxes.find(({ view }) => view.contains(target))?.node;
  }

  #draw(tree) {
    this.#tree = tree;
    this.#boxes = boxesOf(this.#boxFor(tree, 1));
    this.#current = [];
    const lines = svg("svg");
    lines.ariaHidden = true;
    lines.append(this.#branches, this.#selectedBranches);
    this.#boxes.forEach(({ view }, index) => (view.id = `node-${index}`));
    this.#picture.replaceChildren(lines, ...this.#boxes.map((box) => box.view));
    this.#picture.style.zoom = 1;
    for (const box of this.#boxes) {
      [box.width, box.wordWidth] = [...box.view.children].map((part) => part.offsetWidth);
    }
    this.#fit();
  }

  #boxFor(node, level) {
    if (isSilent(node)) {
      const { label, children } = node.tree;
      const text = leavesOf(node.tree).map((leaf) => leaf.word).join(" ");
      const attributes = { class: "node leaf silent", role: "treeitem", "aria-level": level, "aria-label": `${label} ${text}, empty` };
      return { node, view: element("div", attributes, drawLabel({ label, children }), " ", drawWord(text)) };
    }
    const { tokens, hints } = this.#item;
    const text = tokens.slice(node.start, node.end).join(" ");
    const unseen = !node.children && hints?.unseen?.includes(node.start);
    const states = { ...this.#options.marksOf?.(node), doubtful: node.doubtful, unlabelled: this.#options.lacksLabel(node), unseen };
    const marks = Object.keys(states).filter((name) => states[name]);
    const attributes = {
      class: ["node", node.children ? "phrase" : "leaf", ...marks].join(" "),
      role: "treeitem",
      "aria-level": level,
      "aria-label": [`${node.label} ${text}`.trim(), ...marks].join(", "),
    };
    const view = element("div", attributes, drawLabel(node, states.unlabelled), ...(node.children ? [] : [" ", drawWord(text)]));
    return { node, view, children: node.children && contentsOf(node).map((child) => this.#boxFor(child, level + 1)) };
  }

  #fit() {
    if (!this.#boxes.length) return;
    const [across, down] = [this.element.offsetWidth - 4 * MARGIN, this.element.offsetHeight - 2 * MARGIN];
    const heightOf = (rows, rowHeight) => (rows - 2) * rowHeight + LABEL_HEIGHT + WORD_HEIGHT;
    const { rows } = layOut(this.#boxes[0], across);
    const scaleToHeight = clamp(down / heightOf(rows, ROW_HEIGHTS.least), LEAST_SCALE, 1);
    const { width } = layOut(this.#boxes[0], across / scaleToHeight);
    const scale = clamp(across / width, LEAST_SCALE, scaleToHeight);
    const fitting = Math.floor((down / scale - heightOf(rows, 0)) / (rows - 2));
    this.#rowHeight = clamp(fitting, ROW_HEIGHTS.least, ROW_HEIGHTS.most);
    const size = { width: `${width}px`, height: `${heightOf(rows, this.#rowHeight)}px`, zoom: scale };
    Object.assign(this.#picture.style, size);
    for (const box of this.#boxes) {
      box.x = Math.round(this.#direction === "rtl" ? width - box.x : box.x);
      Object.assign(box.view.style, { left: `${box.x}px`, top: `${box.row * this.#rowHeight}px` });
    }
    this.#branches.setAttribute("d", this.#branchesOf(this.#boxes));
    this.#showSelection();
  }

  #showSelection() {
    this.#selectedBranches.setAttribute("d", this.#branchesOf(this.#current.flatMap(boxesOf)));
    for (const box of [this.#current.at(-1), this.#current[0]]) {
      box?.view.scrollIntoView({ block: "nearest", inline: "nearest" });
    }
  }

  #branchesOf(boxes) {
    const branch = (parent, child) => {
      const [from, to] = [parent.row * this.#rowHeight + LABEL_HEIGHT, child.row * this.#rowHeight];
      const bar = Math.floor((from + to) / 2) + 0.5;
      const isOutermost = child === parent.children[0] || child === parent.children.at(-1);
      const bend = isOutermost ? clamp(child.x - parent.x, bar - to, to - bar) : 0;
      return `M${parent.x + 0.5} ${from}V${bar}H${child.x + 0.5 - bend}q${bend} 0 ${bend} ${Math.abs(bend)}V${to}`;
    };
    return boxes.flatMap((box) => (box.children ?? []).map((child) => branch(box, child))).join("");
  }
}
