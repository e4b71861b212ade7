"""A file as text, lines and blocks of lines, in bounded memory, and errors that know their line."""

import codecs
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from io import StringIO
from itertools import chain
from pathlib import Path, PurePath
from typing import BinaryIO
from zipfile import BadZipFile, ZipFile

from skimcoat.models.errors import Choice, InputError, Option, quoted
from skimcoat.models.protocols import ReadOptions

BLANKS = " \t\r\n"
"""What separates fields. Python's own idea of white space would also cut a token at a no-break space."""
BOM = "\ufeff"
CR_ALONE = "This line ends in CR alone, and others in LF. Save the file with one kind of line end."
MARKUP = re.compile(r"^</?[A-Za-z][\w:.-]*(?: [\w:.-]+=[^<>\t\n]*| ?/)?>[ \t\r]*$", re.MULTILINE)
"""A line that holds one XML tag, as vertical files have around their sentences."""
_BOUNDARY = re.compile(
    rf"^(?=</?(?:s|p|doc|text|sentence)[ >]){MARKUP.pattern}", re.MULTILINE | re.IGNORECASE
)
_MARKUP_START = re.compile("\n</?[A-Za-z]")
MARKUP_SKIPPED = "Markup lines skipped"
_ENDS_IN_CR = re.compile(r"[^\r\n]*+\r++(?!\n)")
_BLANK_LINE_DUE = "Is there a blank line after each sentence?"
_ZIP = b"PK\x03\x04"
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

    def __init__(
        self, stream: BinaryIO, options: ReadOptions, filename: str = "", folder: Path | None = None
    ) -> None:
        self.stream, self.path, self.report = stream, PurePath(filename), options.report
        self.suffix = self.path.suffix.lower()
        self.folder = folder
        """Where the file lies, unless it was uploaded."""
        self.longest = 1000 * max(options.max_tokens, 2000)
        """The most characters of a line, sentence, tree or record."""
        self._encoding = options.encoding or "utf-8"

    def pieces(self) -> Iterator[str]:
        """The text, cut anywhere."""
        if self.members is not None:
            raise InputError(
                "This zip archive is damaged, or holds neither a workbook nor brat's .ann files. "
                "Unpack it, and give its files."
            )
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
            ends_in_cr = (
                _ENDS_IN_CR.match(first) and "\r\n" not in first and first.count("\r") > first.count("\n")
            )
            if (nul := first.find("\0", 0, 2000)) >= 0:
                raise LineError(
                    first.count("\r" if ends_in_cr else "\n", 0, nul) + 1,
                    "A NUL character is not text. If the file is UTF-16, give ",
                    Option("encoding", "utf-16"),
                    ".",
                )
            text = chain([first.removeprefix(BOM)], pieces)
            yield from (piece.replace("\r", "\n") for piece in text) if ends_in_cr else text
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

    def whole(self, advice: str) -> str:
        """The text, of a file that is one record."""
        text = ""
        for chunk in self.chunks():
            text += chunk
            if len(text) > self.longest:
                raise LineError(1, self.too_long("text", advice))
        return text

    def lines(self) -> Iterator[str]:
        """With their ends, which only LF makes."""
        return chain.from_iterable(map(partial(StringIO, newline="\n"), self.chunks()))

    @cached_property
    def members(self) -> list[str] | None:
        """The names in a zip archive, and none if it is damaged. None for any other file."""
        self.stream.seek(0)
        if self.stream.read(len(_ZIP)) != _ZIP:
            return None
        try:
            return ZipFile(self.stream).namelist()
        except (BadZipFile, NotImplementedError, OSError, ValueError):
            return []

    @cached_property
    def start(self) -> str:
        """The first characters that are not white space, however long their line."""
        return next(filter(None, map(str.lstrip, self.pieces())), "")[:2000]

    @cached_property
    def head(self) -> list[str]:
        return head_of(self.lines())

    def too_long(self, what: str, advice: str) -> str:
        return f"This {what} is longer than the limit of {self.longest:,} characters. {advice}"


@contextmanager
def on_line(line: int) -> Iterator[None]:
    """Gives this line to an error that has none."""
    try:
        yield
    except LineError:
        raise
    except InputError as error:
        raise LineError(line, error) from None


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
    for number, block, ended in runs(source, max_tokens):
        if not ended:
            raise too_many_tokens(number, max_tokens)
        yield number, block


def too_many_tokens(line: int, max_tokens: int) -> LineError:
    return LineError(
        line, f"This sentence is longer than the limit of {max_tokens} tokens. {_BLANK_LINE_DUE}"
    )


def runs(source: Source, max_tokens: int) -> Iterator[tuple[int, str, bool]]:
    """As `blocks`, but a run too long for a sentence comes in parts. Its last part is marked as ended."""
    # Comments, multiword tokens and empty nodes take lines too.
    max_lines = 2 * max_tokens + 1000
    number, rest = 1, ""
    for chunk in chain(source.chunks(), ["\n\n"]):
        text = rest + chunk
        if "\r" in text:
            text = _CR_BEFORE_LF.sub("\n", text)
        if text.startswith("<") or _MARKUP_START.search(text):
            text = _without_boundaries(text, number, source)
        if blank := _BLANK_LINES.match(text):
            number, text = number + blank[0].count("\n"), text[blank.end() :]
        *parts, rest = _GAP.split(text)
        for block, gap in zip(parts[::2], parts[1::2], strict=True):
            yield number, block, True
            number += block.count("\n") + gap.count("\n")
        if rest.count("\n") > max_lines:
            part = rest.rsplit("\n", 2)[0]
            yield number, part, False
            number, rest = number + part.count("\n") + 1, rest[len(part) + 1 :]
        if len(rest) > source.longest:
            raise LineError(number, source.too_long("sentence", _BLANK_LINE_DUE))


def _without_boundaries(text: str, line: int, source: Source) -> str:
    """A line such as `<s>` or `</p>` becomes a blank one."""
    position = 0
    for found in _BOUNDARY.finditer(text):
        line, position = line + text.count("\n", position, found.start()), found.start()
        source.report.add(MARKUP_SKIPPED, line)
    return _BOUNDARY.sub("", text)
