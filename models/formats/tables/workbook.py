"""The rows of an Excel workbook's sheets, with each cell as the spreadsheet shows it."""

import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import islice
from typing import Any, BinaryIO
from zipfile import ZipFile

from skimcoat.models.errors import InputError, quoted
from skimcoat.models.formats.headings import MAX_COLUMNS, ConvertedCell, Row

_FIXED = re.compile(r"(#,##)?(0+)(?:\.(0+))?(%?)")
_MAX_COMPRESSION_RATIO = 100
_ALWAYS_ALLOWED_BYTES = 5_000_000
_MAX_ROWS = 1 << 20


@contextmanager
def opened(stream: BinaryIO, max_bytes: int) -> Iterator[dict[str, Callable[[], Iterator[Row]]]]:
    """For each visible sheet, a way to read it from its first row."""
    # openpyxl takes a fifth of a second to import. It parses with defusedxml wherever that is installed.
    from openpyxl import load_workbook

    with _readable():
        _check_size(stream, max_bytes)
        book = load_workbook(stream, read_only=True, data_only=True, keep_links=False)
    with closing(book):
        yield {
            sheet.title: partial(_rows, sheet) for sheet in book.worksheets if sheet.sheet_state == "visible"
        }


@contextmanager
def _readable() -> Iterator[None]:
    """A damaged workbook makes zipfile, zlib, the XML parser or openpyxl raise errors of almost any kind."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"This is no Excel workbook, or a damaged or locked one ({quoted(str(error))}). "
            "Save it again as .xlsx without a password, or as CSV."
        ) from None


def _check_size(stream: BinaryIO, max_bytes: int) -> None:
    """zipfile never unpacks more of a member than its stated size."""
    with ZipFile(stream) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
    limit = min(max_bytes, max(_ALWAYS_ALLOWED_BYTES, _MAX_COMPRESSION_RATIO * stream.seek(0, 2)))
    if unpacked > limit:
        raise InputError(
            f"This workbook unpacks to {unpacked:,} bytes, where the limit for it is {limit:,}. "
            "Split it, or save it as CSV."
        )


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()
    rows = enumerate(islice(sheet.iter_rows(), _MAX_ROWS), 1)
    while True:
        with _readable():
            batch = [
                Row(number, list(map(_shown, cells[:MAX_COLUMNS]))) for number, cells in islice(rows, 500)
            ]
        if not batch:
            return
        yield from batch


def _unescaped(text: str) -> str:
    """A workbook has `_x000D_` for a carriage return, and so for other control characters."""
    from openpyxl.utils.escape import unescape

    return str(unescape(text))


def _shown(cell: Any) -> str:
    value = cell.value
    if value is None or isinstance(value, str):
        return _unescaped(value) if value and "_x" in value else value or ""
    if isinstance(value, bool):
        return str(value).upper()
    if not isinstance(value, int | float):
        return ConvertedCell(str(value).removesuffix(" 00:00:00"))
    if fixed := _FIXED.fullmatch(cell.number_format):
        decimals = len(fixed[3] or "")
        width = len(fixed[2]) + decimals + bool(decimals)
        return f"{value * (100 if fixed[4] else 1):0{width}{',' * bool(fixed[1])}.{decimals}f}{fixed[4]}"
    shown = f"{value:.15g}"
    return shown if cell.number_format in ("General", "@") and "e" not in shown else ConvertedCell(shown)
