// Edits to a list of spans, which stays in order and never overlaps. Each returns a new list.

import { overlap, shifted } from "../../common/values.js";

export const spanAt = (spans, position) => spans.find(({ start, end }) => start <= position && position < end);
export const without = (spans, range) => spans.filter((span) => !overlap(span, range));

/** Adds a span in place of any that it overlaps. */
export const withSpan = (spans, span) => [...without(spans, span), span].sort((first, second) => first.start - second.start);

/** The span with its "start" or "end" moved by a token, or undefined if it would be empty or leave the sentence. */
export function resized(span, edge, step, length) {
  const moved = { ...span, [edge]: span[edge] + step };
  return 0 <= moved.start && moved.start < moved.end && moved.end <= length ? moved : undefined;
}

/** A token that two spans were merged into goes to the earlier one. */
export function transfer(spans, { covering }) {
  const kept = [];
  for (const span of spans) {
    const { start, end } = covering(span);
    const free = Math.max(start, kept.at(-1)?.end ?? 0);
    if (free < end) kept.push({ start: free, end, type: span.type });
  }
  return kept;
}

export const concatenate = (first, second, length) => [...first, ...second.map((span) => shifted(span, length))];
