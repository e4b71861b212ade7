"""Items: their row, the words for their state, and loading them."""

import hashlib
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, and_, bindparam, literal_column, select, update

from skimcoat.app.services.errors import NotFound
from skimcoat.app.services.projects.project import Project
from skimcoat.app.store import prepared
from skimcoat.app.store.database import rows_among
from skimcoat.app.store.tables import items
from skimcoat.models.structures import Json, Sentence


class Side(StrEnum):
    """An item's `role`."""

    TRAINING = "training"
    EVALUATION = "evaluation"


class Claim(StrEnum):
    """The side that a record asks for. `split` decides from the claims of all copies of a sentence."""

    EVALUATION = "evaluation"
    """By the record's `role`, or as part of a test set."""
    TRAINING = "training"
    """By its `role`, or by coming with a label."""
    RESERVE = "reserve"
    """An unlabelled record that was drawn for evaluation."""
    SPARE = "spare"
    """One that was drawn, and then let go by a smaller `evaluation_share`."""
    POOL = "pool"
    """One that was not drawn."""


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


ACTIVELY_CHOSEN = (ChosenBy.SELECTOR, ChosenBy.LEAD)


class Status(StrEnum):
    UNLABELLED = "unlabelled"
    LABELLED = "labelled"
    DISPUTED = "disputed"
    ASIDE = "aside"
    """Set aside by a reviewer, or merged into another item: it has no label and no vacancy."""


class Item(NamedTuple):
    """A row of `items`, which says what each field holds, without what only exports need."""

    id: int
    project_id: int
    import_id: int
    position: int
    fingerprint: int
    lottery: float
    claim: str
    role: str
    status: str
    source_id: str | int | None
    document: str | None
    tokens: Sequence[str]
    tags: Sequence[str] | None
    version: int = 1
    merged_into: int | None = None
    chosen_by: str | None = None
    overlap: int = 0
    vacancies: int = 0
    label_revision: int = 0
    label: Json = None
    prediction: dict[str, Json] | None = None
    lot: int = 0

    @property
    def sentence(self) -> Sentence:
        return sentence_of(self.tokens, self.tags)


SPACING = 16
"""Between the positions of imported items, so that splitting a sentence moves no others."""

FRESH = items.c.chosen_by.is_(None)
"""Never yet leased or labelled."""

ITEMS = select(*items.c[Item._fields])
VISIBLE = and_(items.c.project_id == bindparam("project"), items.c.import_id != bindparam("importing"))
"""`visible`, for a statement that is built once."""
UPDATE_ITEM = update(items).where(items.c.id == bindparam("item"))
_ITEM = ITEMS.where(items.c.id == bindparam("id"), VISIBLE)


def visible(project: Project) -> ColumnElement[bool]:
    """The project's items, without those that an unfinished import has staged."""
    ours = items.c.project_id == project.id
    return and_(ours, items.c.import_id != project.importing) if project.importing else ours


def trainable(project: Project) -> ColumnElement[bool]:
    return and_(visible(project), items.c.status == Status.LABELLED, items.c.role == Side.TRAINING)


def relabelled_since(revision: int) -> ColumnElement[bool]:
    # SQLite uses a partial index only when the query spells out the same constant.
    return and_(items.c.label_revision > revision, items.c.label_revision > literal_column("0"))


def fingerprint(tokens: Sequence[str]) -> int:
    """63 bits, so that it is a positive BIGINT. Databases hold these: the hash must never change."""
    return int.from_bytes(hashlib.blake2b("\0".join(tokens).encode(), digest_size=8).digest()) >> 1


def sentence_of(tokens: Sequence[str], tags: Sequence[str] | None) -> Sentence:
    return Sentence(tuple(tokens), tuple(tags) if tags else None)


def get_item(connection: Connection, project: Project, item_id: int) -> Item:
    keys = {"id": item_id, "project": project.id, "importing": project.importing}
    if row := prepared.first(connection, _ITEM, keys):
        return Item._make(row)
    raise NotFound(f"The project has no item {item_id}. Use the id that a lease or an export gives.")


def missing_ids(connection: Connection, project: Project, ids: Sequence[int]) -> list[int]:
    present = rows_among(connection, select(items.c.id).where(visible(project)), items.c.id, ids)
    return sorted(set(ids).difference(item for (item,) in present))


def items_by_id(connection: Connection, ids: Iterable[int]) -> dict[int, Item]:
    """In the order of the ids. Those that have been deleted are left out."""
    rows = rows_among(connection, ITEMS.order_by(items.c.id), items.c.id, ids)
    return {item.id: item for item in map(Item._make, rows)}


def items_with(connection: Connection, project: Project, fingerprints: Iterable[int]) -> list[Item]:
    """In import order."""
    wanted = fingerprints if project.items + project.aside else ()
    found = map(
        Item._make, rows_among(connection, ITEMS.where(visible(project)), items.c.fingerprint, wanted)
    )
    return sorted(found, key=lambda item: item.position)


def extra_of(connection: Connection, item_id: int) -> dict[str, Json]:
    return dict(connection.execute(select(items.c.extra).filter_by(id=item_id)).scalar_one())
