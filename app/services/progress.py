"""Where a project stands."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import Field
from sqlalchemy import Connection, exists, func, select

from skimcoat.app.services import curves, heartbeat, labelling, remarks, rounds
from skimcoat.app.services.items import Side, Status
from skimcoat.app.services.members import Member, Role
from skimcoat.app.services.projects import Configuration, Project
from skimcoat.app.store.database import AnyRow, Database
from skimcoat.app.store.tables import items

_LATEST_REMARKS = 8


class Summary(Configuration):
    name: str
    task: str
    items: int
    labelled: int = Field(description="Items that have been given a label, disputed ones included.")
    disputed: int = Field(description="Items whose annotators disagree. They are not trained on or exported.")
    aside: int = Field(description="Items set aside, which no other figure counts.")
    round: int = Field(description="The published round. 0 until there is a model.")
    until_round: int = Field(description="Labels to go before the next round is due.")
    training: bool = Field(description="Whether a round is due or running.")
    error: str | None = Field(description="Why the last round failed. For leads.")
    role: Role
    mine: int = Field(description="Items that the caller has labelled.")


@dataclass(frozen=True)
class Dashboard:
    curve: curves.Curve
    origins: Sequence[AnyRow]
    """Labelled items, counted by role and by how they were chosen."""
    last_round: AnyRow | None
    has_reserve: bool
    worker_running: bool
    remarks: Sequence[AnyRow]


def summarise(connection: Connection, member: Member) -> Summary:
    project = member.project
    stored = {name: getattr(project, name) for name in Summary.model_fields if hasattr(project, name)}
    derived = {
        "task": project.task.name,
        "error": project.error if member.role is Role.LEAD else None,
        "role": member.role,
        "mine": labelling.count_labelled(connection, member),
    }
    return Summary(**stored | derived)


def dashboard(database: Database, project: Project) -> Dashboard:
    origins = (
        select(items.c.role, items.c.chosen_by, func.count().label("total"))
        .where(items.c.project_id == project.id, items.c.status == Status.LABELLED)
        .group_by(items.c.role, items.c.chosen_by)
        .order_by(func.count().desc())
    )
    with database.read() as connection:
        return Dashboard(
            curves.get_curve(connection, project),
            connection.execute(origins).all(),
            rounds.current_round(connection, project) if project.round else None,
            bool(
                connection.scalar(
                    select(exists().where(items.c.project_id == project.id, items.c.role == Side.EVALUATION))
                )
            ),
            heartbeat.worker_is_running(connection),
            remarks.latest_remarks(connection, project, _LATEST_REMARKS),
        )
