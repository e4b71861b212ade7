"""Comparing an item's answers as they arrive, so that agreement is only a sum."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, select

from skimcoat.app.services.items import get_item
from skimcoat.app.services.projects import Project
from skimcoat.app.services.resolution import OWN_KINDS, Opinion, resolve
from skimcoat.app.store.database import AnyRow
from skimcoat.app.store.tables import annotations, comparisons
from skimcoat.models.protocols import Task
from skimcoat.models.structures import Json, Label

_ANSWERS = (
    select(annotations.c.user_id, annotations.c.label, annotations.c.suggestion)
    .where(annotations.c.item_id == bindparam("item"), annotations.c.kind.in_(OWN_KINDS))
    .order_by(annotations.c.id)
)
_FORGET = delete(comparisons).where(comparisons.c.item_id == bindparam("item"))
_INSERT = insert(comparisons)


class _Independent(NamedTuple):
    label: Label
    blind: bool


def compare(connection: Connection, project: Project, item_id: int, history: Sequence[Opinion]) -> None:
    """Call it once an item's new annotations are stored. `history` includes them."""
    if several(history):
        answers = connection.execute(_ANSWERS, {"item": item_id}).all()
        store(
            connection,
            compared(project, get_item(connection, project, item_id), answers, resolve(history)[1]),
        )


def several(history: Sequence[Opinion]) -> bool:
    return len({opinion.user_id for opinion in history if opinion.kind in OWN_KINDS}) > 1


def compared(project: Project, item: AnyRow, own: Sequence[Any], label: Json) -> list[dict[str, Any]]:
    """`own` are the item's answers and extras, oldest first, and `label` is what it comes to."""
    task = project.task
    answers = _independent(task, item, own)
    settled = None if label is None else task.codec.read(label, item.tokens)
    shared = {"project_id": project.id, "item_id": item.id, "people": len(answers)}
    return [shared | row for row in _rows(task, answers, settled)]


def store(connection: Connection, rows: Sequence[dict[str, Any]]) -> None:
    connection.execute(_FORGET, [{"item": item_id} for item_id in {row["item_id"] for row in rows}])
    connection.execute(_INSERT, rows)


def _independent(task: Task, item: AnyRow, rows: Sequence[AnyRow]) -> dict[int, _Independent]:
    """Each person's latest answer. It is blind if their first came without a suggestion."""
    first, latest = ({row.user_id: row for row in order} for order in (rows[::-1], rows))
    return {
        user: _Independent(task.codec.read(row.label, item.tokens), first[user].suggestion is None)
        for user, row in latest.items()
    }


def _rows(task: Task, answers: dict[int, _Independent], settled: Label | None) -> Iterator[dict[str, Any]]:
    for first, second in combinations(sorted(answers), 2):
        labels = answers[first].label, answers[second].label
        yield {"user_id": first, "other_id": second, **task.agreement.compare(*labels)._asdict()}
    for user, answer in answers.items():
        if answer.blind and settled is not None:
            tally = task.agreement.compare(settled, answer.label)._replace(confusion=None)
            yield {"user_id": user, "other_id": None, **tally._asdict()}
