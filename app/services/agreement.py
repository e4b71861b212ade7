"""How far a project's annotators agree, and how each of them works."""

import time
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import Connection, case, func, select

from skimcoat.app.services import hours
from skimcoat.app.services.credentials import DAY
from skimcoat.app.services.projects import Project
from skimcoat.app.services.resolution import OWN_KINDS
from skimcoat.app.store.database import AnyRow, Database
from skimcoat.app.store.tables import annotations, comparisons, rounds, users
from skimcoat.models.agreement import cohen_kappa, krippendorff_alpha

_HOUR = 3600
_MOST_CONFUSED = 8


class Pair(BaseModel):
    annotators: tuple[str, str]
    items: int


class KappaPair(Pair):
    observed: float = Field(description="The percentage of decisions that they share.")
    kappa: float | None = Field(
        description="From -1 to 1. Null if both only ever gave one and the same name."
    )


class F1Pair(Pair):
    f1: float | None = Field(description="A percentage. Null if neither marked anything.")


class Confused(BaseModel):
    labels: tuple[str, str]
    times: int


class Person(BaseModel):
    name: str
    items: int = Field(description="Answers, without rulings.")
    last_week: int = Field(description="Of those, in the last seven days.")
    hours: float
    seconds_per_item: float | None = Field(description="Over the answers that came with a believable time.")
    cost_per_hour: float | None
    suggested: int = Field(description="Answers to an item that came with a suggestion.")
    accepted: float | None = Field(description="The percentage of those that were saved unchanged.")
    kept: float | None = Field(description="The task's score of the suggestions against those answers.")
    blind_items: int = Field(description="Answers without a suggestion, to settled items with several.")
    blind_score: float | None = Field(description="The task's score of those against the items' labels.")


class Agreement(BaseModel):
    items: int = Field(description="Items that several people have answered.")
    pairs: list[KappaPair] | list[F1Pair]
    alpha: float | None = Field(None, description="Krippendorff's, for attachment and tags.")
    kappa: float | None = Field(None, description="The mean of the pairs', weighted by their items.")
    f1: float | None = Field(None, description="Over all pairs, for spans and brackets.")
    confused: list[Confused] = Field([], description="The names most often given for each other.")
    annotators: list[Person]
    model_score: float | None = Field(description="The model's latest, on the evaluation set.")


def get_agreement(database: Database, project: Project) -> Agreement:
    with database.read() as connection:
        return agreement_of(connection, project)


def agreement_of(connection: Connection, project: Project) -> Agreement:
    between_people = comparisons.c.project_id == project.id, comparisons.c.other_id.is_not(None)
    latest_score = (
        select(rounds.c.score)
        .where(rounds.c.project_id == project.id, rounds.c.score.is_not(None))
        .where(rounds.c.revision >= project.curve_revision)
        .order_by(rounds.c.number.desc())
        .limit(1)
    )
    names = {user.id: user.name for user in connection.execute(select(users.c.id, users.c.name))}
    rows = connection.execute(select(comparisons).where(*between_people)).all()
    people, model_score = _people(connection, project, names), connection.scalar(latest_score)
    by_pair: dict[tuple[str, ...], list[AnyRow]] = defaultdict(list)
    for row in rows:
        by_pair[names[row.user_id], names[row.other_id]].append(row)
    pairs = sorted((tuple(sorted(pair)), shared) for pair, shared in by_pair.items())
    figures = _by_kappa(pairs, rows) if project.task.fixed_units else _by_f1(pairs, rows)
    return Agreement(
        items=len({row.item_id for row in rows}), annotators=people, model_score=model_score, **figures
    )


_Pairs = Sequence[tuple[tuple[str, ...], Sequence[AnyRow]]]


def _by_kappa(pairs: _Pairs, rows: Sequence[AnyRow]) -> dict[str, Any]:
    scored = [
        KappaPair(
            annotators=pair, items=len(shared), observed=_score(shared), kappa=cohen_kappa(_summed(shared))
        )
        for pair, shared in pairs
    ]
    defined = [(pair.kappa, pair.items) for pair in scored if pair.kappa is not None]
    return {
        "pairs": scored,
        "kappa": _ratio(sum(kappa * items for kappa, items in defined), sum(items for _, items in defined)),
        "alpha": krippendorff_alpha(_summed(rows, share_out=True)),
        "confused": _most_confused(_summed(rows)),
    }


def _by_f1(pairs: _Pairs, rows: Sequence[AnyRow]) -> dict[str, Any]:
    scored = [F1Pair(annotators=pair, items=len(shared), f1=_score(shared)) for pair, shared in pairs]
    return {"pairs": scored, "f1": _score(rows)}


def _summed(rows: Sequence[AnyRow], *, share_out: bool = False) -> dict[tuple[str, str], float]:
    confusion: dict[tuple[str, str], float] = defaultdict(float)
    for row in rows:
        weight = 1 / (row.people - 1) if share_out else 1
        for one, other, times in row.confusion:
            confusion[one, other] += weight * times
    return confusion


def _most_confused(confusion: dict[tuple[str, str], float]) -> list[Confused]:
    either_way: dict[tuple[str, str], float] = defaultdict(float)
    for (one, other), times in confusion.items():
        if one != other:
            either_way[min(one, other), max(one, other)] += times
    ranked = sorted(either_way.items(), key=lambda entry: (-entry[1], entry[0]))
    return [Confused(labels=labels, times=times) for labels, times in ranked[:_MOST_CONFUSED]]


def _people(connection: Connection, project: Project, names: dict[int, str]) -> list[Person]:
    blind = (
        select(
            comparisons.c.user_id,
            func.count().label("total"),
            func.sum(comparisons.c.matched).label("matched"),
            func.sum(comparisons.c.compared).label("compared"),
        )
        .where(comparisons.c.project_id == project.id, comparisons.c.other_id.is_(None))
        .group_by(comparisons.c.user_id)
    )
    checked = {row.user_id: row for row in connection.execute(blind)}
    people = [
        _person(names[row.user_id], row, checked.get(row.user_id)) for row in _work(connection, project)
    ]
    return sorted(people, key=lambda person: person.name)


def _work(connection: Connection, project: Project) -> Sequence[AnyRow]:
    """Corrections add to a person's time, and not to their items."""
    column = annotations.c
    first = column.revision == 1
    times = hours.believed_times(connection, project)
    longest, mean = (float(times.max()), float(times.mean())) if len(times) else (0.0, 0.0)
    believed = hours.TOOK_TIME & (column.seconds > 0) & (column.seconds <= longest)
    timed, spent = first & believed, case((believed, column.seconds), (hours.TOOK_TIME, mean))
    query = select(
        column.user_id,
        func.count().filter(first).label("total"),
        func.count().filter(first, column.created_at > time.time() - 7 * DAY).label("last_week"),
        func.coalesce(func.sum(spent), 0).label("spent"),
        func.coalesce(func.sum(column.seconds).filter(believed), 0).label("seconds"),
        func.count().filter(timed).label("timed"),
        func.coalesce(func.sum(column.cost).filter(timed), 0).label("cost"),
        func.count(column.kept).label("suggested"),
        func.count().filter(column.accepted).label("accepted"),
        func.coalesce(func.sum(column.kept), 0).label("kept"),
        func.coalesce(func.sum(column.kept_of), 0).label("kept_of"),
    ).where(column.project_id == project.id, column.user_id.is_not(None), column.kind.in_(OWN_KINDS))
    return connection.execute(query.group_by(column.user_id)).all()


def _person(name: str, work: AnyRow, blind: AnyRow | None) -> Person:
    return Person(
        name=name,
        items=work.total,
        last_week=work.last_week,
        hours=work.spent / _HOUR,
        seconds_per_item=_ratio(work.seconds, work.timed),
        cost_per_hour=_ratio(_HOUR * work.cost, max(work.seconds, 1)) if work.timed else None,
        suggested=work.suggested,
        accepted=_ratio(100 * work.accepted, work.suggested),
        kept=_ratio(100 * work.kept, work.kept_of),
        blind_items=blind.total if blind else 0,
        blind_score=_score([blind]) if blind else None,
    )


def _score(rows: Sequence[AnyRow]) -> float | None:
    return _ratio(100 * sum(row.matched for row in rows), sum(row.compared for row in rows))


def _ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None
