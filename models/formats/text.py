"""Raw text, for a pool: paragraphs, a sentence on each line, or already tokenised.

A record's "text" stands at its "offset" in the file, counted in code points.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, pairwise
from typing import NamedTuple

import regex
from sentencex import get_sentence_boundaries

from skimcoat.models.errors import InputError
from skimcoat.models.formats.checks import cannot_hold, check_tokens
from skimcoat.models.formats.layout import most
from skimcoat.models.formats.lines import LineError, fields, peek
from skimcoat.models.protocols import ReadOptions, Task, TokenTask
from skimcoat.models.structures import Record

# With WORD, \b is the word boundary of Unicode's UAX #29.
_WORD = regex.compile(r".+?(?:\b|$)", regex.WORD)
_STOP = regex.compile(r"\p{Sentence_Terminal}")
SENTENCE_END = regex.compile(r"\p{Sentence_Terminal}[\p{Pe}\p{Quotation_Mark}\s]*$")
_SET_OFF = regex.compile(r" [\p{Sentence_Terminal},](?:\s|$)")
_ATTACHED = regex.compile(r"\w(?:,\s|[\p{Sentence_Terminal}]\s*$)")
_ODD_SPACE = regex.compile(r"[^\S ]")
_ENCLOSING = regex.compile(r"[\p{Quotation_Mark}\p{Ps}\p{Pe}`]")
_LONG_SENTENCE = 300
_WRAPPED_LENGTHS = range(40, 200)
_LANGUAGE = "en"
"""Only the list of abbreviations depends on it: the stops of every script end a sentence."""


class _Piece(NamedTuple):
    text: str
    offset: int
    line: int


@dataclass
class Text:
    name: str
    sentences: Callable[[Iterable[str]], Iterator[_Piece]] | None = None
    """None leaves the way of reading to the first lines."""
    tokenised: bool = False
    suffixes: Sequence[str] = (".txt",)

    def read(self, lines: Iterable[str], task: Task, options: ReadOptions) -> Iterator[Record]:
        if not isinstance(task, TokenTask):
            raise cannot_hold(self.name, task)
        if options.label_column is not None and options.labelled is not False:
            raise InputError("--label-column is given, but this is raw text. If not, give --format columns.")
        if self.sentences is None:
            head, lines = peek(lines)
            yield from _kind(head).read(lines, task, options)
            return
        for piece in self.sentences(lines):
            text = piece.text.strip()
            if not text:
                continue
            indent = len(piece.text) - len(piece.text.lstrip())
            line = piece.line + piece.text.count("\n", 0, indent)
            tokens = tuple(fields(text)) if self.tokenised else tokenise(text)
            try:
                check_tokens(tokens, task, options.max_tokens)
            except InputError as error:
                raise LineError(line, error) from None
            yield Record(tokens, extra={"text": text, "offset": piece.offset + indent}, line=line)

    def lacks(self, task: Task) -> str:
        return "Raw text holds no labels."

    def write(self, records: Iterable[Record], task: Task) -> Iterator[str]:
        raise cannot_hold(self.name, task)


def tokenise(text: str) -> tuple[str, ...]:
    return tuple(chain.from_iterable(map(_words, text.split())))


@lru_cache(maxsize=1 << 16)
def _words(unspaced: str) -> Sequence[str]:
    return tuple(_WORD.findall(unspaced))


def _each_line(lines: Iterable[str]) -> Iterator[_Piece]:
    offset = 0
    for number, line in enumerate(lines, 1):
        yield _Piece(line, offset, number)
        offset += len(line)


def _paragraphs(lines: Iterable[str]) -> Iterator[_Piece]:
    """A line joins the one above if it starts in lower case, or if that one seems wrapped by an editor."""
    held: list[_Piece] = []
    for piece in chain(_each_line(lines), [_Piece("", 0, 0)]):
        start = piece.text.lstrip()[:1]
        if held and not (start and (start.islower() or len(held[-1].text.strip()) in _WRAPPED_LENGTHS)):
            yield held[0]._replace(text="".join(part.text for part in held))
            held = []
        if start:
            held.append(piece)


def _split_paragraphs(lines: Iterable[str]) -> Iterator[_Piece]:
    for text, offset, line in _paragraphs(lines):
        for start, end in _sentence_ranges(text):
            yield _Piece(text[start:end], offset + start, line)
            line += text.count("\n", start, end)


def _sentence_ranges(text: str) -> Iterator[tuple[int, int]]:
    """sentencex never splits a quotation, so one stray mark can join pages. Those are split without marks."""
    for start, end in _ranges(text):
        if end - start <= _LONG_SENTENCE:
            yield start, end
            continue
        inner = [start + first for first, _ in _ranges(_ENCLOSING.sub(" ", text[start:end]))][1:]
        yield from pairwise([start, *(_before_opening(text, cut) for cut in inner), end])


def _before_opening(text: str, cut: int) -> int:
    """Marks that touch a sentence's first word go with it."""
    opening = cut
    while opening > 1 and _ENCLOSING.match(text, opening - 1):
        opening -= 1
    return opening if text[opening - 1].isspace() else cut


def _ranges(text: str) -> Iterable[tuple[int, int]]:
    """They cover the text, whatever sentencex trims. It panics at some no-break spaces, so it sees none."""
    found = get_sentence_boundaries(_LANGUAGE, _ODD_SPACE.sub(" ", text))
    return pairwise([0, *(sentence["start_index"] for sentence in found[1:]), len(text)])


PARAGRAPHS = Text("paragraphs", _split_paragraphs)
LINES = Text("lines", _each_line)
TOKENS = Text("tokens", _each_line, tokenised=True)


def _kind(head: Iterable[str]) -> Text:
    lines = [line.strip()[:2000] for line in head if not line.isspace()][:500]
    set_off, attached = (sum(1 for line in lines if mark.search(line)) for mark in (_SET_OFF, _ATTACHED))
    if set_off > 4 * attached:
        return TOKENS
    if not most(lines, _STOP.search, 0.2):
        return LINES
    single = most(lines, lambda line: len(list(_sentence_ranges(line))) == 1, 0.85)
    return LINES if single and most(lines, SENTENCE_END.search, 0.6) else PARAGRAPHS
