"""Which format a file is in, from its suffix and its first lines."""

import re
from collections import Counter
from collections.abc import Sequence

from skimcoat.models.errors import Choice, InputError, Option
from skimcoat.models.formats import penn
from skimcoat.models.formats.conllu_lines import WIDTH
from skimcoat.models.formats.layout import AS_RAW_TEXT, find_columns, looks_like_tag, most, token_lines
from skimcoat.models.formats.lines import LineError, Source, fields
from skimcoat.models.formats.tables import delimited, headings
from skimcoat.models.protocols import ReadOptions, Task
from skimcoat.models.structures import Quad
from skimcoat.models.text.tokeniser import SENTENCE_END, tokenise

_UNSUPPORTED_SUFFIXES = {
    "a spreadsheet other than .xlsx": (".xls", ".ods", ".numbers"),
    "an archive": (".zip", ".gz", ".bz2", ".xz", ".tar"),
    "a formatted document": (".pdf", ".doc", ".docx", ".odt", ".rtf", ".html", ".xml"),
}
_ZIP = b"PK\x03\x04"
_DOCUMENT = re.compile(r"<\?xml |<!DOCTYPE |%PDF-|\{\\rtf")
_TREE = re.compile(r"(\(\s*+[^\s()]*+\s*+)+\(\s*[^\s()]+\s+[^\s()]+\s*\)")
_PHRASE = re.compile(r"\([A-Z][^\s()]*+ +\([^\s()]++ +[^\s()]")
_JSON = re.compile(r"""(\[\s*)?\{\s*["'][^"\n]*["']\s*:""")
_WORD_SLASH_TAG = re.compile(r".+[/_|][A-Z][A-Z$-]*")
_CELL = r'(?>"[^"]*"(?![^,;])|[^\s,;]*)'
_DELIMITED = re.compile(rf'{_CELL}([,;]{_CELL})+|"[^"\t]*"(\t"[^\t]*")+')
_FEW_LINES = 8
_LONG_LINE = 5000
_HEADINGS = {"id", "token", "tokens", "word", "words", "form", "lemma", "sentence", "text", *Quad._fields}
_HEADINGS |= {"tag", "tags", "label", "labels", "pos", "upos", "xpos", "ner", "chunk"}


def detect(source: Source, suffix: str, suffixed: Sequence[str], task: Task, options: ReadOptions) -> str:
    """`suffixed` names the formats that the file's suffix may stand for."""
    for kind, suffixes in _UNSUPPORTED_SUFFIXES.items():
        if suffix in suffixes:
            raise _unsupported(kind, task)
    source.stream.seek(0)
    if source.stream.read(len(_ZIP)) == _ZIP:
        return "xlsx"
    if len(suffixed) == 1 and suffixed[0] in ("jsonl", "conllu", "penn", "csv", "xlsx"):
        return suffixed[0]
    start = source.start
    if _JSON.match(start):
        return "jsonl"
    head = [line[:_LONG_LINE] for line in source.head]
    if _DOCUMENT.match(start):
        raise _unsupported("a formatted document", task)
    if _TREE.match("".join(line for line in head[:200] if not penn.COMMENT.match(line)).lstrip()[:2000]):
        return "penn"
    lines = token_lines(head)
    if most(lines, _is_conllu):
        return "conllu"
    if table := _table(head, lines, task, options):
        return table
    if most(lines, lambda line: _PHRASE.search(line[:2000]), 0.4):
        return "penn"
    _refuse_header(head, task)
    if "quads" in task.formats:
        return "quads"
    if most(lines, lambda line: all(map(_WORD_SLASH_TAG.fullmatch, fields(line[:200])[:2]))):
        raise _unsupported("text with a tag joined to each word", task)
    _refuse_title(head, lines)
    return "columns" if _are_columns(head, sure=suffixed == ["columns"]) else "text"


def _table(head: Sequence[str], lines: Sequence[str], task: Task, options: ReadOptions) -> str | None:
    """Tabs without a header or whole sentences between them are left to the readers of columns and quads."""
    delimiter = delimited.find_delimiter(head, "\t")
    name = "tsv" if delimiter == "\t" else "csv"
    rows = delimited.top_rows(head, delimiter)
    header = headings.find_header(rows, task, options)
    named = header is not None and headings.known_names(header.cells) > 1
    divided = most(lines, lambda line: delimiter in line)
    if options.text_column or (named and divided):
        return name
    layout, columns = find_columns(lines)
    if layout.tabs and any(most(column, lambda cell: cell.count(" ") > 2) for column in columns[:2]):
        return "tsv"
    separated = most(lines, lambda line: _DELIMITED.fullmatch(line.strip()[:2000]), 0.6)
    return name if separated and len(lines) > 1 and not most(lines, SENTENCE_END.search) else None


def _is_conllu(line: str) -> bool:
    """Also where the tabs have become spaces, which the reader then says."""
    row = line.split("\t") if "\t" in line else fields(line)
    return len(row) == WIDTH and row[0][:1].isdigit() and (row[6].isdigit() or row[6] == "_")


def _unsupported(kind: str, task: Task) -> InputError:
    return InputError(
        f"This looks like {kind}, which Skimcoat does not read. Save it in one of these formats: "
        f"{', '.join(task.formats)}. If it is one already, give ",
        Option("format"),
        ".",
    )


def _header_or_item(line: int, format: str) -> LineError:
    return LineError(
        line,
        "This line looks like a header or a title. Remove it, or give ",
        Option("format", format),
        " if it is an item.",
        choices=[Choice("format", format, f"Line {line} is an item like the others")],
    )


def _refuse_header(head: Sequence[str], task: Task) -> None:
    number, line = next(((n, line) for n, line in enumerate(head, 1) if not line.isspace()), (1, ""))
    names = fields(line.lower())
    # "word NOUN" and "form VERB" are tagged tokens.
    if len(set(names)) > 1 and _HEADINGS.issuperset(names) and names[1:] not in (["noun"], ["verb"]):
        raise _header_or_item(number, "quads" if "quads" in task.formats else "columns")


def _refuse_title(head: Sequence[str], lines: Sequence[str]) -> None:
    """A title with as many words as the file has columns would pass for a token and its tag."""
    rows = list(map(fields, lines))
    if len(rows) > _FEW_LINES and len(rows[0]) > 1:
        title, *tags = (row[-1] for row in rows)
        worded = title != title.upper() and not looks_like_tag(title)
        if worded and all(tag == tag.upper() for tag in tags) and most(tags, looks_like_tag):
            raise _header_or_item(head.index(lines[0]) + 1, "columns")


def _are_columns(head: Sequence[str], sure: bool) -> bool:
    """Errs towards columns, whose reader names a damaged line, where raw text would take anything."""
    lines = token_lines(head)
    layout, columns = find_columns(lines)
    if not columns or sure or layout.tabs or _has_tags(lines):
        return True
    if len(columns[0]) < 0.6 * len(lines):
        return False
    if layout.width == 1:
        return not most(columns[0], lambda word: len(tokenise(word)) > 3)
    if len(lines) == 1:
        return False
    in_blocks = 0 < 3 * sum(map(str.isspace, head)) <= len(lines)
    sentences = most(columns[-1], SENTENCE_END.search)
    if layout.width > 2 and not in_blocks and most(columns[0], lambda word: word[0].isupper(), 0.8):
        return False
    few_kinds = any(2 * len(set(column)) <= len(set(columns[0])) for column in columns[1:])
    if few_kinds and not sentences and (in_blocks or (layout.width <= 3 and len(lines) > _FEW_LINES)):
        return True
    if sentences and not (few_kinds and in_blocks and layout.width <= 3):
        return False
    if layout.width > 3 and not in_blocks:
        return False
    raise InputError(
        f"Lines of {layout.width} words may be a token with its labels, or short sentences of raw text. "
        "Give ",
        Option("format", "columns"),
        " or ",
        Option("format", "lines"),
        ".",
        choices=[
            AS_RAW_TEXT,
            Choice("format", "columns", f"A token on each line, with its labels: {lines[0].strip()[:60]}"),
        ],
    )


def _has_tags(lines: Sequence[str]) -> bool:
    """Whether most lines have a tag in the same column, however many fields they have."""
    rows = list(map(fields, lines))
    if most(rows, lambda row: len(row) > 2 and "".join(row).isupper(), 0.8):
        return False
    tagged = Counter(index for row in rows for index, value in enumerate(row[1:12]) if looks_like_tag(value))
    count = max(tagged.values(), default=0)
    prose = most(rows, lambda row: len(row) > 3 and SENTENCE_END.search(row[-1]))
    return not prose and 2 * count >= len(rows) and (len(rows) > 2 or len(rows[0]) <= 4)
