// Where the boxes of a tree go. Each subtree is pushed against the one before it, row by row, and words hang
// where their branches end, so that a long sentence needs far less width than its words side by side.
//
// A box is `{ width, wordWidth, children }`. One without children is a label with its word in the row below.

const GAP = 7;
// From the widest to the narrowest. `spread` is how far a word must clear the word before it: 1 is fully, 0 keeps
// their middles in order, and with none it may stand above or below. `lean` moves a phrase toward its deepest child.
const PACKINGS = [
  ...[1, 0.8, 0.6, 0.4, 0.2, 0].map((spread) => ({ spread, lean: 0 })),
  ...[0, 0.3, 0.6].map((lean) => ({ spread: -Infinity, lean })),
];

function leafShape(box) {
  const rows = [box.width, box.wordWidth].map((width) => ({ left: -width / 2, right: width / 2 }));
  const word = { x: 0, half: box.wordWidth / 2 };
  return { box, parts: [], rows, first: word, last: word };
}

/** The outline of a subtree, with its top box at 0. */
function shapeOf(box, packing) {
  const { spread, lean } = packing;
  if (!box.children) return leafShape(box);
  const rows = [];
  let last;
  const parts = box.children.map((child) => {
    const shape = shapeOf(child, packing);
    const clear = shape.rows.slice(0, rows.length).map((row, depth) => rows[depth].right + GAP - row.left);
    const x = last ? Math.max(...clear, last.x + spread * (last.half + shape.first.half) + GAP - shape.first.x) : 0;
    shape.rows.forEach((row, depth) => (rows[depth] = { left: rows[depth]?.left ?? row.left + x, right: row.right + x }));
    last = { ...shape.last, x: shape.last.x + x };
    return { shape, x };
  });
  const deepest = parts.findLast(({ shape }) => shape.rows.length === rows.length);
  const centre = parts.at(-1).x / 2;
  const middle = deepest.shape.box.children ? centre + lean * (deepest.x - centre) : centre;
  const { first } = parts[0].shape;
  return {
    box,
    parts: parts.map(({ shape, x }) => ({ shape, x: x - middle })),
    rows: [
      { left: -box.width / 2, right: box.width / 2 },
      ...rows.map(({ left, right }) => ({ left: left - middle, right: right - middle })),
    ],
    first: { ...first, x: first.x - middle },
    last: { ...last, x: last.x - middle },
  };
}

function setPositions({ box, parts }, x, row) {
  Object.assign(box, { x, row });
  for (const part of parts) setPositions(part.shape, x + part.x, row + 1);
}

const leftOf = ({ rows }) => Math.min(...rows.map((row) => row.left));
const widthOf = (shape) => Math.max(...shape.rows.map((row) => row.right)) - leftOf(shape);

/** Gives each box its middle `x` and its `row`, as spread out as fits the room. Returns the size of the whole. */
export function layOut(root, room) {
  const shapes = PACKINGS.map((packing) => shapeOf(root, packing));
  const shape = shapes.find((each) => widthOf(each) <= room) ?? shapes.sort((one, other) => widthOf(one) - widthOf(other))[0];
  setPositions(shape, -leftOf(shape), 0);
  return { width: widthOf(shape), rows: shape.rows.length };
}
