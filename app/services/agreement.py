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
from skimcoat.models.tasks.agreement import Figures, ratio

_HOUR = 3600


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


class Agreement(Figures):
    items: int = Field(description="Items that several people have answered.")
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
    by_pair: dict[tuple[str, str], list[Any]] = defaultdict(list)
    for row in rows:
        by_pair[names[row.user_id], names[row.other_id]].append(row)
    figures = dict(project.task.agreement.summarise(by_pair))
    return Agreement(
        items=len({row.item_id for row in rows}), annotators=people, model_score=model_score, **figures
    )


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
        seconds_per_item=ratio(work.seconds, work.timed),
        cost_per_hour=ratio(_HOUR * work.cost, max(work.seconds, 1)) if work.timed else None,
        suggested=work.suggested,
        accepted=ratio(100 * work.accepted, work.suggested),
        kept=ratio(100 * work.kept, work.kept_of),
        blind_items=blind.total if blind else 0,
        blind_score=ratio(100 * blind.matched, blind.compared) if blind else None,
    )
