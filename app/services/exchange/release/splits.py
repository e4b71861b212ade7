"""Ids and splits that stay the same from one release to the next."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum

from sqlalchemy import ColumnElement, Connection, and_, exists, func, insert, select

from skimcoat.app.services.corpus.items import Side, visible
from skimcoat.app.services.projects.project import OVERLAP_DRAWS, Project, load_project
from skimcoat.app.store.database import Database
from skimcoat.app.store.tables import items, placements

DEV_ONE_IN = 10
_PLACED_AT_ONCE = 50_000


class Split(StrEnum):
    TRAIN = "train"
    DEV = "dev"
    TEST = "test"


def release_id(number: int) -> str:
    """No whole number, which an import could take for the id of one of its project's items."""
    return f"s{number:06d}"


@contextmanager
def placed_snapshot(database: Database, project_id: int) -> Iterator[tuple[Connection, Project]]:
    """A consistent view in which every item has its placement."""
    while True:
        with database.read() as connection:
            project = load_project(connection, project_id)
            if connection.scalar(select(items.c.id).where(_unplaced(project)).limit(1)) is None:
                yield connection, project
                return
        with database.write() as connection:
            _place_some(connection, load_project(connection, project_id))


def splits_of(connection: Connection, project: Project) -> dict[int, Split]:
    """By fingerprint, since copies share a split: test if any is an evaluation item, else the oldest's."""
    query = select(items.c.fingerprint, items.c.role, placements.c.dev).join_from(items, placements)
    query = (
        query.where(visible(project), items.c.merged_into.is_(None))
        .order_by(placements.c.number)
        .execution_options(yield_per=5000)
    )
    splits: dict[int, Split] = {}
    for fingerprint, role, dev in connection.execute(query):
        if role == Side.EVALUATION:
            splits[fingerprint] = Split.TEST
        else:
            splits.setdefault(fingerprint, Split.DEV if dev else Split.TRAIN)
    return splits


def _unplaced(project: Project) -> ColumnElement[bool]:
    return and_(visible(project), ~exists().where(placements.c.item_id == items.c.id))


def _place_some(connection: Connection, project: Project) -> None:
    """The draw is stored, since a repair of an item's tokens changes its fingerprint."""
    last = connection.scalar(select(func.max(placements.c.number)).filter_by(project_id=project.id)) or 0
    some = select(items.c.id, items.c.fingerprint).where(_unplaced(project)).order_by(items.c.position)
    rows = [
        {"item_id": item, "number": number, "dev": fingerprint // OVERLAP_DRAWS % DEV_ONE_IN == 0}
        for number, (item, fingerprint) in enumerate(
            connection.execute(some.limit(_PLACED_AT_ONCE)), last + 1
        )
    ]
    if rows:
        connection.execute(insert(placements).values(project_id=project.id), rows)
