"""Bringing all that follows from items' tokens and labels up to date, after a repair or its undo."""

from collections import Counter
from collections.abc import Iterable, Sequence

from sqlalchemy import Connection, delete, select

from skimcoat.app.services import comparisons, projects
from skimcoat.app.services.errors import Conflict
from skimcoat.app.services.finding.words import reindex_words
from skimcoat.app.services.items import CHANGE_ITEM, ChosenBy, Status
from skimcoat.app.services.labelling import HISTORY
from skimcoat.app.services.projects import Project
from skimcoat.app.services.resolution import opinions_of, resolve
from skimcoat.app.store import tables
from skimcoat.app.store.database import AnyRow
from skimcoat.app.store.tables import items, suspects


def whole_items(connection: Connection, item_ids: Iterable[int]) -> Sequence[AnyRow]:
    """In import order."""
    return connection.execute(select(items).where(items.c.id.in_(item_ids)).order_by(items.c.position)).all()


def settle(
    connection: Connection, project: Project, before: Sequence[AnyRow], item_ids: Sequence[int]
) -> None:
    """`before` are the items as they were, and `item_ids` those that there are now."""
    for table in (tables.comparisons, suspects):
        connection.execute(delete(table).where(table.c.item_id.in_(item_ids)))
    for item in whole_items(connection, item_ids):
        _settle_item(connection, project, item)
    for gone in before:
        if gone.id not in item_ids:
            reindex_words(connection, gone, None)
    old, new = _totals(before), _totals(whole_items(connection, item_ids))
    totals = {name: getattr(project, name) + new[name] - old[name] for name in new}
    relabelled = bool(old["labelled"] or new["labelled"])
    projects.change(connection, project, **totals, revision=project.revision + relabelled)
    if totals["labelled"] == totals["items"]:
        # The batch will never fill.
        projects.request_round(connection, project.id)


def _settle_item(connection: Connection, project: Project, item: AnyRow) -> None:
    status, label = Status.ASIDE, None
    if item.merged_into is None:
        _check_copies(connection, item)
        history = opinions_of(connection.execute(HISTORY, {"item": item.id}))
        status, label = resolve(history)
        comparisons.compare(connection, project, item.id, history)
    state = {"status": status, "label": label, "label_revision": project.revision + 1}
    connection.execute(CHANGE_ITEM, {"item": item.id, **state})
    reindex_words(connection, item, item.tokens if item.merged_into is None else ())


def _check_copies(connection: Connection, item: AnyRow) -> None:
    copies = select(items.c.id).filter_by(
        project_id=item.project_id, fingerprint=item.fingerprint, merged_into=None
    )
    if connection.scalar(copies.where(items.c.role != item.role).limit(1)):
        raise Conflict(
            "This would leave the same sentence among both the training and the evaluation items, "
            "so nothing was changed. Label the item as it is, or flag it."
        )


def _totals(rows: Iterable[AnyRow]) -> Counter[str]:
    totals = Counter[str]()
    for item in rows:
        totals["items"] += item.status != Status.ASIDE
        totals["aside"] += item.status == Status.ASIDE
        totals["labelled"] += item.status in (Status.LABELLED, Status.DISPUTED)
        totals["disputed"] += item.status == Status.DISPUTED
        totals["test_items"] += item.chosen_by == ChosenBy.TEST and item.merged_into is None
    return totals
