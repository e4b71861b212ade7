"""Opening an archive, which may come from anyone, and reading its lines."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from typing import IO, TypeVar
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from jinja2 import TemplateError
from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

from skimcoat.app.services.exchange.archive.parts import PARTS, PEOPLE
from skimcoat.app.services.exchange.archive.rows import (
    FORMAT,
    HEADER,
    VERSION,
    Contents,
    Header,
    Stamp,
    model_name,
)
from skimcoat.models.errors import InputError, quoted
from skimcoat.models.structures import Json

MISFITS = (ArithmeticError, LookupError, TypeError, ValueError, TemplateError)
"""What code raises on figures that each look right, but do not fit together."""

R = TypeVar("R", bound=BaseModel)

_LONGEST_LINE = 32 << 20
_ENTRY = b"PK\x01\x02"
_MOST_ENTRIES = 10_000
# What zipfile raises on bytes that are not what it expects.
_UNREADABLE = (BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, RuntimeError, ValueError)
DAMAGED = "This archive is damaged, so nothing was imported."
_FOREIGN = (
    "This is not a Skimcoat project archive{}. Download one from a project's Export page. "
    "A release or a file of labels is imported into a project, on its Data page."
)


def damaged(place: str, fault: object) -> InputError:
    return InputError(f"{DAMAGED} {place}: {fault}")


class Archive:
    def __init__(self, stream: IO[bytes], max_bytes: int, *, check_its_size: bool = True) -> None:
        self.max_bytes = max_bytes
        self._zip = _opened(stream)
        if check_its_size:
            check_size(self._zip, max_bytes, "This archive")
        if HEADER not in self._zip.namelist():
            raise InputError(_FOREIGN.format(f": it has no {HEADER}"))
        self._header = self._read_header()
        self.contents = _parsed(Contents, self._header, HEADER)
        self.fields: dict[str, Json] = from_json(self._header)
        """Of the header, unchecked."""
        if others := self.contents.lines.keys() - {PEOPLE, *(part.name for part in PARTS)}:
            raise damaged(HEADER, f"It lists the unknown part {quoted(min(others))}.")

    @cached_property
    def header(self) -> Header:
        return _parsed(Header, self._header, HEADER)

    def size(self, part: str) -> int:
        return self.contents.lines.get(part, 0)

    def rows(self, part: str, kind: type[R]) -> Iterator[tuple[str, R]]:
        """Each with its place, for messages."""
        if part not in self.contents.lines:
            return
        name, number = f"{part}.jsonl", 0
        with self._member(name) as member:
            for number, line in enumerate(iter(partial(member.readline, _LONGEST_LINE), b""), 1):
                place = f"{name}, line {number}"
                yield place, _parsed(kind, line, place)
        if number != self.size(part):
            raise damaged(name, f"It has {number:,} lines, where {HEADER} lists {self.size(part):,}.")

    def model(self, round_number: int) -> bytes:
        with self._member(name := model_name(round_number)) as member:
            return member.read(self._zip.getinfo(name).file_size)

    def _read_header(self) -> bytes:
        with self._member(HEADER) as member:
            text = member.read(_LONGEST_LINE)
        stamp = _parsed(Stamp, text, HEADER) if FORMAT.encode() in text else None
        if stamp is None or stamp.format != FORMAT:
            raise InputError(_FOREIGN.format(f": its {HEADER} is something else"))
        if stamp.version > VERSION:
            raise InputError(
                f"This archive has format {stamp.version}, and this Skimcoat reads up to {VERSION}. "
                "Upgrade Skimcoat."
            )
        return text

    @contextmanager
    def _member(self, name: str) -> Iterator[IO[bytes]]:
        if name not in self._zip.namelist():
            raise damaged(name, "The file is missing.")
        # zipfile unpacks the other methods without a bound on the result.
        if self._zip.getinfo(name).compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise damaged(name, "It is packed with a method other than deflate.")
        try:
            with self._zip.open(name) as member:
                yield member
        except InputError:
            raise
        except _UNREADABLE:
            raise damaged(name, "It cannot be unpacked. Copy or download the archive again.") from None


def check_size(packed: ZipFile, max_bytes: int, what: str) -> None:
    """zipfile gives no more of a member than its stated size."""
    if (size := sum(member.file_size for member in packed.infolist())) > max_bytes:
        raise InputError(
            f"{what} has {size:,} bytes once unpacked, where the limit is {max_bytes:,}. "
            "Raise SKIMCOAT_MAX_FILE_BYTES."
        )


def _opened(stream: IO[bytes]) -> ZipFile:
    # zipfile makes an object of every entry before it can be asked how many there are.
    stream.seek(0)
    if sum(block.count(_ENTRY) for block in iter(partial(stream.read, 1 << 20), b"")) > _MOST_ENTRIES:
        raise InputError(_FOREIGN.format(f": it holds over {_MOST_ENTRIES:,} files"))
    try:
        return ZipFile(stream)
    except _UNREADABLE:
        raise InputError(_FOREIGN.format(", or it is cut short")) from None


def _parsed(kind: type[R], text: bytes, place: str) -> R:
    try:
        return kind.model_validate_json(text)
    except ValidationError as error:
        raise damaged(place, first_fault(error)) from None


def first_fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    field = ".".join(map(str, fault["loc"]))
    return f"{quoted(field)}: {fault['msg']}." if field else f"{fault['msg']}."
