"""CoNLL-U, as specified by Universal Dependencies.

A record keeps its sentence's lines under "conllu", with the label's column blanked: the label has one home.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain

from skimcoat.models.errors import Choice, InputError, Option, quoted
from skimcoat.models.formats.checks import (
    MISSING,
    TagColumn,
    cannot_hold,
    check_tokens,
    labels_elsewhere,
    token_task,
    unwritable,
)
from skimcoat.models.formats.comments import Comments, note_prediction, take_prediction
from skimcoat.models.formats.conllu_lines import FORM, Table, new_table, one_line, parse
from skimcoat.models.formats.lines import LineError, Source, blocks
from skimcoat.models.formats.spool import spooled
from skimcoat.models.protocols import ReadOptions, Task, TokenTask
from skimcoat.models.structures import Json, Record

_COLUMNS = {"upos": 3, "xpos": 4}
_COLUMN_NAMES = {"upos": "upos", "4": "upos", "xpos": "xpos", "5": "xpos"}


class Conllu:
    name = "conllu"
    suffixes: Sequence[str] = (".conllu",)

    def read(self, source: Source, task: Task, options: ReadOptions) -> Iterator[Record]:
        holds_labels = self.name in task.formats
        if not holds_labels and options.labelled is not False:
            raise InputError(f"{cannot_hold(self.name, task)} As a pool, its words alone can be read.")
        column = _COLUMN_NAMES.get((options.label_column or "upos").lower())
        if column is None:
            raise InputError(
                Option("label_column"),
                f" is {quoted(options.label_column)}, but CoNLL-U has its tags in upos (4) or xpos (5).",
            )
        tags, comments = TagColumn(token_task(task, self.name), options), Comments()
        label_index = _COLUMNS[column]
        may_be_in_xpos = holds_labels and not options.label_column and options.labelled is not False
        has_xpos = False
        for line, table in _tables(source, options.max_tokens):
            tokens = tuple(table.column(FORM))
            try:
                check_tokens(tokens, task, options.max_tokens)
            except InputError as error:
                raise LineError(line, error) from None
            label = None
            if holds_labels:
                label = tags.label(table.column(label_index), line + len(table.comments), table.words)
            if label is not None:
                table.fill(label_index, [MISSING] * len(tokens))
                may_be_in_xpos = False
            has_xpos = has_xpos or (may_be_in_xpos and MISSING not in table.column(_COLUMNS["xpos"]))
            sentence_id, extra = comments.read(table.comments)
            extra |= take_prediction(table.comments)
            extra[self.name] = {"column": column, "lines": table.text()}
            yield Record(tokens, label, sentence_id, extra, line)
        if may_be_in_xpos and has_xpos:
            raise labels_elsewhere(
                "No sentence has its tags in UPOS, but some have them in XPOS.",
                [Choice("label_column", "xpos", "The tags in XPOS are the labels")],
            )

    def lacks(self, task: Task) -> str:
        return "CoNLL-U holds no roles, so evaluation items look like training items."

    def write(self, records: Iterable[Record], task: Task) -> Iterator[str]:
        tagger, rest = token_task(task, self.name), iter(records)
        columns: list[str] = []

        def up_to_a_column() -> Iterator[Record]:
            for record in rest:
                yield record
                if column := _kept_column(record):
                    columns.append(column)
                    return

        with spooled(up_to_a_column()) as first:
            yield from _sentences(chain(first, rest), tagger, _COLUMNS[columns[0] if columns else "upos"])


def kept_label_column(extras: Iterable[Mapping[str, Json]]) -> str | None:
    """`upos` or `xpos`, from the further keys of the first record that came from CoNLL-U."""
    return next(filter(None, (_kept_column(Record((), extra=extra)) for extra in extras)), None)


def with_label_column(record: Record, task: Task, label_column: str | None) -> Record:
    """The record, ready for a label that belongs in `upos` or `xpos`. One from the other goes back there."""
    column, own = (label_column or "").lower(), _kept_column(record)
    if column not in _COLUMNS or column == (own or "upos") or Conllu.name not in task.formats:
        return record
    kept = record.extra[Conllu.name] if own else {}
    if own and record.label is not None and (table := _kept_table(record)):
        if tuple(table.column(FORM)) == record.tokens:
            tags = token_task(task, Conllu.name).codec.to_tags(record.label, len(record.tokens))
            table.fill(_COLUMNS[own], tags)
        kept = kept | {"lines": table.text()}
    return replace(record, label=None, extra={**record.extra, Conllu.name: kept | {"column": column}})


def _tables(source: Source, max_tokens: int) -> Iterator[tuple[int, Table]]:
    """Comments that stand apart go with the next sentence."""
    waiting, line = "", 1
    for line, block in blocks(source, max_tokens):
        start = line - waiting.count("\n")
        table = parse(waiting + block, start)
        waiting = "" if table.cells else f"{waiting}{block}\n"
        if table.cells:
            yield start, table
        elif len(table.comments) > max(max_tokens, 1000):
            break
    if waiting:
        raise LineError(line, "No sentence follows these comments. Is the file cut short?")


def _sentences(records: Iterable[Record], task: TokenTask, label_index: int) -> Iterator[str]:
    comments, ids, last_paragraph = Comments(), set[str](), None
    for position, record in enumerate(records, 1):
        try:
            table = _kept_table(record)
            if table is None or tuple(table.column(FORM)) != record.tokens:
                table = new_table(record, _new_id(record, position, ids), table)
        except InputError as error:
            raise unwritable(record, position, str(error)) from None
        ids.add(comments.read(table.comments)[0] or "")
        document = one_line(record.extra.get("document") or "")
        paragraph = document, record.extra.get("paragraph")
        if paragraph[1] and paragraph != last_paragraph and not _opens(table, "newpar"):
            table.comments.insert(0, "# newpar")
        last_paragraph = paragraph
        if document and document != comments.document and not _opens(table, "newdoc"):
            table.comments.insert(0, f"# newdoc id = {document}")
            comments.read(table.comments)
        note_prediction(table.comments, record)
        if record.label is not None:
            table.fill(label_index, task.codec.to_tags(record.label, len(record.tokens)))
        elif MISSING not in table.column(label_index):
            table.fill(label_index, [MISSING] * len(record.tokens))
        yield table.text() + "\n"


def _kept_column(record: Record) -> str | None:
    kept = record.extra.get(Conllu.name)
    return _COLUMN_NAMES.get(str(kept.get("column"))) if isinstance(kept, dict) else None


def _kept_table(record: Record) -> Table | None:
    """The kept lines may have come through JSONL, so they are read as strictly as a file."""
    kept, column = record.extra.get(Conllu.name), _kept_column(record)
    if kept is None or kept == {"column": column}:
        return None
    text = kept.get("lines") if column else None
    if isinstance(text, str) and text.endswith("\n"):
        with suppress(LineError):
            if (table := parse(text[:-1], 1)).cells:
                return table
    raise InputError('its "conllu" key does not hold the CoNLL-U lines of a sentence. Remove the key.')


def _new_id(record: Record, position: int, taken: set[str]) -> str:
    """A sent_id is unique and has no white space."""
    name = "_".join(str("" if record.id is None else record.id).split()) or str(position)
    while name in taken:
        name = f"{name}-{position}"
    return name


def _opens(table: Table, unit: str) -> bool:
    return any(comment.lstrip("# ").startswith(unit) for comment in table.comments)
