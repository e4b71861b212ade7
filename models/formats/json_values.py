"""The values of a JSON file, one at a time: each line's, or each member of one long list."""

import json
import re
from collections.abc import Iterator

from skimcoat.models.formats.lines import CR_ALONE, LineError, Source
from skimcoat.models.structures import Json

_MULTILINE = re.compile(r"\[|\{\s*\n")
_PAIR = re.compile(r'\[\s*"')
_SPACE = re.compile(r"\s*")
_TOO_DEEP = "This record is nested too deeply, or has too long a number."
_decode = json.JSONDecoder().raw_decode


def json_values(source: Source) -> Iterator[tuple[int, Json]]:
    """Each with the line on which it starts."""
    return _multiline_values(source) if _MULTILINE.match(source.start) else _line_values(source)


def _line_values(source: Source) -> Iterator[tuple[int, Json]]:
    for number, line in enumerate(source.lines(), 1):
        if line.isspace():
            continue
        try:
            value = json.loads(line.rstrip("\r\n"))
        except json.JSONDecodeError as error:
            if "\r" in line.strip():
                raise LineError(number, CR_ALONE) from None
            raise LineError(
                number,
                f"Not valid JSON at character {error.pos + 1} ({error.msg}). "
                "Put one whole record on each line.",
            ) from None
        except (RecursionError, ValueError):
            raise LineError(number, _TOO_DEEP) from None
        yield number, value


def _multiline_values(source: Source) -> Iterator[tuple[int, Json]]:
    buffer = _Buffer(source)
    while buffer.next_character():
        if buffer.at_pair() or not buffer.take("["):
            yield buffer.line, buffer.value()
            continue
        while not buffer.take("]"):
            yield buffer.line, buffer.value()
            if not buffer.take(",") and buffer.next_character() != "]":
                raise LineError(buffer.line, "A comma or ] is due after a record. Is the file cut short?")


class _Buffer:
    """The part of the text that is being read."""

    def __init__(self, source: Source) -> None:
        self._source, self._pieces = source, source.pieces()
        self._text, self._position = "", 0
        self.line = 1

    def next_character(self) -> str:
        """Moves past white space. Empty at the end of the file."""
        while True:
            space = _SPACE.match(self._text, self._position)
            self._move(space.end() if space else self._position)
            if self._position < len(self._text) or not self._read_more():
                return self._text[self._position : self._position + 1]

    def at_pair(self) -> bool:
        """Whether the next value is a list that starts with a text, and so is a single record."""
        if len(self._text) - self._position < 100:
            self._read_more()
        return bool(_PAIR.match(self._text, self._position))

    def take(self, character: str) -> bool:
        found = self.next_character() == character
        self._position += found
        return found

    def value(self) -> Json:
        while True:
            try:
                value, end = _decode(self._text, self._position)
            except json.JSONDecodeError as error:
                line = self.line + self._text.count("\n", self._position, error.pos)
                problem = f"Not valid JSON ({error.msg})"
                if len(self._text) - self._position > self._source.longest:
                    limit = f"{self._source.longest:,} characters"
                    raise LineError(line, f"{problem}, or a record beyond the limit of {limit}.") from None
                if not self._read_more():
                    raise LineError(line, f"{problem}. Is the file damaged or cut short?") from None
            except (RecursionError, ValueError):
                raise LineError(self.line, _TOO_DEEP) from None
            else:
                self._move(end)
                return value

    def _move(self, position: int) -> None:
        self.line += self._text.count("\n", self._position, position)
        self._position = position

    def _read_more(self) -> bool:
        """Doubles what is unread, so that a long record is parsed only a few times."""
        self._text, self._position = self._text[self._position :], 0
        before = len(self._text)
        for piece in self._pieces:
            self._text += piece
            if len(self._text) > 2 * before:
                break
        return len(self._text) > before
