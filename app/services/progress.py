"""Where a project stands."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection, exists, func, select

from skimcoat.app.services import advice, curves, heartbeat, labelling, remarks
from skimcoat.app.services.items import Side, Status, visible
from skimcoat.app.services.members import Member, Role
from skimcoat.app.services.projects import Configuration, Project
from skimcoat.app.store.database import AnyRow, Database
from skimcoat.app.store.tables import items, rounds

_LATEST_REMARKS = 5
_LATEST_ROUNDS = 5


class Summary(Configuration):
    name: str
    task: str
    items: int
    labelled: int = Field(description="Items that have been given a label, disputed ones included.")
    disputed: int = Field(description="Items whose annotators disagree. They are not trained on or exported.")
    test_items: int = Field(description="Of the labelled items, those of an imported test set.")
    aside: int = Field(description="Items set aside, which no other figure counts.")
    round: int = Field(description="The published round. 0 until there is a model.")
    until_round: int = Field(description="Labels to go before the next round is due.")
    training: bool = Field(description="Whether a round is due or running.")
    error: str | None = Field(description="Why the last round failed. For leads.")
    role: Role
    mine: int = Field(description="Items that the caller has labelled.")


class PastRound(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    number: int
    model: str
    selector: str
    items: int = Field(description="Items trained on.")
    cost: int
    seconds: float = Field(description="The time that it took.")
    published_at: float


class Loop(BaseModel):
    round: int
    labels_since: int = Field(description="Labels given or changed that the published round did not have.")
    until_round: int
    running_seconds: float | None = Field(description="How long the running round has taken, if one runs.")
    worker_running: bool
    error: str | None = Field(description="Why the last round failed.")
    rounds: list[PastRound] = Field(description="The latest first.")


@dataclass(frozen=True)
class Dashboard:
    curve: curves.Curve
    advice: advice.Advice
    loop: Loop
    origins: Sequence[AnyRow]
    """Labelled items, counted by role and by how they were chosen."""
    has_reserve: bool
    remarks: Sequence[AnyRow]


def summarise(connection: Connection, member: Member) -> Summary:
    project = member.project
    stored = {name: getattr(project, name) for name in Summary.model_fields if hasattr(project, name)}
    derived = {
        "task": project.task.public_name,
        "error": project.error if member.role is Role.LEAD else None,
        "role": member.role,
        "mine": labelling.count_labelled(connection, member),
    }
    return Summary(**stored | derived)


def loop(connection: Connection, project: Project) -> Loop:
    query = select(rounds).where(rounds.c.project_id == project.id, rounds.c.number <= project.round)
    latest = connection.execute(query.order_by(rounds.c.number.desc()).limit(_LATEST_ROUNDS)).all()
    alive, since = heartbeat.worker_is_running(connection), project.training_since
    fresh = project.revision - latest[0].revision if latest else project.labelled - project.test_items
    return Loop(
        round=project.round,
        labels_since=fresh,
        until_round=project.until_round,
        running_seconds=time.time() - since if alive and since else None,
        worker_running=alive,
        error=project.error,
        rounds=[PastRound.model_validate(row) for row in latest],
    )


def dashboard(database: Database, project: Project) -> Dashboard:
    origins = (
        select(items.c.role, items.c.chosen_by, func.count().label("total"))
        .where(visible(project), items.c.status == Status.LABELLED)
        .group_by(items.c.role, items.c.chosen_by)
        .order_by(func.count().desc(), items.c.role, items.c.chosen_by)
    )
    with database.read() as connection:
        curve = curves.get_curve(connection, project)
        reserve = exists().where(visible(project), items.c.role == Side.EVALUATION)
        return Dashboard(
            curve,
            advice.get_advice(connection, project, curve),
            loop(connection, project),
            connection.execute(origins).all(),
            bool(connection.scalar(select(reserve))),
            remarks.latest_remarks(connection, project, _LATEST_REMARKS),
        )
