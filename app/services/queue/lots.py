"""A lot is the items that are in the same assignments, and lot 0 those that are in none.

The indexes by which items are served begin with the lot, so the next item of any lot is one lookup.
"""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import product

from sqlalchemy import (
    Connection,
    delete,
    func,
    insert,
    literal_column,
    select,
    update,
)

from skimcoat.app.services.corpus.facets import note_stale
from skimcoat.app.services.projects.holds import Hold, LongWrite
from skimcoat.app.services.projects.project import Held, Project
from skimcoat.app.store.database import in_parts, refresh_statistics
from skimcoat.app.store.tables import items, lot_assignments, lots

# SQLite uses a partial index only when the query spells out the same constant.
ASSIGNED = items.c.lot > literal_column("0")
UNASSIGNED = items.c.lot == literal_column("0")

MOVING_LOTS = Hold(Held.SETTLING, {"lots": True})
"""If its holder dies, equal lots are joined."""
_MANY_ITEMS = 1000


def assignments_by_lot(connection: Connection, project: Project) -> defaultdict[int, set[int]]:
    found = defaultdict(set)
    query = select(*lot_assignments.c["lot_id", "assignment_id"]).filter_by(project_id=project.id)
    for lot, assignment in connection.execute(query):
        found[lot].add(assignment)
    return found


def split_lots(write: LongWrite, project: Project, by_lot: Mapping[int, Sequence[int]]) -> list[int]:
    """The lots that hold just these items, which are given under their present ones.

    Part of a lot becomes a lot of its own, in the same assignments.
    """
    connection, found = write.connection, []
    present = assignments_by_lot(connection, project)
    for lot, ids in by_lot.items():
        if lot and len(ids) == connection.scalar(select(func.count()).where(ASSIGNED, items.c.lot == lot)):
            found.append(lot)
            continue
        made = insert(lots).values(project_id=project.id, created_at=time.time())
        found.append(new := connection.execute(made.returning(lots.c.id)).scalar_one())
        link_lots(connection, project, [new], present[lot])
        _move(write, ids, new)
    return found


def link_lots(
    connection: Connection, project: Project, linked: Iterable[int], assignments: Iterable[int]
) -> None:
    if links := [{"lot_id": lot, "assignment_id": each} for lot, each in product(linked, assignments)]:
        connection.execute(insert(lot_assignments).values(project_id=project.id), links)


def join_equal_lots(write: LongWrite, project: Project) -> None:
    """After an assignment has gone, or never came about."""
    connection = write.connection
    present, first = assignments_by_lot(connection, project), {frozenset[int](): 0}
    for lot in connection.scalars(
        select(lots.c.id).filter_by(project_id=project.id).order_by(lots.c.id)
    ).all():
        if (kept := first.setdefault(frozenset(present[lot]), lot)) != lot:
            _move(
                write, connection.scalars(select(items.c.id).where(ASSIGNED, items.c.lot == lot)).all(), kept
            )
            connection.execute(delete(lots).filter_by(id=lot))


def _move(write: LongWrite, item_ids: Sequence[int], lot: int) -> None:
    for part in write.parts(item_ids, MOVING_LOTS):
        for ids in in_parts(part):
            write.connection.execute(update(items).where(items.c.id.in_(ids)).values(lot=lot))
        note_stale(write.connection, write.project_id, part)
    if len(item_ids) >= _MANY_ITEMS:
        refresh_statistics(write.connection, items)
