"""WebAnno TSV 3, which INCEpTION exports, as its user guide specifies version 3.3."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from skimcoat.models.errors import InputError, Option, quoted, unknown
from skimcoat.models.formats.capabilities import Match, ReadOnly
from skimcoat.models.formats.character_offsets import CharSpan
from skimcoat.models.formats.character_spans import SpanReader
from skimcoat.models.formats.checks import BLANK_TOKENS, MISSING, token_task, unless_all_empty
from skimcoat.models.formats.layout import which_column
from skimcoat.models.formats.lines import LineError, Source, blocks, on_line
from skimcoat.models.formats.offsets import Range, token_offsets
from skimcoat.models.protocols import ReadOptions, Task
from skimcoat.models.structures import Record
from skimcoat.models.tasks.task import writes_chunks

_SIGNATURE = "#FORMAT=WebAnno TSV 3"
_LAYER = re.compile(r"#T_(SP|CH|RL)=(.*)")
_ROW = re.compile(r"[0-9]+-[0-9]+(\.[0-9]+)?\t([0-9]{1,9})-([0-9]{1,9})\t")
_VALUE = re.compile(r"((?>(?:\\.|[^\\|\[])*))(?:\[([0-9]+)\])?(?:\||$)")
_ESCAPED = re.compile(r"\\(.)")
_CONTROLS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "b": "\b"}
_BUILT_IN = "de.tudarmstadt.ukp.dkpro.core.api."
_TOKEN = 2
"""The column of the tokens. The layers' columns follow it."""


class _Feature(NamedTuple):
    layer: str
    name: str
    """Empty for a layer that has no features."""
    labels_spans: bool

    @property
    def short_layer(self) -> str:
        return self.layer.rpartition(".")[2]

    @property
    def title(self) -> str:
        return f"{self.short_layer}.{self.name}".rstrip(".")

    def values_in(self, rows: Sequence["_Row"], column: int) -> list[str]:
        """`*` is no value, unless the layer has no features."""
        found = (value for row in rows for value, _ in _values(row.cells[column]))
        return [_unescaped(value) for value in found if value != "*" or not self.name]


class _Row(NamedTuple):
    line: int
    is_subtoken: bool
    start: int
    """In UTF-16 units of the whole document."""
    end: int
    cells: list[str]


class WebAnno(ReadOnly):
    name = "webanno"
    title = "WebAnno TSV 3"
    suffixes: Sequence[str] = ()

    def recognises(self, source: Source, task: Task, options: ReadOptions) -> Match:
        return Match.DECLARED if source.start.startswith(_SIGNATURE) else Match.NONE

    def read(self, source: Source, task: Task, options: ReadOptions) -> Iterator[Record]:
        if not source.start.startswith(_SIGNATURE):
            raise InputError(f"WebAnno TSV 3 begins with {_SIGNATURE}. Export it again in that version.")
        if options.text_column not in (None, str(_TOKEN + 1)):
            raise InputError(Option("text_column"), " is not needed: this format has its words in column 3.")
        return unless_all_empty(_records(source, token_task(task, self.name), options), options)


def _records(source: Source, task: Task, options: ReadOptions) -> Iterator[Record]:
    features = dict(enumerate(_features(source.head), _TOKEN + 1))
    column = _label_column(source, features, task, options)
    reader = SpanReader(task, options)
    document = source.path.name.encode(errors="replace").decode()
    for comments, rows in _sentences(source, _TOKEN + 1 + len(features), options):
        line = rows[0].line
        for index, feature in features.items():
            if index != column and feature.values_in(rows, index):
                options.report.add(f"Sentences whose {feature.title} was not kept", line)
        written = "\n".join(_unescaped(each[6:]) for each in comments if each.startswith("#Text="))
        name = next(
            (each.partition("=")[2].strip() for each in comments if each.startswith("#Sentence.id=")), None
        )
        text, ranges = _placed(rows, written, options)
        if not ranges:
            continue
        spans = None if column is None else _spans(ranges, column, features[column], options)
        tokens = [where for row, where in ranges if not row.is_subtoken]
        whole = Record((), None, name or None, {"text": text, "document": document}, line)
        with on_line(line):
            yield from reader.records(whole, spans, tokens)


def _features(head: Sequence[str]) -> Iterator[_Feature]:
    """One for each column. A slot takes two, its role's and its target's, and neither holds labels."""
    for found in filter(None, map(_LAYER.match, takewhile(lambda line: not _ROW.match(line), head))):
        layer, *names = found[2].strip().rstrip("|").split("|")
        for before, name in zip(["", *names], names or [""], strict=False):
            is_slot = before.startswith("ROLE_") or name.startswith("ROLE_")
            yield _Feature(layer, name, found[1] == "SP" and not is_slot)


def _sentences(source: Source, width: int, options: ReadOptions) -> Iterator[tuple[list[str], list[_Row]]]:
    for first, block in blocks(source, options.max_tokens):
        comments, rows = [], []
        for number, line in enumerate(block.split("\n"), first):
            cells = line.split("\t")
            if line.startswith("#"):
                comments.append(line)
            elif (found := _ROW.match(line)) and len(cells) >= width and not "".join(cells[width:]).strip():
                rows.append(_Row(number, bool(found[1]), int(found[2]), int(found[3]), cells))
            else:
                raise LineError(
                    number,
                    f"The header gives {width} columns with tabs between them, as {quoted(line)} has not.",
                )
        if rows and not rows[0].cells[0].endswith("-1"):
            raise LineError(
                rows[0].line,
                f"A sentence begins with token {rows[0].cells[0]}. Is there a blank line inside it?",
            )
        if rows:
            yield comments, rows


def _label_column(
    source: Source, features: dict[int, _Feature], task: Task, options: ReadOptions
) -> int | None:
    usable = {index: feature for index, feature in features.items() if feature.labels_spans}
    if options.label_column is not None:
        wanted = options.label_column.lower()
        found = [
            index
            for index, each in usable.items()
            if wanted in (str(index + 1), each.title.lower(), each.name.lower(), each.short_layer.lower())
        ]
        if not found and options.labelled is not False:
            raise unknown("label column", options.label_column, (each.title for each in usable.values()))
    else:
        own = "NamedEntity.value" if writes_chunks(task) else "POS."
        found = [
            i
            for i, each in usable.items()
            if each.title.startswith(own) or not each.layer.startswith(_BUILT_IN)
        ]
    if len(found) < 2:
        return found[0] if found else None
    values: dict[int, dict[str, None]] = {index: {} for index in found}
    for _, rows in _sentences(source, _TOKEN + 1 + len(features), options):
        for index in (index for index in found if len(values[index]) < 4):
            values[index] |= dict.fromkeys(features[index].values_in(rows, index))
    filled = {index: list(names) for index, names in values.items() if names}
    if len(filled) > 1 and options.labelled is not False:
        raise which_column(
            "labels", "label_column", filled, ["", "", "", *(each.title for each in features.values())]
        )
    return next(iter(filled), found[0])


def _placed(rows: Sequence[_Row], written: str, options: ReadOptions) -> tuple[str, list[tuple[_Row, Range]]]:
    """The sentence's text, and where each token and sub-token stands in it."""
    words = {row.line: _unescaped(row.cells[_TOKEN]).strip() for row in rows if not row.is_subtoken}
    tokens = list(filter(None, words.values()))
    options.report.add(BLANK_TOKENS, rows[0].line, len(words) - len(tokens))
    text = written if token_offsets(written, tokens) else " ".join(tokens)
    offsets, placed, parent = iter(token_offsets(text, tokens) or ()), [], None
    for row in rows:
        if not row.is_subtoken:
            parent = (row, next(offsets)) if words[row.line] else None
            placed += [parent] if parent else []
        elif parent and parent[0].start <= row.start < row.end <= parent[0].end:
            units = words[parent[0].line].encode("utf-16-le")
            start, end = (
                len(units[: 2 * (at - parent[0].start)].decode("utf-16-le", "ignore")) for at in row[2:4]
            )
            placed += [(row, (parent[1][0] + start, parent[1][0] + end))] * (start < end)
        else:
            options.report.add("Empty or misplaced sub-tokens skipped", row.line)
    return text, placed


def _spans(
    rows: Sequence[tuple[_Row, Range]], column: int, feature: _Feature, options: ReadOptions
) -> list[CharSpan] | None:
    """Rows that share a number in brackets are one span. None if a span has no value."""
    spans: dict[object, CharSpan] = {}
    for row, (start, end) in rows:
        for position, (value, number) in enumerate(_values(row.cells[column])):
            if value == "*" and feature.name:
                options.report.add(f"Sentences left unlabelled, as a span has no {feature.title}", row.line)
                return None
            name = feature.short_layer if value == "*" else "_".join(_unescaped(value).split())
            key = number or (row.line, position)
            # The file gives each span's very tokens, which serve as its quote.
            spans[key] = CharSpan(spans[key].start if key in spans else start, end, name, row.cells[_TOKEN])
    return list(spans.values())


def _values(cell: str) -> list[tuple[str, str]]:
    """Each stacked annotation's value, still escaped, and its number."""
    return [] if cell.strip() == MISSING else [pair for pair in _VALUE.findall(cell.strip()) if pair[0]]


def _unescaped(text: str) -> str:
    return _ESCAPED.sub(lambda found: _CONTROLS.get(found[1], found[1]), text)
