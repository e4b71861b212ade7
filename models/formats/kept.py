"""What a record keeps of its file, once its sentence is cut in two or joined with the next.

The writers align kept lines and columns with the tokens, so each half of a sentence keeps them whole.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from skimcoat.models.formats.conllu_lines import WIDTH, Table, new_table, parse
from skimcoat.models.formats.offsets import token_offsets
from skimcoat.models.structures import Json, Record

_WIDEST_GAP = 1000
# JSONL can bring anything under a format's key. Its writer names the fault.
_DAMAGED = (LookupError, TypeError, AttributeError, ValueError)


def cut_extra(record: Record, cut_index: int) -> tuple[dict[str, Json], dict[str, Json]]:
    """For the tokens before `cut_index`, and for the rest."""
    first, second = _without_text(record.extra), _without_text(record.extra)
    text, offset = record.extra.get("text"), record.extra.get("offset")
    if text and (cut := _cut_in(text, record.tokens, cut_index)):
        rest = text[cut:].lstrip()
        first["text"], second["text"] = text[:cut].rstrip(), rest
        if type(offset) is int:
            first["offset"], second["offset"] = offset, offset + len(text) - len(rest)
    return first, second


def _cut_in(text: str, tokens: Sequence[str], cut_index: int) -> int | None:
    """Either half may spell its part of the text where the other does not, as with zum for zu dem."""
    visible = [index for index, character in enumerate(text) if not character.isspace()]
    before, after = (len("".join("".join(half).split())) for half in (tokens[:cut_index], tokens[cut_index:]))
    if before < len(visible) and token_offsets(text[: visible[before]], tokens[:cut_index]):
        return visible[before]
    if 0 < after < len(visible) and token_offsets(text[visible[-after] :], tokens[cut_index:]):
        return visible[-after]
    return None


def joined_extra(first: Record, second: Record) -> dict[str, Json]:
    extra = _without_text({**second.extra, **first.extra})
    if "text" in first.extra or "text" in second.extra:
        left, right = (record.extra.get("text") or " ".join(record.tokens) for record in (first, second))
        start, next_start = first.extra.get("offset"), second.extra.get("offset")
        gap = next_start - start - len(left) if type(start) is int and type(next_start) is int else 1
        extra |= {"text": left + " " * (gap if 0 <= gap <= _WIDEST_GAP else 1) + right} | first.kept("offset")
    both = Record(first.tokens + second.tokens, extra=extra)
    with suppress(*_DAMAGED):
        if (kept := first.extra["conllu"]) != second.extra["conllu"]:
            old = _joined_lines(*(parse(each.extra["conllu"]["lines"][:-1], 1) for each in (first, second)))
            extra["conllu"] = kept | {
                "lines": new_table(both, "_".join(str(first.id or 1).split()), old).text()
            }
    with suppress(*_DAMAGED):
        if (kept := first.extra["columns"]) != (other := second.extra["columns"]):
            pairs = zip(kept["cells"], other["cells"], strict=True)
            extra["columns"] = kept | {"cells": ["\t".join(pair) if all(pair) else "" for pair in pairs]}
    return extra


def _joined_lines(first: Table, second: Table) -> Table:
    """Only multiword tokens are numbered anew, as `new_table` numbers the words."""
    cells = list(second.cells)
    for index in range(0, len(cells), WIDTH):
        if "-" in cells[index]:
            cells[index] = "\n" + "-".join(
                str(int(end) + len(first.words)) for end in cells[index].split("-")
            )
    rows = len(first.cells) // WIDTH
    return Table(first.comments, first.cells + cells, [*first.words, *(rows + row for row in second.words)])


def _without_text(extra: Mapping[str, Json]) -> dict[str, Json]:
    return {key: value for key, value in extra.items() if key not in ("text", "offset")}
