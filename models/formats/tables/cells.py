"""Tokens and labels as they are written in one cell."""

import ast
import json
import re
import warnings
from collections.abc import Sequence

from skimcoat.models.errors import InputError, quoted
from skimcoat.models.formats.headings import ConvertedCell
from skimcoat.models.formats.lines import BLANKS, fields
from skimcoat.models.structures import Json

_STRING = r"""'(?>(?:[^'\\\n]|\\.)*)'|"(?>(?:[^"\\\n]|\\.)*)\""""
_STRINGS = re.compile(rf"\[\s*+(?>(?:(?:{_STRING}),?\s*+)+)\]")
_NUMBERS = re.compile(r"\[\s*+(?>(?:-?[0-9]++,?\s*+)+)\]")
_STRUCTURES = re.compile(r"\[\s*[\[{(\]]")
_TREE = re.compile(r"\(\s*+[^\s()]*+\s*+\(.*\)", re.DOTALL)
_FAILED_FORMULAS = {"#NAME?", "#VALUE!", "#REF!", "#DIV/0!", "#N/A", "#NUM!", "#ERROR!"}


def as_typed(cell: str) -> str:
    """The cell without the space around it, unless a spreadsheet has put something else in its place."""
    if isinstance(cell, ConvertedCell) or cell in _FAILED_FORMULAS:
        raise InputError(
            f"The spreadsheet has turned this cell into {quoted(str(cell))}, and what was typed is lost. "
            "Format the column as text, and type or paste it again."
        )
    return cell.strip(BLANKS)


def join_cell(values: Sequence[str]) -> str:
    """With spaces between them, or as a JSON list where `split_cell` would not give them back."""
    text = " ".join(values)
    if text.count(" ") >= len(values) or text[:1] == "[" or text in _FAILED_FORMULAS or text.isspace():
        return json.dumps(list(values), ensure_ascii=False)
    return text


def split_cell(cell: str) -> list[str]:
    """Values between spaces, or a list as JSON, pandas or NumPy write it."""
    if not _STRINGS.fullmatch(cell):
        return fields(cell)
    try:
        return list(json.loads(cell))
    except ValueError:
        return [_literal(string) for string in re.findall(_STRING, cell)]


def tags_in(cell: str, length: int) -> list[str]:
    """They may also have commas between them."""
    if _STRINGS.fullmatch(cell):
        return split_cell(cell)
    if holds_numbers(cell):
        return re.findall("-?[0-9]+", cell)
    tags = cell.split()
    by_comma = [tag.strip() for tag in cell.removeprefix("[").removesuffix("]").split(",")]
    return (
        by_comma if len(by_comma) == length > 1 and all(len(fields(tag)) == 1 for tag in by_comma) else tags
    )


def holds_strings(cell: str) -> bool:
    return bool(_STRINGS.fullmatch(cell))


def holds_numbers(cell: str) -> bool:
    """A list of whole numbers, as pandas or NumPy write it."""
    return bool(_NUMBERS.fullmatch(cell))


def is_tree(cell: str) -> bool:
    return bool(_TREE.fullmatch(cell.strip()))


def holds_spans(cell: str) -> bool:
    return bool(_STRUCTURES.match(cell))


def spans_in(cell: str) -> Json:
    try:
        return json.loads(cell)
    except (ValueError, RecursionError):
        spans = _literal(cell)
    return [list(span) if isinstance(span, tuple) else span for span in spans]


def _literal(text: str) -> Json:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        raise InputError(
            f"{quoted(text)} cannot be read as part of a list. Write the list as JSON."
        ) from None
