"""The units of a project's labels, as arrays. The worker stores them, and a search adds what is newer."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import chain, count, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, delete, func, insert, select, union

from skimcoat.app.services.corpus.arrays import Numbers, pack, views
from skimcoat.app.services.corpus.items import Status, relabelled_since, visible
from skimcoat.app.services.projects.project import Project, load_project
from skimcoat.app.store.database import Database
from skimcoat.app.store.tables import items, projects, unit_indexes
from skimcoat.models.protocols import Task
from skimcoat.models.structures import Json, Unit

_BATCH_SIZE = 2000
_MOST_BEHIND = 100
"""Changes to labels that a search may have to read for itself."""


Places = NDArray[np.int32]
"""In a sentence or a vocabulary."""


class Attribute(NamedTuple):
    values: list[str]
    """The first is empty, for units that have none."""
    codes: Places
    """[units] places in `values`."""


class Units(NamedTuple):
    """An item's units lie together, in the order that its codec gives them."""

    names: list[str]
    labelled: Numbers
    """The ids of the items that have a label. Some labels have no unit."""
    items: Numbers
    """[units] as are the rest."""
    starts: Places
    ends: Places
    codes: Places
    """Places in `names`."""
    targets: Places
    """Counted from 1, and 0 for a unit that has none."""
    attributes: dict[str, Attribute]

    def attribute(self, key: str) -> Attribute:
        return self.attributes.get(key) or Attribute([""], np.zeros_like(self.codes))


_Labelled = tuple[int, list[str], Json]
"""An item's id, tokens and label."""

_Numbering = dict[str, int]
"""Gives a string that it lacks the next number."""

_UNIT_COLUMNS = ("items", "starts", "ends", "codes", "targets")
_NO_IDS, _NO_PLACES = np.empty(0, np.int64), np.empty(0, np.int32)
_NO_UNITS = Units([], _NO_IDS, _NO_IDS, _NO_PLACES, _NO_PLACES, _NO_PLACES, _NO_PLACES, {})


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
    arrays: list[Numbers | Places] = [*units[1:-1], *(each.codes for each in units.attributes.values())]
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
    labelled, item_ids, *columns = views(content)
    starts, ends, codes, targets, *rest = (column.astype(np.int32) for column in columns)
    attributes = {key: Attribute(values, own) for (key, values), own in zip(vocabularies, rest, strict=True)}
    ids = labelled.astype(np.int64), item_ids.astype(np.int64)
    return Units(names, *ids, starts, ends, codes, targets, attributes)


def _updated(task: Task, stored: Units, newer: Iterable[_Labelled]) -> Units:
    remaining, outdated, parts = iter(newer), list[int](), []
    if not (batch := list(islice(remaining, _BATCH_SIZE))):
        return stored
    names = _numbering(stored.names)
    values = defaultdict[str, _Numbering](partial(_numbering, [""]))
    values.update({key: _numbering(each.values) for key, each in stored.attributes.items()})
    while batch:
        outdated += (item for item, _, _ in batch)
        parts.append(_of_batch(task, batch, names, values))
        batch = list(islice(remaining, _BATCH_SIZE))
    return _joined([_without(stored, outdated), *parts], names, values)


def _numbering(known: Sequence[str]) -> _Numbering:
    return defaultdict(count(len(known)).__next__, zip(known, count()))


def _of_batch(
    task: Task, batch: Sequence[_Labelled], names: _Numbering, values: Mapping[str, _Numbering]
) -> Units:
    """Its codes are those of `names` and `values`, which it adds to."""
    labelled = {
        item: task.codec.searched_units(task.codec.read(label, tokens))
        for item, tokens, label in batch
        if label is not None
    }
    added = list(chain.from_iterable(labelled.values()))
    ids = np.fromiter(labelled, np.int64)
    return Units(
        [],
        ids,
        np.repeat(ids, np.fromiter(map(len, labelled.values()), np.int64)),
        np.fromiter((unit.start for unit in added), np.int32),
        np.fromiter((unit.end for unit in added), np.int32),
        np.fromiter((names[unit.name] for unit in added), np.int32),
        np.fromiter((0 if unit.target is None else unit.target + 1 for unit in added), np.int32),
        {
            key: Attribute([], np.fromiter((values[key][_value(unit, key)] for unit in added), np.int32))
            for key in {key for unit in added for key, _ in unit.attributes}
        },
    )


def _without(units: Units, item_ids: Sequence[int]) -> Units:
    kept = ~np.isin(units.items, item_ids)
    return units._replace(
        labelled=units.labelled[~np.isin(units.labelled, item_ids)],
        attributes={key: Attribute(values, codes[kept]) for key, (values, codes) in units.attributes.items()},
        **{column: getattr(units, column)[kept] for column in _UNIT_COLUMNS},
    )


def _joined(parts: Sequence[Units], names: _Numbering, values: Mapping[str, _Numbering]) -> Units:
    columns = ("labelled", *_UNIT_COLUMNS)
    return Units(
        names=list(names),
        attributes={
            key: Attribute(list(values[key]), np.concatenate([part.attribute(key).codes for part in parts]))
            for key in sorted(values)
        },
        **{column: np.concatenate([getattr(part, column) for part in parts]) for column in columns},
    )


def _value(unit: Unit, key: str) -> str:
    return dict(unit.attributes).get(key, "")
