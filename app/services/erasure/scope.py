"""What an erasure would take. The confirmation shows this, and the erasure works from it."""

from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator
from sqlalchemy import Connection, exists, select

from skimcoat.app.services.corpus.items import Item, items_by_id, items_with, missing_ids, visible
from skimcoat.app.services.corpus.versions import Repaired
from skimcoat.app.services.errors import NotFound
from skimcoat.app.services.projects.project import Project
from skimcoat.app.services.text import Text
from skimcoat.app.store.tables import copies, items
from skimcoat.models.errors import InputError, quoted

MOST_NAMED = 1000
"""Items in one request."""


class Wanted(BaseModel):
    model_config = ConfigDict(extra="forbid")

    items: list[Annotated[int, Field(ge=0, lt=2**63)]] = Field([], max_length=MOST_NAMED)
    document: Text | None = Field(None, description="In place of `items`: all the items of this document.")
    count: int | None = Field(
        None, ge=0, description="The items that a preview counted. With any other number, nothing is erased."
    )

    @model_validator(mode="after")
    def _one_or_the_other(self) -> Self:
        if bool(self.items) == bool(self.document):
            raise InputError("Name either some items or one document.")
        return self


def items_to_erase(connection: Connection, project: Project, wanted: Wanted) -> list[Item]:
    """In import order. Sentences that a repair split or joined hold each other's words, and go together."""
    if wanted.document:
        own = select(items.c.id).where(visible(project), items.c.document == wanted.document)
        named = list(connection.scalars(own))
        repeated = select(copies.c.id).filter_by(project_id=project.id, document=wanted.document)
        if not named and not connection.scalar(select(exists(repeated))):
            raise NotFound(f"The project has no document {quoted(wanted.document)}.")
    elif missing := missing_ids(connection, project, wanted.items):
        raise NotFound(f"The project has no item {missing[0]}. It may have been erased already.")
    else:
        named = wanted.items
    repaired = Repaired(connection, project)
    found = items_by_id(connection, (member for item in named for member in repaired.family(item)))
    return sorted(found.values(), key=lambda item: item.position)


def repeats_of(connection: Connection, project: Project, erased: list[Item]) -> list[int]:
    """The other items with the same tokens. They stay."""
    same = items_with(connection, project, {item.fingerprint for item in erased})
    return sorted({item.id for item in same}.difference(item.id for item in erased))
