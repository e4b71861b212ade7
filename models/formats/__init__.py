"""The registry of file formats, and reading and writing files through it."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePath
from typing import BinaryIO

from skimcoat.models.errors import InputError, quoted, unknown
from skimcoat.models.formats.checks import cannot_hold
from skimcoat.models.formats.columns import Columns
from skimcoat.models.formats.conllu import Conllu
from skimcoat.models.formats.detect import detect, refuse_unread_suffix
from skimcoat.models.formats.jsonl import Jsonl
from skimcoat.models.formats.lines import LineError, decoded, peek
from skimcoat.models.formats.penn import Penn
from skimcoat.models.formats.quads import Quads
from skimcoat.models.formats.text import LINES, PARAGRAPHS, TOKENS, Text
from skimcoat.models.protocols import Format, ReadOptions, Task, TokenTask
from skimcoat.models.structures import Record
from skimcoat.models.tasks import TASKS

_ALL: tuple[Format, ...] = (
    Quads(),
    Columns(),
    Conllu(),
    Penn(),
    Jsonl(),
    Text("text"),
    PARAGRAPHS,
    LINES,
    TOKENS,
)
FORMATS = {format.name: format for format in _ALL}
_DEFAULTS = ReadOptions()


class EmptyFileError(InputError):
    """The file holds no items."""


def find_format(stream: BinaryIO, filename: str, task: Task, options: ReadOptions) -> str:
    """The name of the format that `read_stream` will use."""
    with decoded(stream, options.encoding) as lines:
        return options.format or detect(peek(lines)[0], _with_suffix(PurePath(filename).suffix.lower()), task)


def read_stream(stream: BinaryIO, filename: str, task: Task, options: ReadOptions) -> Iterator[Record]:
    """Checked records. An error can come after any of them, so store none for good until the end."""
    record = None
    try:
        suffix = PurePath(filename).suffix.lower()
        if not options.format:
            refuse_unread_suffix(suffix, task)
        with decoded(stream, options.encoding) as lines:
            head, lines = peek(lines)
            _check_line_ends(head)
            format = _named(options.format or detect(head, _with_suffix(suffix), task))
            if isinstance(format, Quads) and format.name not in task.formats:
                raise cannot_hold(format.name, task)
            records = _read(format, lines, task, options)
            if isinstance(format, Text):
                document = {"document": PurePath(filename).name.encode(errors="replace").decode()}
                records = (replace(raw, extra={**raw.extra, **document}) for raw in records)
            for record in records:
                yield record
    except InputError as error:
        line = error.line if isinstance(error, LineError) else 1
        raise InputError(f"{filename}, line {line}: {error}", error.choices) from None
    if record is None:
        raise EmptyFileError(f"{filename}, line 1: This file holds no items.")


def _read(format: Format, lines: Iterable[str], task: Task, options: ReadOptions) -> Iterator[Record]:
    """A format that is not for the task is read for one of the task's sources, if it is for that."""
    sources = (TASKS[name] for name in task.sources)
    source = next((each for each in (task, *sources) if _is_for(format, each)), task)
    records = format.read(lines, source, options)
    if source is task:
        return records
    return (item for record in records for item in task.derive(source, record))


def _is_for(format: Format, task: Task) -> bool:
    return isinstance(task, TokenTask) if isinstance(format, Text) else format.name in task.formats


def read_file(path: str | Path, task: Task, options: ReadOptions = _DEFAULTS) -> list[Record]:
    with Path(path).open("rb") as stream:
        if not stream.seekable():
            raise InputError(f"{path}, line 1: This is a pipe. Save its contents to a file first.")
        return list(read_stream(stream, str(path), task, options))


def writer_for(name: str, task: Task) -> Format:
    format = _named(name)
    if name not in task.formats:
        raise cannot_hold(name, task)
    return format


def writer_for_path(path: str | Path, task: Task, format: str | None = None) -> Format:
    """The format named, or else the one of the task's formats that has the path's suffix."""
    suffix = Path(path).suffix.lower()
    names = [format] if format else sorted(_with_suffix(suffix), key=lambda name: name not in task.formats)
    if not names:
        choices = ", ".join(f"{FORMATS[name].suffixes[0]} ({name})" for name in task.formats)
        raise InputError(
            f"{path}: No format has the suffix {quoted(suffix)}. Use {choices}, or --out-format."
        )
    return writer_for(names[0], task)


def write_file(path: str | Path, records: Iterable[Record], task: Task, format: str | None = None) -> None:
    writer = writer_for_path(path, task, format)
    with replacing(Path(path)) as stream:
        stream.writelines(map(str.encode, writer.write(records, task)))


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A stream whose contents take the place of `path` only if the block ends well."""
    # /dev/stdout may lead to a plain file, which is the shell's and not ours to replace.
    if path.exists() and (not path.is_file() or path.parent in (Path("/dev"), Path("/dev/fd"))):
        with path.open("ab") as device:
            yield device
        return
    target = path.resolve()
    partial = target.with_name(f".skimcoat-{os.urandom(8).hex()}.partial")
    try:
        with partial.open("xb") as stream:
            yield stream
        if target.exists():
            partial.chmod(target.stat().st_mode)
        partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)


def _named(name: str) -> Format:
    if name not in FORMATS:
        raise unknown("format", name, FORMATS)
    return FORMATS[name]


def _with_suffix(suffix: str) -> list[str]:
    return [name for name, format in FORMATS.items() if suffix in format.suffixes]


def _check_line_ends(head: Iterable[str]) -> None:
    for number, line in enumerate(head, 1):
        if "\0" in line:
            raise LineError(number, "A NUL character is not text. If the file is UTF-16, give --encoding.")
        if "\r" in line.strip("\r\n"):
            raise LineError(number, "A line ends in CR alone. Save the file with LF or CRLF line ends.")
