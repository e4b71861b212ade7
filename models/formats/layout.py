"""Which column of a column file holds what: as the user or a header says, or else as its values show."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from statistics import multimode
from typing import TypeVar

from skimcoat.models.errors import Choice, InputError, Option, quoted, unknown
from skimcoat.models.formats.checks import MISSING, labels_elsewhere
from skimcoat.models.formats.column_references import referring_columns
from skimcoat.models.formats.comments import DOCSTART
from skimcoat.models.formats.headings import folded, is_column_header, meaning, names_prediction
from skimcoat.models.formats.label_names import is_number
from skimcoat.models.formats.lines import BLANKS, MARKUP, fields
from skimcoat.models.formats.schemes import are_io_tags
from skimcoat.models.protocols import ReadOptions, Task
from skimcoat.models.tasks.task import writes_chunks
from skimcoat.models.text.tokeniser import SENTENCE_END, tokenise

SURE_COMMENT = re.compile(r"#\s*\w[\w:. -]*=|#\s*new(doc|par)\s*$|#(begin|end) document")
DECLARED_COLUMNS = re.compile(r"#\s*global\.columns\s*=(.*)")
"""The first line of a CoNLL-U Plus file."""
CONLLU_COLUMNS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
AS_RAW_TEXT = Choice("format", "lines", "Raw text, with a sentence on each line")
_SPAN_TAG = re.compile(r"O|[BIESLUM]-.+")
_CHUNK_TAGS = {"B-NP", "I-NP", "B-VP", "I-VP"}
_NO_TAGS = ("lemma", "feats", "head", "deprel", "deps", "misc")
_MANY_VALUES = 20
_NUMBER = re.compile(r"\d+([-._:]\d+)*")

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
    header: tuple[str, ...] = ()
    counted: bool = False
    """Whether the first column counts the words, so that `1-2` and `2.1` are none."""
    references: tuple[int, ...] = ()
    """The columns that refer to words by that count."""
    sentence: int | None = None
    """A column that changes with each sentence, in a file that has no blank line there."""
    counter: int | None = None
    """Likewise, a column that starts again with each sentence."""

    def split(self, line: str) -> list[str]:
        if not self.tabs:
            return fields(line)
        return list(filter(None, (cell.strip(BLANKS) for cell in line.split("\t"))))

    def is_comment(self, line: str) -> bool:
        """For a line above a sentence's first token, which may itself be `#` or a hashtag."""
        if not line.startswith("#"):
            return line.startswith(DOCSTART) and fields(line)[0] == DOCSTART
        row = self.split(line)
        if 0 not in (self.token, self.label) or (not self.tabs and SURE_COMMENT.match(line)):
            return True
        if len(row) != self.width:
            return bool(SURE_COMMENT.match(line)) or (len(fields(line)) > 1 and "\t" not in line.strip())
        label = row[self.label or 0]
        return not self.tabs and self.capitals and row[0] == "#" and label != label.upper()


def most(values: Sequence[T], test: Callable[[T], object], share: float = 0.5) -> bool:
    return sum(map(bool, map(test, values))) > share * len(values)


def looks_like_tag(value: str) -> bool:
    return value.isupper() or value == MISSING or bool(_SPAN_TAG.fullmatch(value))


def is_one_token(text: str) -> bool:
    """Marks may join its parts, as in `x-ray`. A sentence of a script without spaces is none."""
    parts = tokenise(text[:200])
    if len(parts) > 3 or len(text.split()) > 1 or (len(parts) > 1 and SENTENCE_END.search(text)):
        return False
    return not any(first[0].isalpha() and second[0].isalpha() for first, second in pairwise(parts))


def token_lines(head: Iterable[str]) -> list[str]:
    """The lines that are surely no comments or markup. Where there are none, those that may not be."""
    lines = [line for line in head if not line.isspace() and not line.startswith(DOCSTART)]
    return [line for line in lines if line[0] != "#" and not MARKUP.match(line)] or [
        line for line in lines if "\t" in line or not SURE_COMMENT.match(line)
    ]


def find_columns(head: Iterable[str]) -> tuple[Layout, list[Column]]:
    """The commonest separator and width, and the columns of the lines that have that width."""
    lines = token_lines(head)
    layout = Layout(most(lines, lambda line: "\t" in line.strip(BLANKS)), 1)
    rows = list(map(layout.split, lines))
    width = max(multimode(map(len, rows)), default=1)
    rows = [row for row in rows if len(row) == width]
    if rows and is_column_header(rows):
        layout = replace(layout, header=tuple(rows.pop(0)))
    return replace(layout, width=width), list(zip(*rows, strict=True))


def holds_sentences(layout: Layout, columns: Sequence[Column], options: ReadOptions) -> bool:
    """Whether tabs separate whole sentences from their ids or labels, which makes the file a table."""
    chosen = [column for number, column in enumerate(columns, 1) if str(number) == options.text_column]
    return layout.tabs and any(
        most(column, lambda cell: cell.count(" ") > (0 if chosen else 2)) for column in chosen or columns[:2]
    )


def are_conllu_rows(head: Iterable[str]) -> bool:
    """Also where the tabs have become spaces, which the reader then says."""

    def fits(line: str) -> bool:
        row = line.split("\t") if "\t" in line else fields(line)
        return len(row) == len(CONLLU_COLUMNS) and row[0][:1].isdigit() and row[6].replace("_", "0").isdigit()

    return most(token_lines(head), fits)


def find_layout(head: Sequence[str], task: Task, options: ReadOptions) -> tuple[Layout, Column]:
    """With the labels of the first lines."""
    layout, columns = find_columns(head)
    if not columns:
        return layout, ()
    names = list(map(folded, _column_names(head, layout)))
    token = given_column("text_column", options.text_column, names, layout.width)
    # Labels that are set aside need not be there: their column may be the one still to be written.
    absent = options.labelled is False and (
        layout.width == 1 or options.label_column == str(layout.width + 1)
    )
    if layout.width == 1 and options.label_column and not absent:
        raise InputError(Option("label_column"), " is given, but this file has only its tokens.")
    label = None if absent else given_column("label_column", options.label_column, names, layout.width)
    if token is None:
        named = [index for index, name in enumerate(names) if meaning(name) == "token" and index != label]
        token = named[0] if named else token_column(columns, label)
    if token == label:
        raise InputError(Option("text_column"), " and ", Option("label_column"), " name the same column.")
    if options.label_column is None:
        usual = "upos" in names and not writes_chunks(task) and set(columns[names.index("upos")]) != {MISSING}
        label = names.index("upos") if usual else _label_column(columns, names, token, task, options)
    labels = () if label is None else columns[label]
    counted = token > 0 and label != 0 and most(columns[0], str.isdigit)
    layout = replace(
        layout,
        token=token,
        label=label,
        capitals=most(labels, lambda tag: tag == tag.upper(), 0.99),
        counted=counted,
        references=tuple(at for at in referring_columns(columns) if at not in (token, label))
        if counted
        else (),
    )
    return _with_sentence_marks(layout, columns, head), labels


def _column_names(head: Sequence[str], layout: Layout) -> Sequence[str]:
    declared = next(filter(None, map(DECLARED_COLUMNS.match, head)), None)
    if declared and len(fields(declared[1])) == layout.width:
        return fields(declared[1])
    return layout.header or (CONLLU_COLUMNS if are_conllu_rows(head) else ())


def given_column(option: str, name: str | None, names: Sequence[str], width: int) -> int | None:
    """The index of the column that the user has named or numbered."""
    if name is None:
        return None
    numbers = [str(number) for number in range(1, width + 1)]
    for known in (numbers, list(map(folded, names))):
        if folded(name) in known:
            return known.index(folded(name))
    if not names or name.isdigit():
        raise InputError(Option(option), f" is {quoted(name)}, but this file has columns 1 to {width}.")
    error = unknown("column", name, filter(None, names))
    raise InputError(
        error, " ", Option(option), f" takes a name in the header, or a number from 1 to {width}."
    )


def token_column(columns: Sequence[Column], label: int | None) -> int:
    """The first column that holds no labels, and neither numbers the tokens nor names their document."""
    first, *rest = (index for index in range(len(columns)) if index != label)
    if rest and most(columns[first], _NUMBER.fullmatch, 0.8):
        if label is None and len(rest) == 1 and most(columns[rest[0]], looks_like_tag, 0.8):
            return first
        if not _numbers_rows(columns[first], columns[rest[0]]):
            raise which_column("words", "text_column", {index: columns[index] for index in (first, rest[0])})
        first, *rest = rest
    while len(rest) > (label is None):
        words = [index for index in rest if most(columns[index], _looks_like_word)]
        if most(columns[first], _NUMBER.fullmatch, 0.8) or (words and repeats(columns[first])):
            first, *rest = rest
        elif words and most(columns[first], lambda value: any(map(str.isdigit, value)), 0.8):
            raise which_column("words", "text_column", {index: columns[index] for index in (first, *words)})
        else:
            break
    return first


def _numbers_rows(numbers: Column, beside: Column) -> bool:
    """Tokens may be numbers too. A word among them shows that, and so do tags beside what is no count."""
    counts = numbers[0] in ("0", "1") or repeats(numbers) or not numbers[0].isdigit()
    return not any(map(str.isalpha, numbers)) and (counts or not all(map(looks_like_tag, beside)))


def _looks_like_word(value: str) -> bool:
    return value.isalpha() and not looks_like_tag(value)


def repeats(column: Column, share: float = 0.5) -> bool:
    return most(list(pairwise(column)), lambda pair: pair[0] == pair[1], share)


def _with_sentence_marks(layout: Layout, columns: Sequence[Column], head: Sequence[str]) -> Layout:
    """A column of numbers or names divides sentences if it shows more of them than blank lines do."""
    blocks = sum(not blank for blank, _ in groupby(head, str.isspace))
    sentences = {}
    for index, column in enumerate(columns):
        if index in (layout.token, layout.label):
            continue
        runs = sum(1 for _ in groupby(column))
        rising = all(map(is_number, column)) and list(column) == sorted(column, key=int)
        # A name that comes back, as a speaker's or a language's does, is no sentence's.
        names = runs == len(set(column)) or all(any(map(str.isdigit, value)) for value in set(column))
        if (rising and runs < len(column)) or (index < layout.token and names and repeats(column, 0.3)):
            sentences[replace(layout, sentence=index)] = runs
        elif index < layout.token and column[0] in ("0", "1"):
            sentences[replace(layout, counter=index)] = column.count(column[0])
    marked = max(sentences, key=sentences.__getitem__, default=layout)
    return marked if sentences.get(marked, 0) >= 2 * blocks else layout


def _label_column(
    columns: Sequence[Column], names: Sequence[str], token: int, task: Task, options: ReadOptions
) -> int | None:
    candidates = {index: columns[index] for index in range(token + 1, len(columns))}
    if not candidates and options.text_column:
        candidates = {i: column for i, column in enumerate(columns[:token]) if most(column, looks_like_tag)}
    candidates = {i: column for i, column in candidates.items() if not (names and names_prediction(names[i]))}
    if not candidates:
        return None
    if options.text_column is None and _tags_come_first(columns[token], columns[token + 1]):
        raise InputError(
            f"Column {token + 1} looks like tags and column {token + 2} like words. ",
            which_column("labels", "label_column", {index: columns[index] for index in (token, token + 1)}),
        )
    found = label_columns(candidates, columns[token], task)
    if not found and options.labelled is False:
        return None
    found = found or ([max(candidates)] if writes_chunks(task) else list(candidates))
    if len(found) == 1:
        [index] = found
        name = names[index] if names else ""
        # An empty column before it may be waiting for the tags.
        after_blank = any(set(column) == {MISSING} for at, column in candidates.items() if at < index)
        sure = writes_chunks(task) or meaning(name) == "label"
        return (
            index
            if sure or are_tags(index, name, columns[index], columns[token], options, after_blank)
            else None
        )
    question = which_column("labels", "label_column", {index: candidates[index] for index in found})
    if options.format or any(most(candidates[index], looks_like_tag) for index in found):
        raise question
    raise InputError(
        question,
        " If this is raw text, give ",
        Option("format", "lines"),
        ".",
        choices=[*question.choices, AS_RAW_TEXT],
    )


def are_tags(
    index: int, name: str, values: Column, tokens: Column, options: ReadOptions, doubtful: bool = False
) -> bool:
    """For the only column that could hold the tags, though nothing names it so. Asks, unless it is a pool.

    Tags are in capitals, or else are fewer than the words and unlike them.
    """
    distinct = set(values) - {"", MISSING}
    if most(list(distinct), looks_like_tag) or not distinct or options.label_names:
        return True
    plain = sum(map(str.isalnum, distinct))
    as_many_as_words = plain > _MANY_VALUES and 4 * plain > 3 * len(set(tokens))
    if not (doubtful or as_many_as_words or folded(name) in _NO_TAGS or _are_lemmas(values, tokens)):
        return True
    if options.labelled is False:
        return False
    question = which_column("labels", "label_column", {index: values})
    raise labels_elsewhere(
        f"Column {index + 1} has values such as {quoted(next(each for each in values if each in distinct))}, "
        "which may be lemmas or other words, and not tags.",
        question.choices,
    )


def which_column(
    what: str, option: str, found: Mapping[int, Column], names: Sequence[str] = ()
) -> InputError:
    choices, listing = [], []
    for index, column in found.items():
        values = sorted(filter(None, dict.fromkeys(column)), key=lambda value: value in ("O", MISSING))
        name = names[index][:40] if names else ""
        listing.append(f"{index + 1} ({quoted(name or next(iter(values), ''))})")
        samples = ", ".join(value[:40] for value in values[:4])
        choices.append(
            Choice(option, str(index + 1), f"Column {index + 1}{name and f' ({name})'}: {samples}")
        )
    return InputError(
        f"The {what} could be in column {' or '.join(listing)}. Say which with ",
        Option(option),
        ".",
        choices=choices,
    )


def label_columns(candidates: Mapping[int, Column], tokens: Column, task: Task) -> list[int]:
    """Those of these columns, each with a value for every token, that may hold the task's labels."""
    spans = [
        index
        for index, column in candidates.items()
        if _holds(column, _SPAN_TAG.fullmatch) or (writes_chunks(task) and are_io_tags(column))
    ]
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
    """Tags in lower case show only by being far fewer than the words."""
    fewer = 1 if most(first, looks_like_tag, 0.7) else 2
    return (
        not most(second, looks_like_tag)
        and fewer * len({*first}) <= len({*second})
        and most(second, str.isalpha, 0)
    )
