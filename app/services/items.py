"""The words for an item's state, and loading items for a model."""

import hashlib
from collections.abc import Iterable, Sequence
from enum import StrEnum

from sqlalchemy import ColumnElement, Connection, and_, bindparam, select, update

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


SPACING = 16
"""Between the positions of imported items, so that splitting a sentence moves no others."""

FRESH = items.c.chosen_by.is_(None)
"""Never yet leased or labelled."""

STATE = [column for column in items.c if column is not items.c.extra]
VISIBLE = and_(items.c.project_id == bindparam("project"), items.c.import_id != bindparam("importing"))
"""`visible`, for a statement that is built once."""
_ITEM = select(*STATE).where(items.c.id == bindparam("id"), VISIBLE)
CHANGE_ITEM = update(items).where(items.c.id == bindparam("item"))


def visible(project: Project) -> ColumnElement[bool]:
    """The project's items, without those that an unfinished import has staged."""
    ours = items.c.project_id == project.id
    return and_(ours, items.c.import_id != project.importing) if project.importing else ours


def fingerprint(tokens: Sequence[str]) -> int:
    """63 bits, so that it is a positive BIGINT. Databases hold these: the hash must never change."""
    return int.from_bytes(hashlib.blake2b("\0".join(tokens).encode(), digest_size=8).digest()) >> 1


def get_item(connection: Connection, project: Project, item_id: int) -> AnyRow:
    if item := connection.execute(
        _ITEM, {"id": item_id, "project": project.id, "importing": project.importing}
    ).first():
        return item
    raise NotFound(f"The project has no item {item_id}. Use the id that a lease or an export gives.")


def sentence_of(item: AnyRow) -> Sentence:
    return Sentence(tuple(item.tokens), tuple(item.tags) if item.tags else None)


def sentences_of(rows: Iterable[AnyRow]) -> list[Sentence]:
    return list(map(sentence_of, rows))
