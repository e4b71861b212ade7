"""Which characters a tool means by its offsets. Tools count in several ways, and do not say how."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

import regex

from skimcoat.models.errors import Choice, InputError, Option, quoted
from skimcoat.models.protocols import ReadOptions
from skimcoat.models.text.invisible import is_blank

TRUST_OFFSETS = Choice("offsets", "trust", "Take the offsets as they are")
CODE_POINTS, UTF16 = "code points", "UTF-16 units"
_GRAPHEME = regex.compile(r"\X")
_SPACED_LETTER = r"[\w--[\p{Han}\p{Hiragana}\p{Katakana}\p{Tibetan}\p{Line_Break=Complex_Context}ー]]"
_INSIDE_WORD = regex.compile(rf"(?<={_SPACED_LETTER}){_SPACED_LETTER}", regex.V1)


class CharSpan(NamedTuple):
    start: int
    end: int
    name: str
    quote: str | None = None
    """The characters that the tool says it covers."""


def cuts_word(text: str, offset: int) -> bool:
    """Never in a script without spaces, where people may well disagree about the words."""
    return bool(_INSIDE_WORD.match(text, offset))


class Offsets:
    """Follows one file, since all of it counts in one way."""

    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self._word_edges = Counter[str]()
        """By way of counting: how many more edges of spans it puts on those of words than code points do."""

    def observe(self, text: str, spans: Sequence[CharSpan]) -> None:
        readings = _readings(text, spans)
        if len(readings) > 1:
            edges = self._edges(text, readings)
            self._word_edges.update({count: found - edges[CODE_POINTS] for count, found in edges.items()})

    def placed(
        self, text: str, spans: Sequence[CharSpan], line: int, usual: str = CODE_POINTS
    ) -> list[CharSpan]:
        """In code points. Of the counts that fit the text and quotes, the one that cuts fewest words."""
        readings = _readings(text, spans)
        if not all(span.quote for span in spans):
            readings = {count: found for count, found in readings.items() if self._word_edges[count] >= 0}
        fitting = {
            count: found for count, found in readings.items() if not any(_fault(text, each) for each in found)
        }
        if not fitting:
            return [self._trusted(text, span, line) for span in spans]
        edges = self._edges(text, fitting) if len(fitting) > 1 else dict.fromkeys(fitting, 0)
        count = max(fitting, key=lambda count: (self._word_edges[count], edges[count], count == usual))
        if count != CODE_POINTS:
            self._options.report.add(f"Texts whose offsets were read as {count}", line)
        return fitting[count]

    def _edges(self, text: str, readings: dict[str, list[CharSpan]]) -> dict[str, int]:
        words = self._options.tokeniser.tokens(text)
        starts, ends, end = set(), set(), 0
        for word in words:
            starts.add(start := text.find(word, end))
            ends.add(end := start + len(word))
        return {
            count: sum((span.start in starts) + (span.end in ends) for span in spans)
            for count, spans in readings.items()
        }

    def _trusted(self, text: str, span: CharSpan, line: int) -> CharSpan:
        fault = _fault(text, span)
        if fault is None:
            return span
        clipped = CharSpan(span.start, min(span.end, len(text)), span.name)
        finding = f"The span from {span.start} to {span.end} {fault}. Correct or remove it"
        if _fault(text, clipped):
            raise InputError(f"{finding}.")
        if not self._options.offsets:
            raise InputError(f"{finding}, or use ", Option("offsets", "trust"), ".", choices=[TRUST_OFFSETS])
        shortened = clipped.end < span.end
        self._options.report.add(
            "Spans shortened to the end of their text" if shortened else "Spans that differ from their quote",
            line,
        )
        return clipped


def _readings(text: str, spans: Sequence[CharSpan]) -> dict[str, list[CharSpan]]:
    """By the way of counting, where that makes a difference. The first is in code points."""
    readings = {CODE_POINTS: list(spans)}
    if not spans or (text.isascii() and "\r\n" not in text):
        return readings
    units = list(accumulate((1 + (character > "\uffff") for character in text), initial=0))
    starts: dict[str, Iterable[int]] = {
        UTF16: (bisect_left(units, unit) for unit in range(units[-1])),
        "characters with CRLF as one": (
            i for i in range(len(text)) if not (i and text.startswith("\r\n", i - 1))
        ),
        "grapheme clusters": (found.start() for found in _GRAPHEME.finditer(text)),
    }
    for count, found in starts.items():
        indices = dict(enumerate([*found, len(text)]))
        moved = [
            span._replace(start=indices.get(span.start, -1), end=indices.get(span.end, -1)) for span in spans
        ]
        if moved != readings[CODE_POINTS]:
            readings[count] = moved
    return readings


def _fault(text: str, span: CharSpan) -> str | None:
    covered = text[span.start : span.end]
    if span.end > len(text):
        return f"ends past its text, which has {len(text)} characters"
    if not 0 <= span.start < span.end:
        return "covers nothing"
    if is_blank(covered):
        return f"covers {quoted(covered)}"
    if span.quote and _without_spaces(span.quote) != _without_spaces(covered):
        part = ", a part of that" * (span.quote in covered)
        return f"covers {quoted(covered)}, but the file says {quoted(span.quote)}{part}"
    return None


def _without_spaces(text: str) -> str:
    """Label Studio quotes a line break as a backslash and an n."""
    return "".join(text.replace("\\n", "").split())
