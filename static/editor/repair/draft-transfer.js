// Moves a draft onto repaired tokens. The server moves saved labels, but a draft may have gaps and marks that no label
// holds, and may be several repairs behind. Repairs change no character, so counting characters aligns any two versions.

// A token of nothing but white space still takes up room.
const sizeOf = (token) => token.replace(/\s/g, "").length || 1;

/** Where each token starts, and where the last ends. */
function offsetsOf(tokens, from = 0) {
  const edges = [from];
  for (const token of tokens) edges.push(edges.at(-1) + sizeOf(token));
  return edges;
}

const sizeOfAll = (tokens) => offsetsOf(tokens).at(-1);

/** The alignment that a task's `transfer` takes. `skipped` characters of the old tokens come before the new ones. */
function align(oldTokens, newTokens, skipped) {
  const [old, edges] = [offsetsOf(oldTokens), offsetsOf(newTokens, skipped)];
  const [starts, ends] = [edges.slice(0, -1), edges.slice(1)];
  const startingBefore = (edge) => starts.filter((start) => start < edge).length;
  return {
    origins: starts.map((start, index) => {
      const origin = old.indexOf(start);
      return origin >= 0 && old[origin + 1] === ends[index] ? origin : undefined;
    }),
    covering: ({ start, end }) => ({ start: ends.filter((each) => each <= old[start]).length, end: startingBefore(old[end]) }),
    boundary: (index) =>
      (old[index] > skipped || !skipped) && old[index] <= edges.at(-1) ? startingBefore(old[index]) : undefined,
  };
}

/** Two drafts, each `{ item, value }`, as one. */
export function concatenateDrafts(task, first, second) {
  const tokens = [...first.item.tokens, ...second.item.tokens];
  return { item: { tokens }, value: task.concatenate(first.value, second.value, first.item.tokens.length) };
}

/** Words that a merge has added begin as they would without the draft. */
function extendedToItem(task, draft, item, skipped) {
  const known = sizeOfAll(draft.item.tokens) - skipped;
  const edges = offsetsOf(item.tokens);
  const rest = item.tokens.flatMap((token, index) => {
    if (edges[index + 1] <= known) return [];
    return [edges[index] < known ? token.replace(/\s/g, "").slice(known - edges[index]) : token];
  });
  if (!rest.length) return draft;
  const value = task.transfer(task.initialValue(item), align(item.tokens, rest, known));
  return concatenateDrafts(task, draft, { item: { tokens: rest }, value });
}

/** The one merge that does change characters: "zu" and "dem" become their multiword token, "zum". */
function spelledAsBefore(old, item) {
  const at = item.tokens.findIndex((token, index) => token !== old[index]);
  const merged = at >= 0 && old.length === item.tokens.length + 1 && item.tokens.every((token, index) => index <= at || token === old[index + 1]);
  return merged ? { ...item, tokens: item.tokens.with(at, old[at] + old[at + 1]) } : item;
}

/** `{ item, value }` for each of the items that now hold the draft's words. */
export function transferDraft(task, draft, items) {
  let skipped = 0;
  return items.map((item) => {
    const spelled = items.length === 1 ? spelledAsBefore(draft.item.tokens, item) : item;
    const whole = extendedToItem(task, draft, spelled, skipped);
    const value = task.transfer(whole.value, align(whole.item.tokens, spelled.tokens, skipped));
    skipped += sizeOfAll(item.tokens);
    return { item, value };
  });
}
