"""The units of a project's labels, as arrays. The worker stores them, and a search adds what is newer."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import Executor
from itertools import count
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, delete, func, insert, literal_column, select, union

from skimcoat.app.services import projects
from skimcoat.app.services.finding.arrays import Numbers, joined, pack, unpack
from skimcoat.app.services.items import Status, visible
from skimcoat.app.services.projects import Project
from skimcoat.app.store import tables
from skimcoat.app.store.database import AnyRow, Database
from skimcoat.app.store.tables import items, unit_indexes
from skimcoat.models.protocols import Task

_MOST_BEHIND = 100
"""Changes to labels that a search may have to read for itself."""


class Units(NamedTuple):
    names: list[str]
    labelled: Numbers
    """The ids of the items that have a label. Some labels have no unit."""
    items: Numbers
    """[units] as are the rest."""
    starts: Numbers
    ends: Numbers
    codes: Numbers
    """Places in `names`."""


_NO_UNITS = Units([], *(joined(()) for _ in Units._fields[1:]))


def current_units(connection: Connection, project: Project) -> Units:
    """May hold items that have since been deleted."""
    return _updated(project.task, *_stored_and_newer(connection, project))


def stale_projects(connection: Connection) -> list[int]:
    table = tables.projects
    behind = table.c.revision - func.coalesce(unit_indexes.c.revision, 0)
    return list(connection.scalars(select(table.c.id).outerjoin(unit_indexes).where(behind >= _MOST_BEHIND)))


def store_units(database: Database, project_id: int, executor: Executor) -> None:
    with database.read() as connection:
        project = projects.reload(connection, project_id)
        last_item = connection.scalar(select(func.max(items.c.id)).where(visible(project))) or 0
        stored, newer = _stored_and_newer(connection, project)
    names, *arrays = executor.submit(_updated, project.task, stored, newer).result()
    index = {"revision": project.revision, "last_item": last_item, "names": names, "arrays": pack(arrays)}
    with database.write() as connection:
        projects.reload(connection, project_id)
        connection.execute(delete(unit_indexes).filter_by(project_id=project_id))
        connection.execute(insert(unit_indexes), {"project_id": project_id, **index})


def _stored_and_newer(connection: Connection, project: Project) -> tuple[Units, Sequence[AnyRow]]:
    index = connection.execute(select(unit_indexes).filter_by(project_id=project.id)).first()
    revision, last_item = (index.revision, index.last_item) if index else (0, 0)
    ours = select(items.c.id).where(visible(project))
    # SQLite uses a partial index only when the query spells out the same constant.
    relabelled = ours.where(items.c.label_revision > revision, items.c.label_revision > literal_column("0"))
    imported = ours.where(items.c.status == Status.LABELLED, items.c.id > last_item)
    newer = select(items.c.id, items.c.tokens, items.c.label).where(
        items.c.id.in_(union(relabelled, imported))
    )
    stored = Units(index.names, *unpack(index.arrays)) if index else _NO_UNITS
    return stored, connection.execute(newer.order_by(items.c.id)).all()


def _updated(task: Task, stored: Units, newer: Sequence[AnyRow]) -> Units:
    if not newer:
        return stored
    codes: dict[str, int] = defaultdict(count().__next__)
    codes.update((name, codes[name]) for name in stored.names)
    labelled = [item for item in newer if item.label is not None]
    numbers = (
        number
        for item_id, tokens, label in labelled
        for start, end, name, *_ in task.codec.units(task.codec.read(label, tokens))
        for number in (item_id, start, end, codes[name])
    )
    columns = np.fromiter(numbers, np.int64).reshape(-1, 4).T
    outdated = [item.id for item in newer]
    kept = ~np.isin(stored.items, outdated)
    still_labelled = stored.labelled[~np.isin(stored.labelled, outdated)]
    return Units(
        list(codes),
        joined((still_labelled, np.array([item.id for item in labelled], np.int64))),
        *(joined((old[kept], new)) for old, new in zip(stored[2:], columns, strict=True)),
    )
