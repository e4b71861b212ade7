"""A file as lines and blocks of lines, and errors that know their line."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from io import TextIOWrapper
from itertools import chain, groupby, islice
from typing import BinaryIO

from skimcoat.models.errors import Choice, InputError, quoted

BLANKS = " \t\r\n"
"""What separates fields. Python's own idea of white space would also cut a token at a no-break space."""
BOM = "\ufeff"
_FIELD = re.compile(f"[^{BLANKS}]+")
_HEAD_LINES = 5000
_CHUNK_BYTES = 1 << 20


class LineError(InputError):
    """Raised by readers, which do not know the file's name."""

    def __init__(self, line: int, message: object, choices: Sequence[Choice] = ()) -> None:
        super().__init__(message, message.choices if isinstance(message, InputError) else choices)
        self.line = line


@contextmanager
def decoded(stream: BinaryIO, encoding: str | None) -> Iterator[Iterator[str]]:
    """The stream's lines with their ends, which only LF makes. The stream stays open."""
    encoding = encoding or "utf-8"
    stream.seek(0)
    try:
        text = TextIOWrapper(stream, encoding, newline="\n")
    except (LookupError, ValueError):
        raise InputError(f"Unknown encoding {quoted(encoding)}. Try utf-8, utf-16 or cp1252.") from None
    try:
        yield chain(filter(None, [text.readline().removeprefix(BOM)]), text)
    except UnicodeError as error:
        raise LineError(
            _line_of(error, stream),
            f"This is not {encoding} text. Save the file as UTF-8, or name its encoding "
            "with the encoding setting, as in --encoding cp1252.",
        ) from None
    finally:
        if not stream.closed:
            text.detach()


def _line_of(error: UnicodeError, stream: BinaryIO) -> int:
    if not isinstance(error, UnicodeDecodeError):
        return 1
    before = stream.tell() - len(error.object) + error.start
    stream.seek(0)
    sizes = (min(_CHUNK_BYTES, before - start) for start in range(0, before, _CHUNK_BYTES))
    return 1 + sum(stream.read(size).count(b"\n") for size in sizes)


def peek(lines: Iterable[str]) -> tuple[list[str], Iterator[str]]:
    """The first lines, from which a layout is worked out, and all the lines."""
    rest = iter(lines)
    head: list[str] = []
    for line in rest:
        head.append(line)
        if not line.isspace():
            break
    head += islice(rest, _HEAD_LINES)
    return head, chain(head, rest)


def fields(line: str) -> list[str]:
    return _FIELD.findall(line)


def blocks(lines: Iterable[str], max_tokens: int) -> Iterator[tuple[int, list[str]]]:
    """Each run of lines between blank ones, with the number of its first. Every line ends in LF alone."""
    # Comments, multiword tokens and empty nodes take lines too.
    most = 2 * max_tokens + 1000
    number = 1
    for blank, group in groupby(lines, str.isspace):
        if blank:
            number += sum(1 for _ in group)
            continue
        block = list(islice(group, most + 1))
        if len(block) > most:
            raise LineError(
                number,
                f"This sentence is longer than the limit of {max_tokens} tokens. "
                "Is there a blank line after each sentence?",
            )
        if "\r" in "".join(block) or not block[-1].endswith("\n"):
            block = [line.rstrip("\r\n") + "\n" for line in block]
        yield number, block
        number += len(block)
