"""Records as the rows of our own table: one for each item, under a header."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from skimcoat.models.formats import headings
from skimcoat.models.formats.schemes import in_scheme
from skimcoat.models.formats.tables import cells
from skimcoat.models.protocols import Task
from skimcoat.models.structures import Json, Quad, Record
from skimcoat.models.tasks.task import writes_chunks, writes_tags

SUPPLIED_TAGS = "supplied_tags"
_ALWAYS = ("role", "document", "text")
_LOOKAHEAD = 1000


def rows(records: Iterable[Record], task: Task, scheme: str | None) -> Iterator[list[str]]:
    """Extra keys get a column if one of the first records has a plain value for them."""
    rest = iter(records)
    first = list(islice(rest, _LOOKAHEAD))
    keys = list(dict.fromkeys(chain(_ALWAYS, *map(_plain_keys, first))))
    word_columns, supplied = "quads" in task.formats, "penn" in task.formats
    tagger = task if writes_tags(task) else None
    scheme = scheme if writes_chunks(task) else None
    yield ["id", *(Quad._fields if word_columns else ["tokens"]), "label", *[SUPPLIED_TAGS] * supplied, *keys]
    for record in chain(first, rest):
        if record.label is None:
            label = ""
        elif tagger:
            tags = tagger.codec.to_tags(record.label, len(record.tokens))
            label = cells.join_cell(in_scheme(tags, scheme) if scheme else tags)
        else:
            label = task.codec.write(record.label)
        words = record.tokens if word_columns else [cells.join_cell(record.tokens)]
        row = [_cell(record.id), *words, label]
        if supplied:
            given = record.extra.get("tags") or ()
            row.append(cells.join_cell(given) if len(given) == len(record.tokens) else "")
        yield row + [_cell(record.extra.get(key)) for key in keys]


def _plain_keys(record: Record) -> list[str]:
    """Not those that would be read as the words or the label."""
    return [
        key
        for key, value in record.extra.items()
        if not isinstance(value, dict | list) and key not in ("tags", "scheme") and not headings.meaning(key)
    ]


def _cell(value: Json) -> str:
    return "" if value is None or isinstance(value, dict | list) else str(value)
