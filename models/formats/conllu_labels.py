"""Where a CoNLL-U file has its labels: in UPOS, in XPOS, or under a key of MISC."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from skimcoat.models.errors import Choice, InputError, Option, quoted
from skimcoat.models.formats.checks import MISSING
from skimcoat.models.formats.conllu_lines import MISC, Table
from skimcoat.models.protocols import ReadOptions, Task
from skimcoat.models.structures import Json
from skimcoat.models.tasks.spans import OUTSIDE, are_span_tags
from skimcoat.models.tasks.task import writes_chunks

_TAG_COLUMNS = {"upos": 3, "xpos": 4}
_NUMBERED = {"4": "upos", "5": "xpos"}
_IN_MISC = "misc:"
_KEY = re.compile(r"(?i:misc[:.])?([^\W\d][^\s|=]*)")
_OTHER_COLUMNS = ("id", "form", "lemma", "feats", "head", "deprel", "deps", "misc")


class LabelColumn(NamedTuple):
    name: str
    """`upos`, `xpos` or `misc:KEY`."""
    sparse: bool = False
    """Whether a word outside every span lacks the key, in place of having the tag O."""

    @property
    def key(self) -> str | None:
        return None if self.name in _TAG_COLUMNS else self.name.removeprefix(_IN_MISC)

    def kept(self) -> dict[str, Json]:
        return {"column": self.name} | ({"sparse": True} if self.sparse else {})

    def tags(self, table: Table) -> list[str]:
        """MISSING for a word that has none."""
        if self.key is None:
            return table.column(_TAG_COLUMNS[self.name])
        return [_attributes(misc).get(self.key) or MISSING for misc in table.column(MISC)]

    def blank(self, table: Table) -> None:
        """A key stays, so that its tag returns to the same place."""
        if self.key is None:
            table.fill(_TAG_COLUMNS[self.name], [MISSING] * len(table.words))
        else:
            self._fill_misc(table, [None if tag == MISSING else MISSING for tag in self.tags(table)])

    def fill(self, table: Table, tags: Sequence[str]) -> None:
        if self.key is None:
            table.fill(_TAG_COLUMNS[self.name], tags)
            return
        if divided := next((tag for tag in tags if "|" in tag), None):
            raise InputError(f"MISC cannot hold the | in {quoted(divided)}.")
        absent = (MISSING, OUTSIDE) if self.sparse else (MISSING,)
        self._fill_misc(table, [None if tag in absent else tag for tag in tags])

    def _fill_misc(self, table: Table, tags: Sequence[str | None]) -> None:
        cells = []
        for misc, tag in zip(table.column(MISC), tags, strict=True):
            parts = [] if misc == MISSING else misc.split("|")
            at = next((at for at, part in enumerate(parts) if part.startswith(f"{self.key}=")), len(parts))
            parts[at : at + 1] = [f"{self.key}={tag}"] if tag else []
            cells.append("|".join(parts) or MISSING)
        table.fill(MISC, cells)


UPOS, XPOS, _NAMES = LabelColumn("upos"), LabelColumn("xpos"), LabelColumn(f"{_IN_MISC}NER")


def column_named(name: str) -> LabelColumn | None:
    lower = _NUMBERED.get(name, name.lower())
    if lower in _TAG_COLUMNS:
        return LabelColumn(lower)
    found = None if lower in _OTHER_COLUMNS else _KEY.fullmatch(name)
    return LabelColumn(_IN_MISC + found[1]) if found else None


def column_kept(kept: Json) -> LabelColumn | None:
    """From a record's "conllu" key, which may have come through JSONL."""
    name = kept.get("column") if isinstance(kept, dict) else None
    column = column_named(name) if isinstance(name, str) else None
    return column and column._replace(sparse=kept.get("sparse") is True)


def suits(column: LabelColumn, task: Task) -> bool:
    """Spans never take the place of a part of speech."""
    return column.key is not None or not writes_chunks(task)


def default_column(task: Task) -> LabelColumn:
    return _NAMES if writes_chunks(task) else UPOS


def find_column(head: Sequence[str], task: Task, options: ReadOptions) -> LabelColumn:
    name, ignored = options.label_column, options.labelled is False
    column = column_named(name) if name else default_column(task)
    if column is None or not suits(column, task):
        if column and ignored:
            return default_column(task)
        places = "" if writes_chunks(task) else "in upos (4) or xpos (5), or "
        raise InputError(
            Option("label_column"),
            f" is {quoted(name)}, but CoNLL-U has these labels {places}under a key of MISC, such as NER.",
            choices=span_keys(head),
        )
    if not writes_chunks(task):
        return column
    if not name and (choices := span_keys(head)):
        if len(choices) > 1 and not ignored:
            raise InputError(
                f"MISC has spans under {' and '.join(quoted(each.value) for each in choices)}.",
                " Say which with ",
                Option("label_column"),
                ".",
                choices=choices,
            )
        column = column if choices[1:] else LabelColumn(f"{_IN_MISC}{choices[0].value}")
    sentences = [
        {_attributes(misc).get(column.key or "") for misc in _misc_cells(lines)}
        for _, lines in groupby(head, str.isspace)
    ]
    partly = any(None in tags and len(tags) > 1 for tags in sentences)
    return column._replace(sparse=partly and not any(OUTSIDE in tags for tags in sentences))


def span_keys(head: Iterable[str]) -> list[Choice]:
    return [
        Choice("label_column", key, f"{key} in MISC: {', '.join(list(values)[:4])}")
        for key, values in _values(head).items()
        if are_span_tags(values.keys() - {MISSING})
    ]


def _values(lines: Iterable[str]) -> dict[str, dict[str, None]]:
    """The distinct values of each key of MISC."""
    values: dict[str, dict[str, None]] = defaultdict(dict)
    for misc in _misc_cells(lines):
        for key, value in _attributes(misc).items():
            values[key][value] = None
    return values


def _misc_cells(lines: Iterable[str]) -> Iterator[str]:
    rows = (line.rstrip().split("\t") for line in lines)
    return (row[MISC] for row in rows if len(row) > MISC and row[0].isdecimal())


def _attributes(misc: str) -> dict[str, str]:
    return {key: value for key, _, value in (part.partition("=") for part in misc.split("|")) if value}
