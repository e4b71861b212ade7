"""A file as text, lines and blocks of lines, in bounded memory, and errors that know their line."""

import codecs
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from io import StringIO
from itertools import chain
from pathlib import PurePath
from typing import BinaryIO

from skimcoat.models.errors import Choice, InputError, Option, quoted
from skimcoat.models.protocols import ReadOptions

BLANKS = " \t\r\n"
"""What separates fields. Python's own idea of white space would also cut a token at a no-break space."""
BOM = "\ufeff"
CR_ALONE = "A line ends in CR alone. Save the file with LF or CRLF line ends."
HEAD_LINES = 5000
_MISREAD_BOM = BOM.encode().decode("cp1252")
_FIELD = re.compile(f"[^{BLANKS}]+")
_BLANK_LINES = re.compile(r"\s*\n")
_GAP = re.compile(r"(\n\s*\n)")
_CR_BEFORE_LF = re.compile(r"(?<!\r)\r++\n")
_HEAD_CHARACTERS = 1 << 20
_PIECE = 1 << 15


class LineError(InputError):
    """Raised by readers, which do not know the file's name."""

    def __init__(self, line: int, *parts: str | Option | InputError, choices: Sequence[Choice] = ()) -> None:
        super().__init__(*parts, choices=choices)
        self.line = line


class Source:
    """A file that can be read from its start several times, one after another. The stream stays open."""

    def __init__(self, stream: BinaryIO, options: ReadOptions, filename: str = "") -> None:
        self.stream, self.path = stream, PurePath(filename)
        self.longest = 1000 * max(options.max_tokens, 2000)
        """The most characters of a line, sentence, tree or record."""
        self._encoding = options.encoding or "utf-8"

    def pieces(self) -> Iterator[str]:
        """The text, cut anywhere."""
        self.stream.seek(0)
        try:
            "".encode(self._encoding)
        except (LookupError, ValueError):
            raise InputError(
                f"Unknown encoding {quoted(self._encoding)}. Try utf-8, utf-16 or cp1252."
            ) from None
        pieces = codecs.iterdecode(iter(partial(self.stream.read, _PIECE), b""), self._encoding)
        try:
            first = next(pieces, "")
            if first.startswith(_MISREAD_BOM):
                raise InputError(
                    f"This file starts with {_MISREAD_BOM}, which is the byte-order mark of UTF-8 read in "
                    "another encoding. Give ",
                    Option("encoding", "utf-8"),
                    ", or export the file again as UTF-8.",
                )
            yield first.removeprefix(BOM)
            yield from pieces
        except UnicodeError as error:
            raise LineError(
                _line_of(error, self.stream),
                f"This is not {self._encoding} text. Save the file as UTF-8, or name its encoding, as in ",
                Option("encoding", "cp1252"),
                " or ",
                Option("encoding", "utf-16"),
                ".",
            ) from None

    def chunks(self) -> Iterator[str]:
        """The text, cut at the ends of lines."""
        rest, line = "", 1
        for piece in self.pieces():
            whole, end, begun = piece.rpartition("\n")
            if end:
                yield rest + whole + end
                rest, line = "", line + piece.count("\n")
            rest += begun
            if len(rest) > self.longest:
                raise LineError(line, self.too_long("line", "Break it into lines that end in LF or CRLF."))
        yield rest

    def lines(self) -> Iterator[str]:
        """With their ends, which only LF makes."""
        return chain.from_iterable(map(partial(StringIO, newline="\n"), self.chunks()))

    @cached_property
    def start(self) -> str:
        """The first characters that are not white space, however long their line."""
        return next(filter(None, map(str.lstrip, self.pieces())), "")[:2000]

    @cached_property
    def head(self) -> list[str]:
        return head_of(self.lines())

    def too_long(self, what: str, advice: str) -> str:
        return f"This {what} is longer than the limit of {self.longest:,} characters. {advice}"


def _line_of(error: UnicodeError, stream: BinaryIO) -> int:
    if not isinstance(error, UnicodeDecodeError):
        return 1
    before = stream.tell() - len(error.object) + error.start
    stream.seek(0)
    sizes = (min(_PIECE, before - start) for start in range(0, before, _PIECE))
    return 1 + sum(stream.read(size).count(b"\n") for size in sizes)


def head_of(lines: Iterable[str]) -> list[str]:
    """The first lines, from which a layout is worked out."""
    head: list[str] = []
    size = filled = 0
    for line in lines:
        head.append(line)
        size += len(line)
        filled += bool(filled) or not line.isspace()
        if filled > HEAD_LINES or size > _HEAD_CHARACTERS:
            break
    return head


def fields(line: str) -> list[str]:
    return _FIELD.findall(line)


def blocks(source: Source, max_tokens: int) -> Iterator[tuple[int, str]]:
    """Each run of lines between blank ones, with the number of its first. LF alone separates its lines."""
    # Comments, multiword tokens and empty nodes take lines too.
    max_lines = 2 * max_tokens + 1000
    advice = "Is there a blank line after each sentence?"
    number, rest = 1, ""
    for chunk in chain(source.chunks(), ["\n\n"]):
        text = rest + chunk
        if "\r" in text:
            text = _CR_BEFORE_LF.sub("\n", text)
        if blank := _BLANK_LINES.match(text):
            number, text = number + blank[0].count("\n"), text[blank.end() :]
        parts = _GAP.split(text)
        for block, gap in zip(parts[::2], [*parts[1::2], ""], strict=True):
            breaks = block.count("\n")
            if breaks > max_lines:
                raise LineError(
                    number, f"This sentence is longer than the limit of {max_tokens} tokens. {advice}"
                )
            if gap:
                yield number, block
                number += breaks + gap.count("\n")
        rest = parts[-1]
        if len(rest) > source.longest:
            raise LineError(number, source.too_long("sentence", advice))
