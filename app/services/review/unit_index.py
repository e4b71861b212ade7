"""The units of a project's labels, as arrays. The worker stores them, and a search adds what is newer."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from itertools import chain, count, islice
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, delete, func, insert, select, union

from skimcoat.app.services.corpus.arrays import Numbers, joined, pack, unpack
from skimcoat.app.services.corpus.items import Status, relabelled_since, visible
from skimcoat.app.services.projects.project import Project, load_project
from skimcoat.app.store.database import Database
from skimcoat.app.store.tables import items, projects, unit_indexes
from skimcoat.models.protocols import Task
from skimcoat.models.structures import Json, Unit

_BATCH_SIZE = 2000
_MOST_BEHIND = 100
"""Changes to labels that a search may have to read for itself."""


class Attribute(NamedTuple):
    values: list[str]
    """The first is empty, for units that have none."""
    codes: Numbers
    """[units] places in `values`."""


class Units(NamedTuple):
    """An item's units lie together, in the order that its codec gives them."""

    names: list[str]
    labelled: Numbers
    """The ids of the items that have a label. Some labels have no unit."""
    items: Numbers
    """[units] as are the rest."""
    starts: Numbers
    ends: Numbers
    codes: Numbers
    """Places in `names`."""
    targets: Numbers
    """Counted from 1, and 0 for a unit that has none."""
    attributes: dict[str, Attribute]


_Labelled = tuple[int, list[str], Json]
"""An item's id, tokens and label."""

_NONE = joined(())
_NO_UNITS = Units([], _NONE, _NONE, _NONE, _NONE, _NONE, _NONE, {})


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
        stored, rows = _stored_and_newer(connection, project)
        newer = list(rows)
    units = executor.submit(_updated, project.task, stored, newer).result()
    names = [units.names, [(key, each.values) for key, each in units.attributes.items()]]
    arrays = [*units[1:-1], *(each.codes for each in units.attributes.values())]
    index = {"revision": project.revision, "last_item": last_item, "names": names, "arrays": pack(arrays)}
    with database.write() as connection:
        load_project(connection, project_id)
        connection.execute(delete(unit_indexes).filter_by(project_id=project_id))
        connection.execute(insert(unit_indexes), {"project_id": project_id, **index})


def _stored_and_newer(connection: Connection, project: Project) -> tuple[Units, Iterator[_Labelled]]:
    index = connection.execute(select(unit_indexes).filter_by(project_id=project.id)).first()
    revision, last_item = (index.revision, index.last_item) if index else (0, 0)
    ours = select(items.c.id).where(visible(project))
    relabelled = ours.where(relabelled_since(revision))
    imported = ours.where(items.c.status == Status.LABELLED, items.c.id > last_item)
    newer = select(items.c.id, items.c.tokens, items.c.label).where(
        items.c.id.in_(union(relabelled, imported))
    )
    stored = _unpacked(index.names, index.arrays) if index else _NO_UNITS
    rows = connection.execute(newer.order_by(items.c.id).execution_options(yield_per=_BATCH_SIZE))
    return stored, ((item, tokens, label) for item, tokens, label in rows)


def _unpacked(stored_names: Json, content: bytes) -> Units:
    names, vocabularies = stored_names
    labelled, item_ids, starts, ends, codes, targets, *rest = unpack(content)
    attributes = {key: Attribute(values, own) for (key, values), own in zip(vocabularies, rest, strict=True)}
    return Units(names, labelled, item_ids, starts, ends, codes, targets, attributes)


def _updated(task: Task, stored: Units, newer: Iterable[_Labelled]) -> Units:
    remaining = iter(newer)
    while batch := list(islice(remaining, _BATCH_SIZE)):
        stored = _with_batch(task, stored, batch)
    return stored


def _with_batch(task: Task, stored: Units, newer: Sequence[_Labelled]) -> Units:
    labelled = {
        item: task.codec.units(task.codec.read(label, tokens))
        for item, tokens, label in newer
        if label is not None
    }
    added = list(chain.from_iterable(labelled.values()))
    ids, outdated = np.fromiter(labelled, np.int64), [item for item, _, _ in newer]
    kept = ~np.isin(stored.items, outdated)

    def extended(old: Numbers, new: Iterable[int]) -> Numbers:
        return joined((old[kept], np.fromiter(new, np.int64)))

    def coded(known: Sequence[str], old: Numbers, new: Iterable[str]) -> Attribute:
        places: dict[str, int] = defaultdict(count(len(known)).__next__, zip(known, count()))
        codes = extended(old, map(places.__getitem__, new))
        return Attribute(list(places), codes)

    none = Attribute([""], np.zeros(len(kept), np.int64))
    keys = {*stored.attributes, *(key for unit in added for key, _ in unit.attributes)}
    names, codes = coded(stored.names, stored.codes, (unit.name for unit in added))
    return Units(
        names,
        joined((stored.labelled[~np.isin(stored.labelled, outdated)], ids)),
        extended(stored.items, (item for item, units in labelled.items() for _ in units)),
        extended(stored.starts, (unit.start for unit in added)),
        extended(stored.ends, (unit.end for unit in added)),
        codes,
        extended(stored.targets, (0 if unit.target is None else unit.target + 1 for unit in added)),
        {
            key: coded(*stored.attributes.get(key, none), (_value(unit, key) for unit in added))
            for key in sorted(keys)
        },
    )


def _value(unit: Unit, key: str) -> str:
    return dict(unit.attributes).get(key, "")
