"""The units of a project's labels, as arrays. The worker stores them, and a search adds what is newer."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import Executor
from itertools import count
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, delete, func, insert, select, union

from skimcoat.app.services.corpus.arrays import Numbers, joined, pack, unpack
from skimcoat.app.services.corpus.items import Status, relabelled_since, visible
from skimcoat.app.services.projects.project import Project, load_project
from skimcoat.app.store.database import Database
from skimcoat.app.store.tables import items, projects, unit_indexes
from skimcoat.models.protocols import Task
from skimcoat.models.structures import Json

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


_Labelled = tuple[int, list[str], Json]
"""An item's id, tokens and label."""

_NO_UNITS = Units([], *(joined(()) for _ in Units._fields[1:]))


def current_units(connection: Connection, project: Project) -> Units:
    """May hold items that have since been deleted."""
    return _updated(project.task, *_stored_and_newer(connection, project))


def projects_due_an_index(connection: Connection) -> list[int]:
    behind = projects.c.revision - func.coalesce(unit_indexes.c.revision, 0)
    return list(
        connection.scalars(select(projects.c.id).outerjoin(unit_indexes).where(behind >= _MOST_BEHIND))
    )


def store_units(database: Database, project_id: int, executor: Executor) -> None:
    with database.read() as connection:
        project = load_project(connection, project_id)
        last_item = connection.scalar(select(func.max(items.c.id)).where(visible(project))) or 0
        stored, newer = _stored_and_newer(connection, project)
    names, *arrays = executor.submit(_updated, project.task, stored, newer).result()
    index = {"revision": project.revision, "last_item": last_item, "names": names, "arrays": pack(arrays)}
    with database.write() as connection:
        load_project(connection, project_id)
        connection.execute(delete(unit_indexes).filter_by(project_id=project_id))
        connection.execute(insert(unit_indexes), {"project_id": project_id, **index})


def _stored_and_newer(connection: Connection, project: Project) -> tuple[Units, Sequence[_Labelled]]:
    index = connection.execute(select(unit_indexes).filter_by(project_id=project.id)).first()
    revision, last_item = (index.revision, index.last_item) if index else (0, 0)
    ours = select(items.c.id).where(visible(project))
    relabelled = ours.where(relabelled_since(revision))
    imported = ours.where(items.c.status == Status.LABELLED, items.c.id > last_item)
    newer = select(items.c.id, items.c.tokens, items.c.label).where(
        items.c.id.in_(union(relabelled, imported))
    )
    stored = Units(index.names, *unpack(index.arrays)) if index else _NO_UNITS
    return stored, list(map(tuple, connection.execute(newer.order_by(items.c.id))))


def _updated(task: Task, stored: Units, newer: Sequence[_Labelled]) -> Units:
    if not newer:
        return stored
    codes: dict[str, int] = defaultdict(count().__next__)
    codes.update((name, codes[name]) for name in stored.names)
    labelled = [item for item in newer if item[2] is not None]
    numbers = (
        number
        for item_id, tokens, label in labelled
        for start, end, name, *_ in task.codec.units(task.codec.read(label, tokens))
        for number in (item_id, start, end, codes[name])
    )
    columns = np.fromiter(numbers, np.int64).reshape(-1, 4).T
    outdated = [item for item, _, _ in newer]
    kept = ~np.isin(stored.items, outdated)
    still_labelled = stored.labelled[~np.isin(stored.labelled, outdated)]
    return Units(
        list(codes),
        joined((still_labelled, np.array([item for item, _, _ in labelled], np.int64))),
        *(joined((old[kept], new)) for old, new in zip(stored[2:], columns, strict=True)),
    )
