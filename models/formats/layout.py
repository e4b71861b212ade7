"""Which column of a column file holds what, worked out from its first lines."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import multimode
from typing import TypeVar

from skimcoat.models.errors import Choice, InputError, Option, quoted
from skimcoat.models.formats.checks import MISSING
from skimcoat.models.formats.comments import DOCSTART
from skimcoat.models.formats.lines import BLANKS, fields
from skimcoat.models.formats.schemes import DEFAULT, find_scheme
from skimcoat.models.protocols import ReadOptions, Task, TokenTask
from skimcoat.models.tasks.task import writes_chunks

_SPAN_TAG = re.compile(r"O|[BIESLUM]-.+")
_CHUNK_TAGS = {"B-NP", "I-NP", "B-VP", "I-VP"}
_SURE_COMMENT = re.compile(r"#\s*\w[\w:. -]*=|#\s*new(doc|par)\s*$")

AS_RAW_TEXT = Choice("format", "lines", "Raw text, with a sentence on each line")

T = TypeVar("T")
Column = Sequence[str]


@dataclass(frozen=True)
class Layout:
    tabs: bool
    """Whether tabs alone separate the columns, so that a token may hold a space."""
    width: int
    token: int = 0
    label: int | None = None
    capitals: bool = False
    """Whether the labels are written in capitals, which tells `# SYM` from `# remark`."""
    scheme: str = DEFAULT

    def split(self, line: str) -> list[str]:
        if not self.tabs:
            return fields(line)
        return list(filter(None, (cell.strip(BLANKS) for cell in line.split("\t"))))

    def is_comment(self, line: str) -> bool:
        """For a line above a sentence's first token, which may itself be `#` or a hashtag."""
        if not line.startswith("#"):
            return line.startswith(DOCSTART) and fields(line)[0] == DOCSTART
        row = self.split(line)
        if 0 not in (self.token, self.label) or (not self.tabs and _SURE_COMMENT.match(line)):
            return True
        if len(row) != self.width:
            return bool(_SURE_COMMENT.match(line)) or (len(fields(line)) > 1 and "\t" not in line.strip())
        label = row[self.label or 0]
        return not self.tabs and self.capitals and row[0] == "#" and label != label.upper()


def most(values: Sequence[T], test: Callable[[T], object], share: float = 0.5) -> bool:
    return sum(map(bool, map(test, values))) > share * len(values)


def looks_like_tag(value: str) -> bool:
    return value.isupper() or value == MISSING or bool(_SPAN_TAG.fullmatch(value))


def token_lines(head: Iterable[str]) -> list[str]:
    """The lines that are surely no comments. Where there are none, those that may not be."""
    lines = [line for line in head if not line.isspace() and not line.startswith(DOCSTART)]
    return [line for line in lines if line[0] != "#"] or [
        line for line in lines if "\t" in line or not _SURE_COMMENT.match(line)
    ]


def find_columns(head: Iterable[str]) -> tuple[Layout, list[Column]]:
    """The commonest separator and width, and the columns of the lines that have that width."""
    lines = token_lines(head)
    layout = Layout(most(lines, lambda line: "\t" in line.strip(BLANKS)), 1)
    rows = list(map(layout.split, lines))
    width = max(multimode(map(len, rows)), default=1)
    return replace(layout, width=width), list(zip(*(row for row in rows if len(row) == width), strict=True))


def find_layout(head: Iterable[str], task: TokenTask, options: ReadOptions) -> Layout:
    layout, columns = find_columns(head)
    if not columns:
        return layout
    label = _named_column(options, layout.width)
    token = token_column(columns, label)
    if label is None:
        label = _label_column(columns, token, task, options)
    elif label == layout.width:
        return replace(layout, token=token)
    capitals = label is not None and most(columns[label], lambda tag: tag == tag.upper(), 0.99)
    scheme = find_scheme(columns[label]) if label is not None and writes_chunks(task) else DEFAULT
    return replace(layout, token=token, label=label, capitals=capitals, scheme=scheme)


def token_column(columns: Sequence[Column], label: int | None) -> int:
    """The first column that holds neither the labels nor a count of the tokens."""
    first, *others = (index for index in range(len(columns)) if index != label)
    if not others or not most(columns[first], str.isdigit, 0.8):
        return first
    numbers_with_tags = label is None and len(others) == 1 and most(columns[-1], looks_like_tag, 0.8)
    return first if numbers_with_tags else others[0]


def _named_column(options: ReadOptions, width: int) -> int | None:
    """Labels that are set aside need not be there: their column may be the one still to be written."""
    name, ignore_labels = options.label_column, options.labelled is False
    if name is None or (ignore_labels and width == 1):
        return None
    if width == 1 or name not in map(str, range(1, width + 1 + ignore_labels)):
        raise InputError(
            Option("label_column"),
            f" is {quoted(name)}, but this file has "
            + ("only its tokens." if width == 1 else f"columns 1 to {width}."),
        )
    return int(name) - 1


def _label_column(columns: Sequence[Column], token: int, task: TokenTask, options: ReadOptions) -> int | None:
    candidates = {index: columns[index] for index in range(token + 1, len(columns))}
    if not candidates:
        return None
    if _tags_come_first(columns[token], columns[token + 1]):
        raise InputError(
            f"Column {token + 1} looks like tags and column {token + 2} like words. "
            "Say which holds the labels with ",
            Option("label_column"),
            ".",
            choices=[column_choice("label_column", index, columns[index]) for index in (token, token + 1)],
        )
    found = label_columns(candidates, columns[token], task)
    if not found and options.labelled is False:
        return None
    if not found:
        found = [max(candidates)] if writes_chunks(task) else list(candidates)
    if len(found) > 1:
        raise _which_column({index: candidates[index] for index in found}, options)
    return found[0]


def _which_column(found: dict[int, Column], options: ReadOptions) -> InputError:
    listing = " or ".join(f"{index + 1} ({quoted(_example(column))})" for index, column in found.items())
    message: list[str | Option] = [f"The labels could be in column {listing}. Say which with "]
    message += [Option("label_column"), "."]
    choices = [column_choice("label_column", index, column) for index, column in found.items()]
    if options.format is None and not any(most(column, looks_like_tag) for column in found.values()):
        message += [" If this is raw text, give ", Option("format", "lines"), "."]
        choices.append(AS_RAW_TEXT)
    return InputError(*message, choices=choices)


def column_choice(option: str, index: int, column: Column, name: str = "") -> Choice:
    samples = ", ".join(value[:40] for value in [*filter(None, dict.fromkeys(column))][:4])
    return Choice(option, str(index + 1), f"Column {index + 1}{f' ({name[:40]})' if name else ''}: {samples}")


def label_columns(candidates: Mapping[int, Column], tokens: Column, task: Task) -> list[int]:
    """Those of these columns, each with a value for every token, that may hold the task's labels."""
    spans = [index for index, column in candidates.items() if _holds(column, _SPAN_TAG.fullmatch)]
    if writes_chunks(task):
        return _span_columns(candidates, spans)
    return _tag_columns(candidates, spans, tokens)


def _span_columns(candidates: Mapping[int, Column], spans: list[int]) -> list[int]:
    """Named entities are preferred to the syntactic chunks that CoNLL-2003 has beside them."""
    names = [
        index
        for index in spans
        if set(candidates[index]) - {"O", MISSING} and _CHUNK_TAGS.isdisjoint(candidates[index])
    ]
    last = max(candidates)
    if set(candidates[last]) == {MISSING} and (not spans or spans[-1] == last - 1):
        spans.append(last)
    return names or spans


def _tag_columns(candidates: Mapping[int, Column], spans: list[int], tokens: Column) -> list[int]:
    blank = [index for index, column in candidates.items() if set(column) == {MISSING}]
    plain = [
        index
        for index, column in candidates.items()
        if index not in spans + blank
        and not _holds(column, lambda value: value == "-" or value.isdigit())
        and not _are_lemmas(column, tokens)
    ]
    return plain or [index for index in blank[:1] if not spans or index < spans[0]] or spans


def _holds(column: Column, test: Callable[[str], object]) -> bool:
    return most([value for value in column if value != MISSING], test)


def _are_lemmas(column: Column, tokens: Column) -> bool:
    pairs = [(token, value) for token, value in zip(tokens, column, strict=False) if token.isalpha()]
    return most(pairs, lambda pair: not pair[1].isupper() and pair[0][:2].lower() == pair[1][:2].lower())


def _tags_come_first(first: Column, second: Column) -> bool:
    return (
        most(first, looks_like_tag, 0.7)
        and not most(second, looks_like_tag)
        and len({*first}) <= len({*second})
    )


def _example(column: Column) -> str:
    return next((value for value in column if value not in ("O", MISSING)), column[0])
