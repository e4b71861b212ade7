"""A stretch of an item in its context, as searches, previews and likely mistakes show it."""

import unicodedata
from collections.abc import Iterable, Iterator
from typing import Literal

from pydantic import BaseModel, Field
from sqlalchemy import Connection, select

from skimcoat.app.services.items import Side
from skimcoat.app.store.database import AnyRow, AnySelect
from skimcoat.app.store.tables import items

_LOOKUP_SIZE = 5000
ITEMS = select(items.c.id, items.c.version, items.c.tokens, items.c.label, items.c.role, items.c.status)


class Line(BaseModel):
    item: int
    role: Side
    tokens: list[str]
    start: int
    end: int = Field(description="Token positions, the end excluded.")

    @property
    def direction(self) -> Literal["rtl", "ltr"]:
        """By the majority of letters, as in the editors."""
        classes = list(map(unicodedata.bidirectional, "".join(self.tokens)))
        return "rtl" if classes.count("R") + classes.count("AL") > classes.count("L") else "ltr"


def line_of(item: AnyRow, start: int, end: int) -> dict[str, object]:
    return {"item": item.id, "role": item.role, "tokens": item.tokens, "start": start, "end": end}


def in_parts(ids: Iterable[int]) -> Iterator[list[int]]:
    """Few enough at a time for one statement."""
    ordered = sorted(set(ids))
    return (ordered[start : start + _LOOKUP_SIZE] for start in range(0, len(ordered), _LOOKUP_SIZE))


def items_by_id(connection: Connection, ids: Iterable[int], query: AnySelect = ITEMS) -> dict[int, AnyRow]:
    return {
        row.id: row for part in in_parts(ids) for row in connection.execute(query.where(items.c.id.in_(part)))
    }
