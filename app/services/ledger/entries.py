"""The rows of the ledger, and reading an item's live ones."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy import Connection, and_, bindparam, func, select

from skimcoat.app.services.corpus.items import ChosenBy, Item, items_by_id
from skimcoat.app.services.projects.project import Project
from skimcoat.app.store import prepared
from skimcoat.app.store.database import in_parts, rows_among
from skimcoat.app.store.tables import LIVE, annotations
from skimcoat.models.structures import Json

CARRIED = annotations.c.source_change_id.is_not(None) & LIVE
"""The live entries that a repair has carried over to new tokens."""


class Kind(StrEnum):
    """Kinds of entry. The first four are labels, the weightiest first."""

    RULING = "ruling"
    """A reviewer's or lead's label that settles an item."""
    ANSWER = "answer"
    EXTRA = "extra"
    """An answer that came after its lease had gone to someone else."""
    IMPORT = "import"
    FIX = "fix"
    """Patches to some units of whichever labels count."""
    REPAIR = "repair"
    """The tokens changed here. Earlier entries no longer count, and the repair's copies of them follow."""


OWN_KINDS = (Kind.ANSWER, Kind.EXTRA)
"""What a person gives without having seen other people's labels."""


class Entry(NamedTuple):
    """A row of `annotations`, which says what each field holds."""

    item_id: int
    item_version: int
    kind: str
    chosen_by: str
    names_version: int
    user_id: int | None = None
    revision: int = 0
    label: Json = None
    patches: Json = None
    suggestion: Json = None
    round: int | None = None
    guessed: bool = False
    source_id: str | None = None
    corrects: bool = False
    prediction: dict[str, Json] | None = None
    source_change_id: int | None = None
    change_id: int = 0
    id: int = 0

    @property
    def given_by(self) -> int:
        """The change that first gave the label, of which this entry may be a copy."""
        return self.source_change_id or self.change_id

    @property
    def is_derived(self) -> bool:
        """Whether its change worked it out from several earlier entries, and so depends on them all."""
        return self.source_change_id == self.change_id


def new_entry(project: Project, item: Item, kind: Kind, **values: Any) -> Entry:
    """For the item's present tokens, and under the project's present names."""
    entry = Entry(
        item.id, item.version, kind, item.chosen_by or ChosenBy.DIRECT, project.label_history.version
    )
    return entry._replace(**values)


_ENTRIES = select(*annotations.c[Entry._fields]).where(LIVE).order_by(annotations.c.id)
_OF_ITEM = _ENTRIES.where(annotations.c.item_id == bindparam("item"))


def entries_of(connection: Connection, item_id: int) -> list[Entry]:
    """The live ones, oldest first."""
    return list(map(Entry._make, prepared.run(connection, _OF_ITEM, {"item": item_id})))


def histories(connection: Connection, item_ids: Iterable[int]) -> Iterator[tuple[Item, list[Entry]]]:
    """Each item with its live entries, in the order of the ids."""
    for part in in_parts(item_ids):
        entries = defaultdict(list)
        for entry in map(Entry._make, connection.execute(_ENTRIES.where(annotations.c.item_id.in_(part)))):
            entries[entry.item_id].append(entry)
        for item in items_by_id(connection, part).values():
            yield item, entries[item.id]


def annotated_since(connection: Connection, project: Project, entry_id: int = 0) -> set[int]:
    """The items that have a live entry later than this one."""
    later = select(annotations.c.item_id).where(
        annotations.c.project_id == project.id, annotations.c.id > entry_id
    )
    return set(connection.scalars(later.where(LIVE)))


def last_entry(connection: Connection, project: Project) -> int:
    """A project's entries are written under its lock, so its later ones have higher ids."""
    return connection.scalar(select(func.max(annotations.c.id)).filter_by(project_id=project.id)) or 0


FIRST_ANSWER = and_(annotations.c.revision == 1, annotations.c.kind.in_(OWN_KINDS), LIVE)
"""What counts as an item that a person has labelled, wherever people's work is counted."""


def count_answers(connection: Connection, project: Project, user_id: int) -> int:
    query = select(func.count()).where(
        annotations.c.project_id == project.id, annotations.c.user_id == user_id
    )
    return connection.execute(query.where(FIRST_ANSWER)).scalar_one()


def kept_from_test_sets(connection: Connection, found: Iterable[Item]) -> set[int]:
    """The ids of those that people have labelled, but for test items. No test set takes these over."""
    labels = select(annotations.c.item_id).where(
        annotations.c.kind.in_((Kind.RULING, *OWN_KINDS)), annotations.c.user_id.is_not(None), LIVE
    )
    ids = [item.id for item in found if item.chosen_by != ChosenBy.TEST]
    return {item for (item,) in rows_among(connection, labels, annotations.c.item_id, ids)}
