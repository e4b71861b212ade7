"""Documents: the items of one import that have the same `document`, in their order."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, Connection, FromClause, and_, func, literal_column, select, union_all

from skimcoat.app.services.corpus.items import Item, extra_of
from skimcoat.app.store.tables import copies, items
from skimcoat.app.store.tables.corpus import LONGEST_DOCUMENT_NAME
from skimcoat.models.structures import NEWLINE, Json

MOST_ITEMS_BESIDE = 1000
MOST_CHARACTERS_BESIDE = 100_000
"""On either side of an item, of a document that is shown."""


class DocumentText(BaseModel):
    name: str | None = Field(description="Null for an item that is in no document.")
    before: str
    text: str = Field(description="The item's own.")
    after: str
    cut_before: bool = Field(description="Whether the document begins earlier than `before`.")
    cut_after: bool


class Part(NamedTuple):
    tokens: Sequence[str]
    extra: Mapping[str, Json]

    @property
    def text(self) -> str:
        return self.extra.get("text") or " ".join(self.tokens)


def is_indexed(table: FromClause) -> ColumnElement[bool]:
    # SQLite uses a partial index only when the query spells out the same constant.
    return func.length(table.c.document) <= literal_column(str(LONGEST_DOCUMENT_NAME))


def named(table: FromClause, name: Any) -> ColumnElement[bool]:
    """Rows of `items` or `copies` with this `document`. With the project's id, it is an index lookup."""
    return and_(table.c.document == name, is_indexed(table))


def as_document(name: str | None) -> str | None:
    """A longer value is the text itself, under an unlucky heading."""
    return name if name and len(name) <= LONGEST_DOCUMENT_NAME else None


def document_around(connection: Connection, item: Item) -> DocumentText:
    own = Part(item.tokens, extra_of(connection, item.id))
    earlier, cut_before = _within_limits(_beside(connection, item, later=False))
    later, cut_after = _within_limits(_beside(connection, item, later=True))
    earlier.reverse()
    return DocumentText(
        name=as_document(item.document),
        before="".join(
            one.text + gap_between(one, other)
            for one, other in zip(earlier, [*earlier[1:], own], strict=False)
        ),
        text=own.text,
        after="".join(
            gap_between(one, other) + other.text for one, other in zip([own, *later], later, strict=False)
        ),
        cut_before=cut_before,
        cut_after=cut_after,
    )


def _beside(connection: Connection, item: Item, *, later: bool) -> Iterable[Part]:
    """The nearest first. A sentence that the project had already is among the import's copies."""
    if not as_document(item.document):
        return
    own = select(*items.c["position", "tokens", "extra"]).where(items.c.merged_into.is_(None))
    copied = select(copies.c.position, items.c.tokens, copies.c.extra).join_from(copies, items)
    both = union_all(
        *(
            query.where(
                table.c.project_id == item.project_id,
                named(table, item.document),
                table.c.import_id == item.import_id,
                table.c.position > item.position if later else table.c.position < item.position,
            )
            for query, table in ((own, items), (copied, copies))
        )
    )
    position = both.selected_columns.position
    nearest = both.order_by(position if later else position.desc()).limit(MOST_ITEMS_BESIDE + 1)
    with connection.execute(nearest.execution_options(yield_per=100)) as rows:
        yield from (Part(tokens, extra) for _, tokens, extra in rows)


def _within_limits(parts: Iterable[Part]) -> tuple[list[Part], bool]:
    """With whether any were left out."""
    kept: list[Part] = []
    length = 0
    for part in parts:
        length += len(part.text)
        if len(kept) == MOST_ITEMS_BESIDE or length > MOST_CHARACTERS_BESIDE:
            return kept, True
        kept.append(part)
    return kept, False


def gap_between(first: Part, second: Part) -> str:
    """The white space that stood between two parts. Records that say nothing of it get a line each."""
    start, next_start = first.extra.get("offset"), second.extra.get("offset")
    width = next_start - start - len(first.text) if type(start) is int and type(next_start) is int else -1
    if first.extra.get("paragraph") != second.extra.get("paragraph"):
        return "\n" if width == 1 else "\n\n"
    return "\n" if width < 0 or second.extra.get(NEWLINE) else " " * min(width, 1)
