"""Spans that other tools give in characters, as tokens and a label."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from skimcoat.models.errors import InputError, Option, quoted
from skimcoat.models.formats.offsets import Range, token_offsets
from skimcoat.models.formats.words import sentence_ranges, tokenise
from skimcoat.models.protocols import Task
from skimcoat.models.structures import Json, Label, Unit
from skimcoat.models.tasks.task import writes_chunks

_ASTRAL = re.compile("[\U00010000-\U0010ffff]")


class Mark(NamedTuple):
    start: int
    end: int
    name: str
    quote: str | None = None
    """The characters that the tool says it covers."""


def read_marks(values: Json) -> list[Mark]:
    """From doccano's triples or entities, Prodigy's spans or Label Studio's values."""
    if not isinstance(values, list):
        raise InputError(f"The spans must be a list, not {quoted(values)}.")
    return list(map(_read_mark, values))


def _read_mark(value: Json) -> Mark:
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
    return Mark(parts[0], parts[1], "_".join(parts[2].split()), quote)


def in_code_points(text: str, marks: Sequence[Mark], utf16: bool) -> list[Mark]:
    """Sorted, and without white space at their ends. `utf16` says how the tool usually counts.

    Tools that run in a browser may count an emoji as two characters, or CRLF as one. The count that fits the
    tool's own quotes is taken, and among those the one that cuts the fewest words.
    """
    readings = [list(marks)]
    if _ASTRAL.search(text):
        readings.insert(not utf16, _recounted(text, marks, lambda place: 1 + (text[place] > "\uffff")))
    if "\r\n" in text and all(mark.quote for mark in marks):
        readings.append(_recounted(text, marks, lambda place: not text.startswith("\r\n", place)))
    fitting = [reading for reading in readings if all(_fits(text, mark) for mark in reading)]
    if not fitting:
        given = next(mark for mark in marks if not _fits(text, mark))
        found = quoted(text[max(given.start, 0) : max(given.end, 0)])
        raise InputError(
            f"The span from {given.start} to {given.end} covers {found} of a text of {len(text)} characters"
            + (f", but the file says {quoted(given.quote)}." if given.quote else ".")
            + " Correct or remove it."
        )
    best = fitting[0] if len(fitting) == 1 else _cutting_fewest(text, fitting)
    return sorted({_trimmed(text, mark) for mark in best})


def _recounted(text: str, marks: Sequence[Mark], width: Callable[[int], int]) -> list[Mark]:
    counts = accumulate(map(width, range(len(text))), initial=0)
    places = {count: place for place, count in enumerate(counts)}
    return [mark._replace(start=places.get(mark.start, -1), end=places.get(mark.end, -1)) for mark in marks]


def _fits(text: str, mark: Mark) -> bool:
    covered = text[mark.start : mark.end]
    if not 0 <= mark.start < mark.end <= len(text) or covered.isspace():
        return False
    return not mark.quote or _bare(mark.quote) == _bare(covered)


def _bare(text: str) -> str:
    """Label Studio quotes a line break as a backslash and an n."""
    return "".join(text.replace("\\n", "").split())


def _trimmed(text: str, mark: Mark) -> Mark:
    covered = text[mark.start : mark.end]
    return Mark(mark.end - len(covered.lstrip()), mark.start + len(covered.rstrip()), mark.name)


def _cutting_fewest(text: str, readings: list[list[Mark]]) -> list[Mark]:
    starts, ends = map(set, zip(*(word_ranges(text) or [(0, 0)]), strict=True))
    return max(readings, key=lambda marks: sum((m.start in starts) + (m.end in ends) for m in marks))


def word_ranges(text: str) -> list[Range]:
    return token_offsets(text, tokenise(text)) or []


def cut_at(ranges: Sequence[Range], marks: Sequence[Mark], task: Task, text: str) -> list[Range]:
    """Tokens are split where a span ends inside one. Where each token has a tag, each span is one token."""
    for first, second in pairwise(marks):
        if second.start < first.end:
            one, other = (f"{quoted(text[mark.start : mark.end])} ({mark.name})" for mark in (first, second))
            raise InputError(
                f"The spans {one} and {other} overlap, but a token belongs to one span at most. "
                "Remove one, or read the file as a pool with ",
                Option("labelled", False),
                ".",
            )
    cuts = sorted({place for mark in marks for place in mark[:2]})
    pieces = [
        piece
        for start, end in ranges
        for piece in pairwise([start, *cuts[bisect_left(cuts, start + 1) : bisect_left(cuts, end)], end])
    ]
    if not writes_chunks(task):
        for mark in reversed(marks):
            pieces[bisect_left(pieces, (mark.start, 0)) : bisect_left(pieces, (mark.end, 0))] = [mark[:2]]
    return pieces


def label_over(ranges: Sequence[Range], marks: Sequence[Mark], task: Task, text: str) -> Label | None:
    """From the marks within these tokens. None if every token needs a tag and one has none."""
    units = [
        Unit(bisect_left(ranges, (mark.start, 0)), bisect_left(ranges, (mark.end, 0)), mark.name)
        for mark in marks[bisect_left(marks, (ranges[0][0],)) : bisect_left(marks, (ranges[-1][1],))]
    ]
    if not writes_chunks(task) and len(units) < len(ranges):
        return None
    tokens = [text[start:end] for start, end in ranges]
    return task.codec.read(task.codec.write(task.codec.from_units(units, tokens)), tokens)


def by_sentence(ranges: Sequence[Range], marks: Sequence[Mark], text: str) -> Iterator[Sequence[Range]]:
    """No sentence ends inside a span."""
    cuts = {0, len(ranges)}
    for start, _ in sentence_ranges(text):
        place = bisect_left(ranges, (start, 0))
        before = bisect_left(marks, (ranges[min(place, len(ranges) - 1)][0],))
        if place < len(ranges) and (not before or marks[before - 1].end <= ranges[place][0]):
            cuts.add(place)
    return (ranges[first:last] for first, last in pairwise(sorted(cuts)))
