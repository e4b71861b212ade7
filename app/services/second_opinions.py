"""Asking for a second, blind answer to items that one person has already labelled."""

from math import ceil

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection, exists, func, select

from skimcoat.app.services import projects
from skimcoat.app.services.items import CHANGE_ITEM, Status
from skimcoat.app.services.projects import OVERLAP_DRAWS, Project
from skimcoat.app.services.resolution import Kind
from skimcoat.app.services.serving import HAS_VACANCY
from skimcoat.app.store.database import Database
from skimcoat.app.store.tables import annotations, items


class Wanted(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    share: float = Field(ge=0, le=1, description="Of the items that people have answered.")


class Asked(BaseModel):
    added: int
    waiting: int = Field(description="Items that have an answer, and wait for a further person.")


def ask(database: Database, project: Project, wanted: Wanted) -> Asked:
    """Items that have or await several answers count towards the share, so asking twice adds nothing."""
    of_item = annotations.c.item_id == items.c.id
    answered = select(
        items.c.id,
        items.c.overlap,
        items.c.vacancies,
        exists().where(of_item, annotations.c.kind == Kind.RULING).label("ruled"),
    ).where(
        items.c.project_id == project.id,
        items.c.status.in_((Status.LABELLED, Status.DISPUTED)),
        exists().where(of_item, annotations.c.kind == Kind.ANSWER),
    )
    with database.write() as connection:
        project = projects.reload(connection, project.id)
        rows = connection.execute(answered.order_by(items.c.fingerprint % OVERLAP_DRAWS, items.c.id)).all()
        single = [(item, ruled) for item, overlap, vacancies, ruled in rows if (overlap, vacancies) == (1, 0)]
        lacking = ceil(round(wanted.share * len(rows), 6)) - (len(rows) - len(single))
        chosen = [item for item, ruled in single if not ruled][: max(lacking, 0)]
        if chosen:
            connection.execute(CHANGE_ITEM, [{"item": item, "overlap": 2, "vacancies": 1} for item in chosen])
        return Asked(added=len(chosen), waiting=count_waiting(connection, project))


def withdraw(database: Database, project: Project) -> None:
    """Leaves the places that the project's overlap asks for."""
    with database.write() as connection:
        projects.close_spare_places(connection, projects.reload(connection, project.id))


def count_waiting(connection: Connection, project: Project) -> int:
    waiting = items.c.project_id == project.id, HAS_VACANCY, items.c.label.is_not(None)
    return connection.scalar(select(func.count()).where(*waiting)) or 0
