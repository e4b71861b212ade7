"""The words for an item's state, and loading items for a model."""

from collections.abc import Iterable
from enum import StrEnum

from sqlalchemy import Connection, bindparam, select, update

from skimcoat.app.services.errors import NotFound
from skimcoat.app.services.projects import Project
from skimcoat.app.store.database import AnyRow
from skimcoat.app.store.tables import items
from skimcoat.models.structures import Sentence


class Side(StrEnum):
    """An item's `role`."""

    TRAINING = "training"
    EVALUATION = "evaluation"


class ChosenBy(StrEnum):
    SELECTOR = "selector"
    LEAD = "lead"
    """Put at the front of the queue."""
    RANDOM = "random"
    EVALUATION = "evaluation"
    DIRECT = "direct"
    """Labelled by its id, without a lease."""
    IMPORT = "import"
    TEST = "test"


class Status(StrEnum):
    UNLABELLED = "unlabelled"
    LABELLED = "labelled"
    DISPUTED = "disputed"
    ASIDE = "aside"
    """Set aside by a reviewer: it has no label and no open place."""


FRESH = items.c.chosen_by.is_(None)
"""Never yet leased or labelled."""

_STATE = [column for column in items.c if column is not items.c.extra]
_ITEM = select(*_STATE).where(items.c.id == bindparam("id"), items.c.project_id == bindparam("project"))
CHANGE_ITEM = update(items).where(items.c.id == bindparam("item"))


def get_item(connection: Connection, project: Project, item_id: int) -> AnyRow:
    if item := connection.execute(_ITEM, {"id": item_id, "project": project.id}).first():
        return item
    raise NotFound(f"The project has no item {item_id}. Use the id that a lease or an export gives.")


def sentence_of(item: AnyRow) -> Sentence:
    return Sentence(tuple(item.tokens), tuple(item.tags) if item.tags else None)


def sentences_of(rows: Iterable[AnyRow]) -> list[Sentence]:
    return list(map(sentence_of, rows))
