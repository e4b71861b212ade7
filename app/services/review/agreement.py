"""How far a project's annotators agree, and how each of them works."""

import time
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, Connection, case, exists, func, select, true

from skimcoat.app.services.accounts.credentials import DAY
from skimcoat.app.services.ledger.entries import FIRST_ANSWER, OWN_KINDS, count_answers
from skimcoat.app.services.ledger.timing import HOUR, TOOK_TIME, believed_times
from skimcoat.app.services.projects.members import Role
from skimcoat.app.services.projects.project import Project
from skimcoat.app.store.database import Database
from skimcoat.app.store.tables import LIVE, annotations, comparisons, members, rounds, users
from skimcoat.models.tasks.agreement import ComparedItem, Figures, ratio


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
    suggested_items: int = Field(description="Answers made from a suggestion, to settled items with several.")
    suggested_score: float | None = Field(description="The task's score of those against the items' labels.")


class CountedMember(BaseModel):
    name: str
    role: Role
    admin: bool = Field(description="An administrator leads every project, whatever their role.")
    active: bool = Field(description="False if they are locked out.")
    labelled: int = Field(description="Their own answers, as on the Team page.")


class CountedFigures(Figures):
    items: int = Field(description="The items that these figures rest on.")


class Agreement(CountedFigures):
    """Between blind answers."""

    with_suggestion: CountedFigures = Field(
        description="Between answers of which at least one was made from a suggestion. It has no alpha."
    )
    annotators: list[Person]
    model_score: float | None = Field(description="The model's latest, on the evaluation set.")


def _from_suggestion(user: ColumnElement[int]) -> ColumnElement[bool]:
    """Whether the person was shown one for a comparison's item. A correction does not make them blind."""
    theirs = annotations.c.item_id == comparisons.c.item_id, annotations.c.user_id == user
    return exists().where(
        *theirs, annotations.c.kind.in_(OWN_KINDS), annotations.c.suggestion.is_not(None), LIVE
    )


def get_agreement(database: Database, project: Project) -> Agreement:
    with database.read() as connection:
        return agreement_of(connection, project)


def agreement_of(connection: Connection, project: Project) -> Agreement:
    between_people = comparisons.c.project_id == project.id, comparisons.c.other_id.is_not(None)
    latest_score = (
        select(rounds.c.score)
        .where(rounds.c.project_id == project.id, rounds.c.score.is_not(None))
        .where(rounds.c.on_curve)
        .order_by(rounds.c.number.desc())
        .limit(1)
    )
    names = {user.id: user.name for user in connection.execute(select(users.c.id, users.c.name))}
    suggested = _from_suggestion(comparisons.c.user_id) | _from_suggestion(comparisons.c.other_id)
    rows = connection.execute(select(comparisons, suggested.label("suggested")).where(*between_people)).all()
    blind = _figures(project, [row for row in rows if not row.suggested], names)
    # Alpha takes every pair of an item's answers, and these leave out the blind pairs.
    with_suggestion = _figures(project, [row for row in rows if row.suggested], names) | {"alpha": None}
    return Agreement(
        **blind,
        with_suggestion=CountedFigures(**with_suggestion),
        annotators=_people(connection, project, names),
        model_score=connection.scalar(latest_score),
    )


def _figures(project: Project, rows: Sequence[Any], names: dict[int, str]) -> dict[str, Any]:
    people: dict[int, set[int]] = defaultdict(set)
    for row in rows:
        people[row.item_id].update((row.user_id, row.other_id))
    by_pair: dict[tuple[str, str], list[ComparedItem]] = defaultdict(list)
    for row in rows:
        compared = ComparedItem(row.matched, row.compared, row.confusion, len(people[row.item_id]))
        by_pair[names[row.user_id], names[row.other_id]].append(compared)
    return dict(project.task.agreement.summarise(by_pair), items=len(people))


def list_members(database: Database, project: Project) -> list[CountedMember]:
    query = (
        select(users.c.id, users.c.name, users.c.admin, users.c.active, members.c.role)
        .join(members)
        .where(members.c.project_id == project.id)
    )
    with database.read() as connection:
        return [
            CountedMember(**row, labelled=count_answers(connection, project, row["id"]))
            for row in connection.execute(query.order_by(users.c.folded_name)).mappings().all()
        ]


class _Checked(NamedTuple):
    """A person's answers against the items' labels."""

    items: int = 0
    matched: int = 0
    compared: int = 0

    @property
    def score(self) -> float | None:
        return ratio(100 * self.matched, self.compared)


def _checked(connection: Connection, project: Project, which: ColumnElement[bool]) -> dict[int, _Checked]:
    sums = func.count(), func.sum(comparisons.c.matched), func.sum(comparisons.c.compared)
    query = select(comparisons.c.user_id, *sums).filter_by(project_id=project.id, other_id=None).where(which)
    rows = connection.execute(query.group_by(comparisons.c.user_id))
    return defaultdict(_Checked, {user: _Checked(*figures) for user, *figures in rows})


def _people(connection: Connection, project: Project, names: dict[int, str]) -> list[Person]:
    shown = _from_suggestion(comparisons.c.user_id)
    blind, suggested = _checked(connection, project, ~shown), _checked(connection, project, shown)
    people = [
        _person(names[work.user_id], work, blind[work.user_id], suggested[work.user_id])
        for work in _work(connection, project)
    ]
    return sorted(people, key=lambda person: person.name)


class _Work(NamedTuple):
    user_id: int
    items: int
    last_week: int
    spent: float
    """Seconds, with the mean for each answer that has no believable time."""
    seconds: float
    timed: int
    cost: int
    suggested: int
    accepted: int
    kept: int
    kept_of: int


def _work(connection: Connection, project: Project) -> list[_Work]:
    """Corrections add to a person's time, and not to their items."""
    column, times = annotations.c, believed_times(connection, project)
    longest, mean = (float(times.max()), float(times.mean())) if len(times) else (0.0, 0.0)
    believed = TOOK_TIME & (column.seconds > 0) & (column.seconds <= longest)
    timed = FIRST_ANSWER & believed

    def total(of: ColumnElement[Any], *conditions: ColumnElement[bool]) -> ColumnElement[Any]:
        return func.coalesce(func.sum(of).filter(true(), *conditions), 0)

    query = select(
        column.user_id,
        func.count().filter(FIRST_ANSWER),
        func.count().filter(FIRST_ANSWER, column.created_at > time.time() - 7 * DAY),
        total(case((believed, column.seconds), (TOOK_TIME, mean))),
        total(column.seconds, believed),
        func.count().filter(timed),
        total(column.cost, timed),
        func.count(column.kept),
        func.count().filter(column.accepted),
        total(column.kept),
        total(column.kept_of),
    ).where(column.project_id == project.id, column.kind.in_(OWN_KINDS), LIVE)
    return list(map(_Work._make, connection.execute(query.group_by(column.user_id))))


def _person(name: str, work: _Work, blind: _Checked, suggested: _Checked) -> Person:
    return Person(
        name=name,
        items=work.items,
        last_week=work.last_week,
        hours=work.spent / HOUR,
        seconds_per_item=ratio(work.seconds, work.timed),
        cost_per_hour=ratio(HOUR * work.cost, max(work.seconds, 1)) if work.timed else None,
        suggested=work.suggested,
        accepted=ratio(100 * work.accepted, work.suggested),
        kept=ratio(100 * work.kept, work.kept_of),
        blind_items=blind.items,
        blind_score=blind.score,
        suggested_items=suggested.items,
        suggested_score=suggested.score,
    )
