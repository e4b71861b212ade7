"""Everyone's labels and suggestions, carried over to the new tokens."""

import time
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from sqlalchemy import Connection, insert

from skimcoat.app.services.labelling import HISTORY
from skimcoat.app.services.projects import Project
from skimcoat.app.services.repair.plans import Plan
from skimcoat.app.services.resolution import Kind, Opinion, counting
from skimcoat.app.store.database import AnyRow
from skimcoat.app.store.tables import annotations
from skimcoat.models.repairs import Carried
from skimcoat.models.structures import Json


class Carrier:
    """Works on labels in their stored form."""

    def __init__(self, project: Project, plan: Plan, sources: Sequence[AnyRow]) -> None:
        self._task, self._plan, self.sources = project.task, plan, sources

    def labels(self, written: Sequence[Json]) -> list[Carried]:
        task = self._task
        labels = [
            None if label is None else task.codec.read(label, source.tokens)
            for label, source in zip(written, self.sources, strict=True)
        ]
        return [
            Carried(task.codec.write(task.codec.read(task.codec.write(label), sentence.tokens)), guessed)
            for (label, guessed), sentence in zip(self._plan.carry(labels), self._plan.sentences, strict=True)
        ]

    def suggestions(self, written: Sequence[Json]) -> list[Json]:
        """None unless each old sentence had one."""
        if None in written:
            return [None] * len(self._plan.sentences)
        return [label for label, _ in self.labels(written)]


def carry_annotations(
    connection: Connection, carrier: Carrier, targets: Sequence[AnyRow], repair_id: int
) -> None:
    """Each person's latest label of each kind gets a further revision, on every new sentence."""
    histories = [connection.execute(HISTORY, {"item": source.id}).all() for source in carrier.sources]
    carried = list(_carried(carrier, histories))
    for place, target in enumerate(targets):
        rows = [each[place] for each in carried]
        rows += _joint_ruling(carrier, rows)
        revisions = {row.user_id: row.revision for row in histories[0] if row.item_id == target.id}
        for row in rows:
            row["revision"] = revisions[row["user_id"]] = revisions.get(row["user_id"], 0) + 1
        shared = {"project_id": target.project_id, "item_id": target.id, "item_version": target.version}
        if rows:
            connection.execute(
                insert(annotations).values(**shared, repair_id=repair_id, created_at=time.time()), rows
            )


def _carried(carrier: Carrier, histories: Sequence[Sequence[AnyRow]]) -> Iterator[list[dict[str, Any]]]:
    """For each standing label, oldest first, a row for each new sentence."""
    standing = [{(row.user_id, row.kind): row for row in history} for history in histories]
    offered = [
        {row.user_id: row.suggestion for row in history if row.suggestion is not None}
        for history in histories
    ]
    in_order = sorted(chain(*histories), key=lambda row: row.id)
    latest = {(row.user_id, row.kind): row for row in in_order}
    for row in sorted(latest.values(), key=lambda row: row.id):
        parts = [each.get((row.user_id, row.kind)) for each in standing]
        labels = carrier.labels([part and part.label for part in parts])
        # Agreement tells a blind answer by its having no suggestion.
        shown = [each.get(row.user_id) for each in offered]
        suggestions = carrier.labels(shown) if shown.count(None) < len(shown) else None
        yield [
            {
                **{name: getattr(row, name) for name in ("user_id", "kind", "chosen_by", "round")},
                "label": label,
                "guessed": guessed or any(part and part.guessed for part in parts),
                "suggestion": suggestions and suggestions[place].label,
            }
            for place, (label, guessed) in enumerate(labels)
        ]


def _joint_ruling(carrier: Carrier, rows: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """Where different people labelled two merged sentences, their labels together are put to a reviewer."""
    labels = [source.label for source in carrier.sources]
    if len(labels) == 1 or None in labels:
        return []
    [(label, _)] = carrier.labels(labels)
    opinions = [Opinion(row["user_id"], row["kind"], row["label"]) for row in rows]
    if all(opinions[place].label == label for place in counting(opinions)):
        return []
    return [
        rows[-1] | {"user_id": None, "kind": Kind.RULING, "label": label, "guessed": True, "suggestion": None}
    ]
