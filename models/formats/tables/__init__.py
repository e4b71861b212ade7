"""CSV, TSV and Excel workbooks: a row for each item, or for each token."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from skimcoat.models.errors import InputError, quoted
from skimcoat.models.formats.checks import cannot_hold
from skimcoat.models.formats.lines import LineError, Source
from skimcoat.models.formats.tables import delimited, headings, writing
from skimcoat.models.formats.tables.items import read_table
from skimcoat.models.formats.tables.workbook import opened
from skimcoat.models.protocols import ReadOptions, Task
from skimcoat.models.structures import Record


@dataclass
class Delimited:
    name: str
    delimiter: str
    """For writing. Reading finds the file's own."""
    suffixes: Sequence[str]
    scheme: str | None = None

    def read(self, source: Source, task: Task, options: ReadOptions) -> Iterator[Record]:
        return read_table(delimited.rows(source, self.delimiter), task, options)

    def lacks(self, task: Task) -> str:
        return "Tables hold no nested data, such as the other columns of a CoNLL-U or column file."

    def write(self, records: Iterable[Record], task: Task) -> Iterator[str]:
        return (delimited.line(row, self.delimiter) for row in writing.rows(records, task, self.scheme))


class Xlsx:
    name = "xlsx"
    suffixes: Sequence[str] = (".xlsx", ".xlsm")

    def read(self, source: Source, task: Task, options: ReadOptions) -> Iterator[Record]:
        """Where some sheets have a header, the others are taken for notes, unless they are as wide."""
        with opened(source.stream, options.max_bytes) as sheets:
            tops = {name: list(islice(rows(), headings.TOP_ROWS)) for name, rows in sheets.items()}
            headed = [name for name, top in tops.items() if headings.find_header(top, task, options)]
            widths = {headings.usual_width(tops[name]) for name in headed} - {1}
            for name, rows in sheets.items():
                if headed and name not in headed:
                    if len(tops[name]) > 1 and headings.usual_width(tops[name]) in widths:
                        raise InputError(
                            f"The sheet {quoted(name)} has no header like that of {quoted(headed[0])}. "
                            "Give it one, or hide the sheet if it holds no items."
                        )
                    continue
                try:
                    yield from read_table(rows(), task, options)
                except InputError as error:
                    line = error.line if isinstance(error, LineError) else 1
                    raise LineError(line, f"Sheet {quoted(name)}: ", error) from None

    def lacks(self, task: Task) -> str:
        return "Workbooks are only read."

    def write(self, records: Iterable[Record], task: Task) -> Iterator[str]:
        raise cannot_hold(self.name, task)
