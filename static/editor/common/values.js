// Comparing and stepping through plain values. A span is `{ start, end }` in tokens, with `end` excluded.

export const same = (first, second) => JSON.stringify(first) === JSON.stringify(second);
export const clamp = (number, least, most) => Math.min(Math.max(number, least), most);
export const ascending = (numbers) => [...new Set(numbers)].sort((first, second) => first - second);

export const sameSpan = (first, second) => first.start === second.start && first.end === second.end;
export const covers = (outer, inner) => outer.start <= inner.start && inner.end <= outer.end;
export const overlap = (first, second) => first.start < second.end && second.start < first.end;
export const shifted = (span, by) => ({ ...span, start: span.start + by, end: span.end + by });

/** Of ascending positions, the one after (1) or before (-1) this one, going round at the ends. */
export function nextStop(stops, position, step) {
  if (step > 0) return stops.find((stop) => stop > position) ?? stops[0];
  return stops.findLast((stop) => stop < position) ?? stops.at(-1);
}
