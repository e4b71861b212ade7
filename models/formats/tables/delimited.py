"""Rows of cells as lines of CSV or TSV."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile, islice

from skimcoat.models.formats.headings import TOP_ROWS, Row, is_own_export, known_names
from skimcoat.models.formats.lines import CR_ALONE, LineError, Source, head_of

_DELIMITERS = "\t;,"
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')
_BARE_QUOTE = re.compile(r'(?:^|\t)"(?:\t|\r?$)')
_OPENING_QUOTE = re.compile(r'(?:^|\t) *"')
_CELL = r'(?>"[^"]*"(?![^,;])|[^\s,;]*)'
_ROW = re.compile(rf'{_CELL}([,;]{_CELL})+|"[^"\t]*"(\t"[^\t]*")+')


def is_row(text: str) -> bool:
    """Whether a line is cells with separators between them, and has no space but in quotation marks."""
    return bool(_ROW.fullmatch(text.strip()))


def line(cells: Sequence[str], delimiter: str) -> str:
    """An apostrophe keeps a spreadsheet from taking a cell for a formula. Reading takes it off again."""
    return delimiter.join(map(_written, cells)) + "\n"


def _written(cell: str) -> str:
    if _FORMULA.match(cell):
        cell = f"'{cell}"
    return '"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES.search(cell) or cell[:1] == " " else cell


def rows(source: Source, usual: str) -> Iterator[Row]:
    delimiter = find_delimiter(source.head, usual)
    quoting = delimiter != "\t" or _quotes_cells(source)
    reader = csv.reader(
        source.lines(),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    number = 1
    try:
        for cells in reader:
            if reader.line_num > number and delimiter == "\t":
                _check_not_joined(cells, number, reader.line_num)
            yield Row(
                number, [cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell for cell in cells]
            )
            number = reader.line_num + 1
    except csv.Error as error:
        raise LineError(number, _explained(str(error))) from None


def _check_not_joined(cells: Sequence[str], first: int, last: int) -> None:
    """For stray quotation marks below the lines from which the quoting was worked out."""
    tabs = sum(cell.count("\t") for cell in cells)
    if tabs and tabs == (last - first) * (len(cells) - 1):
        raise LineError(
            first,
            f"Quotation marks join the rows from here to line {last} into one. "
            'Put each cell that has one in quotation marks, and write "" for " inside it.',
        )


def _explained(error: str) -> str:
    if "new-line" in error:
        return CR_ALONE
    if "field limit" in error:
        return (
            f"A cell has over {csv.field_size_limit():,} characters. Split it, or close its quotation mark."
        )
    return 'A quotation mark opens a cell here, and none ends it. Inside a quoted cell, write "" for ".'


def find_delimiter(head: Sequence[str], usual: str) -> str:
    """The one that gives a header, or else the most rows of one width."""

    def fit(delimiter: str) -> tuple[int, int, bool]:
        found = top_rows(head, delimiter)
        widths = Counter(len(row.cells) for row in found if row.cells)
        named, width = max(((known_names(row.cells), len(row.cells)) for row in found), default=(0, 0))
        even = widths[width] if named else max((n for size, n in widths.items() if size > 1), default=0)
        return named, even if 2 * even > widths.total() else 0, delimiter == usual

    return max(_DELIMITERS, key=fit)


def top_rows(head: Iterable[str], delimiter: str) -> list[Row]:
    """Line by line, so that one stray quotation mark does not hide the rest."""
    lines = (text[:5000].replace("\r", "") for text in islice(head, TOP_ROWS))
    return [
        Row(number, next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), []))
        for number, text in enumerate(lines, 1)
    ]


def _quotes_cells(source: Source) -> bool:
    """In most files with tabs, a quotation mark is a character like any other."""
    if any(is_own_export(row.cells) for row in top_rows(source.head, "\t")):
        return True
    head = source.head
    if not any(map(_OPENING_QUOTE.search, head)):
        head = head_of(dropwhile(lambda text: not _OPENING_QUOTE.search(text), source.lines()))
    if any(map(_BARE_QUOTE.search, head)):
        return False
    reader = csv.reader(head, delimiter="\t", strict=True)
    try:
        joins_lines = sum(1 for _ in reader) < len(head)
    except csv.Error:
        return False
    return not (joins_lines and len({text.count("\t") for text in head if not text.isspace()}) == 1)
