"""A token on each line, and a blank line after each sentence.

Spans that were not in IOB2 keep their "scheme". `kept_columns` has what else a record keeps.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Self

from skimcoat.models.errors import Choice, InputError, Option, quoted
from skimcoat.models.formats.capabilities import Match, reads_tags
from skimcoat.models.formats.checks import (
    MISSING,
    TagColumn,
    check_tokens,
    token_task,
    unless_all_empty,
    unwritable,
)
from skimcoat.models.formats.column_rows import FIXED_WIDTHS, sentences
from skimcoat.models.formats.comments import (
    DOCSTART,
    Comments,
    note_role,
    prediction_comments,
    take_prediction,
)
from skimcoat.models.formats.kept_columns import ColumnTable, columns_to_keep, table_from_kept
from skimcoat.models.formats.layout import (
    CONLLU_COLUMNS,
    DECLARED_COLUMNS,
    Column,
    Layout,
    find_columns,
    find_layout,
    holds_sentences,
    is_one_token,
    looks_like_tag,
    most,
    token_column,
    token_lines,
)
from skimcoat.models.formats.lines import BOM, LineError, Source, fields, head_of
from skimcoat.models.formats.schemes import DEFAULT, SCHEMES, find_scheme, in_scheme
from skimcoat.models.formats.spool import spooled
from skimcoat.models.protocols import Holds, ReadOptions, Task, TokenTask
from skimcoat.models.structures import Record
from skimcoat.models.tasks.task import writes_chunks
from skimcoat.models.text.tokeniser import SENTENCE_END

_FEW_LINES = 8
_PLAIN = Layout(tabs=True, width=2, token=0, label=1)


@dataclass
class Columns:
    scheme: str | None = None
    """How spans are written. None takes the scheme that all the items came in, or else IOB2."""
    name: str = "columns"
    suffixes: Sequence[str] = (".txt", ".conll", ".iob", ".iob2", ".bio", ".conllup", ".cupt", ".vrt")
    title = "A token on each line, with its labels"
    holds = Holds.ROLE | Holds.PREDICTED_BY

    def recognises(self, source: Source, task: Task, options: ReadOptions) -> Match:
        declared = DECLARED_COLUMNS.match(source.start)
        if declared and tuple(fields(declared[1].lower())) != CONLLU_COLUMNS:
            return Match.DECLARED
        if not reads_tags(task):
            return Match.NONE
        lines = token_lines(source.head)
        layout, columns = find_columns(source.head)
        if holds_sentences(layout, columns, options):
            return Match.NONE
        if layout.tabs or not columns or source.suffix in self.suffixes[1:]:
            return Match.LAYOUT
        if _has_tag_column(lines):
            # Short lines of raw text may end in acronyms, but then they end in plain words too.
            worded = all(sum(map(str.islower, set(column))) > 1 for column in columns[1:])
            return Match.POSSIBLE if worded and not _shows_sentences(source.head, columns) else Match.LAYOUT
        if 2 * len(columns[0]) <= len(lines):
            return Match.NONE
        if layout.width == 1:
            return Match.LAYOUT if most(columns[0], is_one_token) else Match.NONE
        return _match_of_spaced(source.head, columns)

    def with_scheme(self, scheme: str) -> Self:
        return replace(self, scheme=scheme)

    def read(self, source: Source, task: Task, options: ReadOptions) -> Iterator[Record]:
        return unless_all_empty(_records(source, token_task(task, self.name), options), options)

    def lacks(self, task: Task) -> str:
        return "Column files hold no roles or original spacing, and no ids but those in their own comments."

    def write(self, records: Iterable[Record], task: Task) -> Iterator[str]:
        tagger = token_task(task, self.name)
        layouts, schemes = set[Layout](), set[str]()

        def all_tables() -> Iterator[ColumnTable]:
            for position, record in enumerate(records, 1):
                try:
                    table = _table(record, tagger)
                except InputError as error:
                    raise unwritable(record, position, str(error)) from None
                layouts.add(replace(table.layout, width=min(table.layout.width, FIXED_WIDTHS + 1)))
                schemes.add(record.extra["scheme"] if record.extra.get("scheme") in SCHEMES else DEFAULT)
                yield table

        with spooled(all_tables()) as tables:
            scheme = self.scheme or (schemes.pop() if len(schemes) == 1 else DEFAULT)
            shapes = [_plain] if len(layouts) > 1 else [_as_kept, _plain]
            shape = next((shape for shape in shapes if not _would_be_misread(map(shape, tables))), _numbered)
            respell = scheme != DEFAULT and writes_chunks(task)
            for table in map(shape, tables):
                if respell:
                    label_index = table.layout.label or 0
                    table.columns[label_index] = in_scheme(table.columns[label_index], scheme)
                yield "".join(_lines(table))


def _records(source: Source, task: TokenTask, options: ReadOptions) -> Iterator[Record]:
    layout, first_labels = find_layout(source.head, task, options)
    if options.format is None:
        _ask_about_title(source.head, layout, first_labels)
    tags, comments = TagColumn(task, options, first_labels), Comments()
    scheme = find_scheme(first_labels) if writes_chunks(task) else DEFAULT
    for sentence in sentences(source, layout, options.max_tokens, writes_chunks(task)):
        lines, above, columns, _ = sentence
        tokens = tuple(columns[layout.token])
        try:
            check_tokens(tokens, task, options.max_tokens)
        except InputError as error:
            raise LineError(lines[0], error) from None
        label = None if layout.label is None else tags.label(columns[layout.label], 0, lines)
        sentence_id, extra = comments.read(above) if above or comments.document else (None, {})
        extra |= take_prediction(above) if above else {}
        if label is None and layout.label is not None:
            extra |= tags.suggested(columns[layout.label])
        if kept := columns_to_keep(layout, sentence, label):
            extra[Columns.name] = kept
        if scheme != DEFAULT:
            extra["scheme"] = scheme
        yield Record(tokens, label, sentence_id, extra, lines[0])


def _ask_about_title(head: Sequence[str], layout: Layout, labels: Column) -> None:
    """A title with as many words as the file has columns would pass for a token and its tag."""
    if len(labels) <= _FEW_LINES or labels[0] == labels[0].upper() or looks_like_tag(labels[0]):
        return
    if all(tag == tag.upper() for tag in labels[1:]) and most(labels, looks_like_tag):
        line = next(number for number, text in enumerate(head, 1) if labels[0] in layout.split(text))
        raise LineError(
            line,
            "This line looks like a header or a title. Remove it, or give ",
            Option("format", Columns.name),
            " if it is a token.",
            choices=[Choice("format", Columns.name, f"Line {line} is a token like the others")],
        )


def _has_tag_column(lines: Sequence[str]) -> bool:
    """Whether half the lines have a tag in one place. Capitals and acronyms in prose are none."""
    rows = list(map(fields, lines))
    if most(rows, lambda row: len(row) > 2 and "".join(row).isupper(), 0.8):
        return False
    if most(rows, lambda row: len(row) > 3 and SENTENCE_END.search(row[-1])):
        return False
    tagged = Counter(index for row in rows for index, value in enumerate(row[1:12]) if looks_like_tag(value))
    return 2 * max(tagged.values(), default=0) >= len(rows) and (
        len(rows) > 2 or len(rows[0]) <= 4 or _counts(rows)
    )


def _counts(rows: Sequence[Sequence[str]]) -> bool:
    """Whether a column numbers the rows."""
    return any(column in (("0", "1"), ("1", "2")) for column in zip(*rows, strict=False))


def _match_of_spaced(head: Sequence[str], columns: Sequence[Column]) -> Match:
    """For lines of the same few words each, and no tags in capitals. Labels repeat, where words vary."""
    lines = token_lines(head)
    in_blocks = 0 < 3 * sum(map(str.isspace, head)) <= len(lines)
    repeating = any(2 * len(set(column)) <= len(set(columns[0])) for column in columns[1:])
    if len(lines) == 1 or (len(columns) > 3 and not in_blocks):
        return Match.NONE
    if most(columns[-1], SENTENCE_END.search):
        return Match.POSSIBLE if repeating and in_blocks and len(columns) <= 3 else Match.NONE
    if len(columns) > 2 and not in_blocks and most(columns[0], lambda word: word[0].isupper(), 0.8):
        return Match.NONE
    shown = in_blocks or (len(lines) > _FEW_LINES and _shows_sentences(head, columns))
    return Match.LAYOUT if repeating and shown else Match.POSSIBLE


def _shows_sentences(head: Sequence[str], columns: Sequence[Column]) -> bool:
    """By a blank line between tokens, or by a stop on a line of its own."""
    return "\n\n" in "".join(head).replace("\r", "").strip() or any(map(SENTENCE_END.match, columns[0]))


def _table(record: Record, task: TokenTask) -> ColumnTable:
    length = len(record.tokens)
    kept = record.extra.get(Columns.name)
    table = ColumnTable(_PLAIN, [], [(), ()]) if kept is None else table_from_kept(kept, record.tokens)
    for token in record.tokens:
        if token == DOCSTART or token != token.strip(" ") or token.startswith(f"{DOCSTART} "):
            raise InputError(f"a column file cannot give back the token {quoted(token)}.")
    table.columns[table.layout.token] = record.tokens
    label_index = table.layout.label or 0
    if record.label is not None:
        table.columns[label_index] = task.codec.to_tags(record.label, length)
    elif MISSING not in table.columns[label_index]:
        table.columns[label_index] = [MISSING] * length
    if table.layout.is_comment("\t".join(column[0] for column in table.columns)):
        raise InputError("its first line would be read as a comment.")
    comments = [*table.comments, *prediction_comments(record)]
    note_role(comments, record)
    return table._replace(comments=comments)


def _as_kept(table: ColumnTable) -> ColumnTable:
    return table


def _plain(table: ColumnTable) -> ColumnTable:
    layout = table.layout
    comments = [comment for comment in table.comments if not DECLARED_COLUMNS.match(comment)]
    return ColumnTable(_PLAIN, comments, [table.columns[layout.token], table.columns[layout.label or 0]])


def _numbered(table: ColumnTable) -> ColumnTable:
    """Where the tokens are mostly numbers, a true count goes before them."""
    numbers = [str(number) for number in range(1, len(table.columns[0]) + 1)]
    return ColumnTable(Layout(True, 3, 1, 2), _plain(table).comments, [numbers, *_plain(table).columns])


def _would_be_misread(tables: Iterator[ColumnTable]) -> bool:
    """Whether a reader would look for the tokens in another column, or take a character off the first."""
    first = next(tables, None)
    if first is None:
        return False
    head = head_of(line for table in chain([first], tables) for line in _lines(table))
    layout, (found, columns) = first.layout, find_columns(head)
    if not columns or found.header or head[0].startswith(BOM):
        return True
    named = layout.label if (layout.label or 0) < layout.token else None
    try:
        return not DECLARED_COLUMNS.match(head[0]) and token_column(columns, named) != layout.token
    except InputError:
        return layout == _PLAIN  # The reader would ask, which is worth it only to keep other columns.


def _lines(table: ColumnTable) -> Iterator[str]:
    for comment in table.comments:
        if comment.startswith(DOCSTART):
            yield "\t".join([DOCSTART, *fields(comment)[1:]]) + "\n"
            yield "\n"
        elif table.layout.is_comment(comment):
            yield f"{comment}\n"
        else:
            yield f"# {' '.join(fields(comment[1:])) or '#'}\n"
    rows: list[Column] = list(zip(*table.columns, strict=True))
    for above, other in reversed(table.others):
        rows.insert(above, other)
    for row in rows:
        yield "\t".join(row) + "\n"
    yield "\n"
