"""Comparing an item's answers as they arrive, so that agreement is only a sum."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert

from skimcoat.app.services.projects import Project
from skimcoat.app.services.resolution import OWN_KINDS, Kind
from skimcoat.app.store.database import AnyRow
from skimcoat.app.store.tables import comparisons
from skimcoat.models.protocols import Task
from skimcoat.models.structures import Json, Label

_FORGET = delete(comparisons).where(comparisons.c.item_id == bindparam("item"))
_INSERT = insert(comparisons)


class _Independent(NamedTuple):
    label: Label
    blind: bool


def compare(
    connection: Connection, project: Project, item: AnyRow, history: Sequence[AnyRow], label: Json
) -> None:
    """`history` is all of the item's annotations, and `label` what they come to."""
    task = project.task
    answers = _independent(task, item, history)
    settled = None if label is None else task.read_label(label, item.tokens)
    shared = {"project_id": project.id, "item_id": item.id, "people": len(answers)}
    connection.execute(_FORGET, {"item": item.id})
    connection.execute(_INSERT, [shared | row for row in _rows(task, answers, settled)])


def _independent(task: Task, item: AnyRow, history: Sequence[AnyRow]) -> dict[int, _Independent]:
    """Each person's latest answer, short of corrections after a ruling, which may only repeat it."""
    answers: dict[int, _Independent] = {}
    ruled = False
    for row in history:
        ruled = ruled or row.kind == Kind.RULING
        earlier = answers.get(row.user_id)
        if row.kind in OWN_KINDS and not (earlier and ruled):
            blind = earlier.blind if earlier else row.suggestion is None
            answers[row.user_id] = _Independent(task.read_label(row.label, item.tokens), blind)
    return answers


def _rows(task: Task, answers: dict[int, _Independent], settled: Label | None) -> Iterator[dict[str, Any]]:
    for first, second in combinations(sorted(answers), 2):
        labels = answers[first].label, answers[second].label
        confusion = _confusion(task, *labels) if task.fixed_units else None
        yield {"user_id": first, "other_id": second, "confusion": confusion, **_tally(task, *labels)}
    for user, answer in answers.items():
        if answer.blind and settled is not None:
            yield {
                "user_id": user,
                "other_id": None,
                "confusion": None,
                **_tally(task, settled, answer.label),
            }


def _tally(task: Task, gold: Label, other: Label) -> dict[str, int]:
    matched, compared, *_ = task.tally(gold, other)
    return {"matched": matched, "compared": compared}


def _confusion(task: Task, first: Label, second: Label) -> Json:
    pairs = zip(task.units(first), task.units(second), strict=True)
    return [[*names, times] for names, times in Counter((a.name, b.name) for a, b in pairs).items()]
