"""Spans that other tools give in characters, as tokens and a label."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from skimcoat.models.errors import InputError, Option, quoted
from skimcoat.models.formats.offsets import Range, token_offsets
from skimcoat.models.protocols import Task
from skimcoat.models.structures import Json, Label, Unit
from skimcoat.models.tasks.task import writes_chunks
from skimcoat.models.text.tokeniser import DEFAULT_TOKENISER, Tokeniser

_TWO_UTF16_UNITS = re.compile("[\U00010000-\U0010ffff]")


class CharSpan(NamedTuple):
    start: int
    end: int
    name: str
    quote: str | None = None
    """The characters that the tool says it covers."""


def read_spans(values: Json) -> list[CharSpan]:
    """From doccano's triples or entities, Prodigy's spans or Label Studio's values."""
    if not isinstance(values, list):
        raise InputError(f"The spans must be a list, not {quoted(values)}.")
    return list(map(_read_span, values))


def _read_span(value: Json) -> CharSpan:
    parts, quote = value, None
    if isinstance(value, dict):
        names = value.get("labels", value.get("label", value.get("type")))
        if isinstance(names, list) and len(names) > 1:
            raise InputError(
                f"A span has the types {quoted(names)}, but can have only one. Remove the others."
            )
        name = names[0] if isinstance(names, list) and names else names
        parts = [
            value.get("start", value.get("start_offset")),
            value.get("end", value.get("end_offset")),
            name,
        ]
        quote = value["text"] if isinstance(value.get("text"), str) else None
    if isinstance(parts, list):
        parts = [int(part) if isinstance(part, float) and part.is_integer() else part for part in parts]
    if not isinstance(parts, list) or list(map(type, parts)) != [int, int, str]:
        raise InputError(
            f'A span needs a start, an end and a type, as in [0, 3, "PER"], not {quoted(value)}.'
        )
    return CharSpan(parts[0], parts[1], "_".join(parts[2].split()), quote)


def in_code_points(text: str, spans: Sequence[CharSpan], utf16: bool) -> list[CharSpan]:
    """Sorted, and without white space at their ends. `utf16` says how the tool usually counts.

    Tools that run in a browser may count an emoji as two characters, or CRLF as one. The count that fits the
    tool's own quotes is taken, and among those the one that cuts the fewest words.
    """
    readings = [list(spans)]
    if _TWO_UTF16_UNITS.search(text):
        readings.insert(not utf16, _recounted(text, spans, lambda index: 1 + (text[index] > "\uffff")))
    if "\r\n" in text and all(span.quote for span in spans):
        readings.append(_recounted(text, spans, lambda index: not text.startswith("\r\n", index)))
    fitting = [reading for reading in readings if all(_fits(text, span) for span in reading)]
    if not fitting:
        given = next(span for span in spans if not _fits(text, span))
        found = quoted(text[max(given.start, 0) : max(given.end, 0)])
        raise InputError(
            f"The span from {given.start} to {given.end} covers {found} of a text of {len(text)} characters"
            + (f", but the file says {quoted(given.quote)}." if given.quote else ".")
            + " Correct or remove it."
        )
    best = fitting[0] if len(fitting) == 1 else _cutting_fewest(text, fitting)
    return sorted({_trimmed(text, span) for span in best})


def _recounted(text: str, spans: Sequence[CharSpan], width: Callable[[int], int]) -> list[CharSpan]:
    counts = accumulate(map(width, range(len(text))), initial=0)
    indices = {count: index for index, count in enumerate(counts)}
    return [span._replace(start=indices.get(span.start, -1), end=indices.get(span.end, -1)) for span in spans]


def _fits(text: str, span: CharSpan) -> bool:
    covered = text[span.start : span.end]
    if not 0 <= span.start < span.end <= len(text) or covered.isspace():
        return False
    return not span.quote or _without_spaces(span.quote) == _without_spaces(covered)


def _without_spaces(text: str) -> str:
    """Label Studio quotes a line break as a backslash and an n."""
    return "".join(text.replace("\\n", "").split())


def _trimmed(text: str, span: CharSpan) -> CharSpan:
    covered = text[span.start : span.end]
    return CharSpan(span.end - len(covered.lstrip()), span.start + len(covered.rstrip()), span.name)


def _cutting_fewest(text: str, readings: list[list[CharSpan]]) -> list[CharSpan]:
    starts, ends = map(set, zip(*(word_ranges(text) or [(0, 0)]), strict=True))
    return max(readings, key=lambda spans: sum((span.start in starts) + (span.end in ends) for span in spans))


def word_ranges(text: str, tokeniser: Tokeniser = DEFAULT_TOKENISER) -> list[Range]:
    return token_offsets(text, tokeniser.tokens(text)) or []


def split_tokens(ranges: Sequence[Range], spans: Sequence[CharSpan], task: Task, text: str) -> list[Range]:
    """Tokens are split where a span ends inside one. Where each token has a tag, each span is one token."""
    for first, second in pairwise(spans):
        if second.start < first.end:
            one, other = (f"{quoted(text[span.start : span.end])} ({span.name})" for span in (first, second))
            raise InputError(
                f"The spans {one} and {other} overlap, but a token belongs to one span at most. "
                "Remove one, or read the file as a pool with ",
                Option("labelled", False),
                ".",
            )
    cuts = sorted({index for span in spans for index in span[:2]})
    pieces = [
        piece
        for start, end in ranges
        for piece in pairwise([start, *cuts[bisect_left(cuts, start + 1) : bisect_left(cuts, end)], end])
    ]
    if not writes_chunks(task):
        for span in reversed(spans):
            pieces[bisect_left(pieces, (span.start, 0)) : bisect_left(pieces, (span.end, 0))] = [span[:2]]
    return pieces


def label_over(ranges: Sequence[Range], spans: Sequence[CharSpan], task: Task, text: str) -> Label | None:
    """From the spans within these tokens. None if every token needs a tag and one has none."""
    units = [
        Unit(bisect_left(ranges, (span.start, 0)), bisect_left(ranges, (span.end, 0)), span.name)
        for span in spans[bisect_left(spans, (ranges[0][0],)) : bisect_left(spans, (ranges[-1][1],))]
    ]
    if not writes_chunks(task) and len(units) < len(ranges):
        return None
    tokens = [text[start:end] for start, end in ranges]
    return task.codec.read(task.codec.write(task.codec.from_units(units, tokens)), tokens)


def by_sentence(ranges: Sequence[Range], spans: Sequence[CharSpan], text: str) -> Iterator[Sequence[Range]]:
    """No sentence ends inside a span."""
    cuts = {0, len(ranges)}
    for start, _ in DEFAULT_TOKENISER.sentence_ranges(text):
        index = bisect_left(ranges, (start, 0))
        before = bisect_left(spans, (ranges[min(index, len(ranges) - 1)][0],))
        if index < len(ranges) and (not before or spans[before - 1].end <= ranges[index][0]):
            cuts.add(index)
    return (ranges[first:last] for first, last in pairwise(sorted(cuts)))
