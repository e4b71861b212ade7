// Unfinished work, carried over to repaired tokens. Repairs change no character, so counting them aligns any two
// versions of a sentence.
//
// A task's editor exports `join(first, second, length)`, the value for two sentences of which the first has `length`
// tokens, and `carry(value, alignment)`, where the alignment has
//   origins           for each new token its old position, or undefined if the repair touched it
//   covering(span)    the new `{ start, end }` that holds an old one's characters; empty if it has none of them
//   boundary(place)   the new place between tokens for an old one, or undefined if that is in another sentence

// A token of nothing but white space still takes up room.
const sizeOf = (token) => token.replace(/\s/g, "").length || 1;

/** Where each token starts, and where the last ends. */
function edgesOf(tokens, from = 0) {
  const edges = [from];
  for (const token of tokens) edges.push(edges.at(-1) + sizeOf(token));
  return edges;
}

const sizeOfAll = (tokens) => edgesOf(tokens).at(-1);

/** `skipped` characters of the old tokens come before the new ones. */
function align(oldTokens, newTokens, skipped) {
  const [old, edges] = [edgesOf(oldTokens), edgesOf(newTokens, skipped)];
  const [starts, ends] = [edges.slice(0, -1), edges.slice(1)];
  const startingBefore = (edge) => starts.filter((start) => start < edge).length;
  return {
    origins: starts.map((start, place) => {
      const origin = old.indexOf(start);
      return origin >= 0 && old[origin + 1] === ends[place] ? origin : undefined;
    }),
    covering: ({ start, end }) => ({ start: ends.filter((each) => each <= old[start]).length, end: startingBefore(old[end]) }),
    boundary: (place) =>
      (old[place] > skipped || !skipped) && old[place] <= edges.at(-1) ? startingBefore(old[place]) : undefined,
  };
}

/** Two pieces of work, each `{ item, value }`, as one. */
export function joined(task, first, second) {
  const tokens = [...first.item.tokens, ...second.item.tokens];
  return { item: { tokens }, value: task.join(first.value, second.value, first.item.tokens.length) };
}

/** Words that a merge has added begin as they would without the work. */
function lengthened(task, work, item, skipped) {
  const known = sizeOfAll(work.item.tokens) - skipped;
  const edges = edgesOf(item.tokens);
  const rest = item.tokens.flatMap((token, place) => {
    if (edges[place + 1] <= known) return [];
    return [edges[place] < known ? token.replace(/\s/g, "").slice(known - edges[place]) : token];
  });
  if (!rest.length) return work;
  const value = task.carry(task.start(item), align(item.tokens, rest, known));
  return joined(task, work, { item: { tokens: rest }, value });
}

/** `{ item, value }` for each of the items that now hold the work's words. */
export function carried(task, work, items) {
  let skipped = 0;
  return items.map((item) => {
    const whole = lengthened(task, work, item, skipped);
    const value = task.carry(whole.value, align(whole.item.tokens, item.tokens, skipped));
    skipped += sizeOfAll(item.tokens);
    return { item, value };
  });
}
