"""Giving a file's labels to items that the project already has."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, insert, select

from skimcoat.app.services import labelling, leases, projects
from skimcoat.app.services.items import CHANGE_ITEM, STATE, ChosenBy, Status
from skimcoat.app.services.resolution import Kind, Opinion, opinions_of, resolve
from skimcoat.app.store.database import AnyRow
from skimcoat.app.store.tables import annotations, items
from skimcoat.models.structures import Json

_BATCH_SIZE = 5000
_OF_FORMATS = ("conllu", "columns")
"""The keys under which a record keeps its file's other columns, and the place of the label among them."""


class Attachment(NamedTuple):
    item_id: int
    label: Json
    from_our_export: bool
    extra: dict[str, Json]


def attach(connection: Connection, project_id: int, wanted: Sequence[Attachment], origin: ChosenBy) -> int:
    """Returns how many of the labels were taken."""
    taken = 0
    for start in range(0, len(wanted), _BATCH_SIZE):
        labels = {each.item_id: each for each in wanted[start : start + _BATCH_SIZE]}
        found = connection.execute(select(*STATE).where(items.c.id.in_(labels))).all()
        fresh = [(item, labels[item.id].label) for item in found if _is_fresh(item)]
        if fresh:
            _label_fresh(connection, project_id, fresh, origin)
        used = (item for item in found if not _is_fresh(item))
        given = [item.id for item, _ in fresh]
        given += [item.id for item in used if _label_used(connection, item, labels[item.id], origin)]
        _bring_columns(connection, [labels[item_id] for item_id in given])
        taken += len(given)
    return taken


def _bring_columns(connection: Connection, given: Sequence[Attachment]) -> None:
    brought = {
        each.item_id: kept
        for each in given
        if (kept := {key: each.extra[key] for key in _OF_FORMATS if each.extra.get(key)})
    }
    if brought:
        old = connection.execute(select(items.c.id, items.c.extra).where(items.c.id.in_(brought))).all()
        connection.execute(
            CHANGE_ITEM, [{"item": row.id, "extra": row.extra | brought[row.id]} for row in old]
        )


def _is_fresh(item: AnyRow) -> bool:
    return item.chosen_by is None and item.status == Status.UNLABELLED


def _annotation(item: AnyRow, revision: int, kind: Kind, label: Json, origin: ChosenBy) -> dict[str, Json]:
    return {
        "project_id": item.project_id,
        "item_id": item.id,
        "item_version": item.version,
        "revision": revision,
        "kind": kind,
        "label": label,
        "chosen_by": origin,
        "created_at": time.time(),
    }


def _label_fresh(
    connection: Connection, project_id: int, fresh: Sequence[tuple[AnyRow, Json]], origin: ChosenBy
) -> None:
    """Nobody has had these, so there is nothing to weigh the label against, and they go all at once."""
    project = projects.reload(connection, project_id)
    revision = project.revision + len(fresh)
    connection.execute(
        CHANGE_ITEM.values(chosen_by=origin, status=Status.LABELLED, label_revision=revision),
        [{"item": item.id, "label": label} for item, label in fresh],
    )
    connection.execute(leases.UNQUEUE, [{"item": item.id} for item, _ in fresh])
    connection.execute(
        insert(annotations), [_annotation(item, 1, Kind.IMPORT, label, origin) for item, label in fresh]
    )
    test_items = project.test_items + len(fresh) * (origin is ChosenBy.TEST)
    projects.change(
        connection, project, revision=revision, labelled=project.labelled + len(fresh), test_items=test_items
    )


def _label_used(connection: Connection, item: AnyRow, wanted: Attachment, origin: ChosenBy) -> bool:
    """People's labels outrank a file's. But a new label in one of our own exports is a lead's correction,
    where a label that the item had before only shows that the export is old.
    """
    history = connection.execute(labelling.HISTORY, {"item": item.id}).all()
    corrects = wanted.from_our_export and history and all(row.label != wanted.label for row in history)
    kind = Kind.RULING if corrects else Kind.IMPORT
    opinions = [*opinions_of(history), Opinion(None, kind, wanted.label)]
    if item.status == Status.ASIDE or resolve(opinions)[1] != wanted.label:
        return False
    project = projects.reload(connection, item.project_id)
    if item.status == Status.UNLABELLED:
        leases.close_places(connection, item.id)
        connection.execute(CHANGE_ITEM, {"item": item.id, "chosen_by": origin})
        projects.change(connection, project, test_items=project.test_items + (origin is ChosenBy.TEST))
    revision = sum(row.user_id is None for row in history) + 1
    connection.execute(insert(annotations), _annotation(item, revision, kind, wanted.label, origin))
    labelling.settle(connection, project, item, opinions)
    return True
