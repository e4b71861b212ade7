"""A round ranks the unassigned items, and each assignment, by themselves. The unassigned go by 0."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, delete, insert, select

from skimcoat.app.services.corpus.items import FRESH, Side, visible
from skimcoat.app.services.projects.project import Project
from skimcoat.app.services.queue.lots import assignments_by_lot
from skimcoat.app.services.queue.reach import open_assignments
from skimcoat.app.store.database import read_numbers, rows_among
from skimcoat.app.store.tables import assignments, items, queue, rankings
from skimcoat.selection.rounds import Method, Pick, choose_window

Ids: TypeAlias = NDArray[np.int64]
Rankings: TypeAlias = Mapping[int, Mapping[int, dict[str, Any]]]
"""By assignment and item, the `rank` and the `reasons`."""


def selectable_items(connection: Connection, project: Project, ahead: int) -> dict[int, Ids]:
    """In import order. Of someone's several assignments, only those that their next `ahead` items are in."""
    # The selector never sees the head of the random order, or the random sample would lack its picks.
    query = select(*items.c["position", "id", "lot"]).where(
        visible(project), items.c.role == Side.TRAINING, FRESH, items.c.lottery >= project.random_share
    )
    _, ids, lots = read_numbers(connection, query)
    by_lot, found = assignments_by_lot(connection, project) | {0: {0}}, {}
    for numbers in open_assignments(connection, project):
        covered = 0
        for number in numbers:
            found[number] = ids[np.isin(lots, [lot for lot, within in by_lot.items() if number in within])]
            if (covered := covered + len(found[number])) >= ahead:
                break
    return found


def choose_windows(
    method: Method, pools: Mapping[int, Ids], wanted: int, rng: np.random.Generator, size: int | None = None
) -> dict[int, Ids]:
    """They share the learner's window, as far as that leaves each twice the items that it picks."""
    left, windows = size or method.learner.window, {}
    smallest_first = sorted(pools, key=lambda number: len(pools[number]))
    least = 2 * wanted if len(pools) > 1 else 0
    for done, number in enumerate(smallest_first):
        share = max(left // (len(pools) - done), least)
        windows[number] = choose_window(method, pools[number], wanted, rng, share)
        left -= len(windows[number])
    return {number: windows[number] for number in pools}


def topped_up(pool: Ids, ready: Ids, wanted: int, rng: np.random.Generator) -> Ids:
    """Its items that are `ready`, and others up to `wanted`: a new assignment has no shortlist yet."""
    chosen = np.isin(pool, ready)
    chosen[rng.permutation(np.flatnonzero(~chosen))[: max(wanted - int(chosen.sum()), 0)]] = True
    return pool[chosen]


def ranking_of(ids: Sequence[int], picks: Iterable[Pick]) -> dict[int, dict[str, Any]]:
    return {ids[pick.index]: {"rank": rank, "reasons": pick.reasons} for rank, pick in enumerate(picks)}


def store_rankings(connection: Connection, project: Project, ranked: Rankings) -> None:
    """The assignments', in place of earlier ones, for the items that are in the queue."""
    ours = select(assignments.c.id).filter_by(project_id=project.id)
    if not (present := connection.scalars(ours).all()):
        return
    connection.execute(delete(rankings).where(rankings.c.assignment_id.in_(ours)))
    rows = [
        {"assignment_id": number, "item_id": item, **entry}
        for number in present
        for item, entry in ranked.get(number, {}).items()
    ]
    ids = (row["item_id"] for row in rows)
    queued = {item for (item,) in rows_among(connection, select(queue.c.item_id), queue.c.item_id, ids)}
    if kept := [row for row in rows if row["item_id"] in queued]:
        connection.execute(insert(rankings).values(project_id=project.id), kept)
