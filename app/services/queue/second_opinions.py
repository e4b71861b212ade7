"""Asking for a second, blind answer to items that one person has already labelled."""

from math import ceil

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection, and_, exists, func, select

from skimcoat.app.services.corpus.items import UPDATE_ITEM, Status
from skimcoat.app.services.ledger.entries import Kind
from skimcoat.app.services.projects.project import OVERLAP_DRAWS, Project, load_project
from skimcoat.app.services.queue.vacancies import HAS_VACANCY, close_spare_vacancies, wanted_overlap
from skimcoat.app.store.database import Database
from skimcoat.app.store.tables import LIVE, annotations, items


class SecondOpinions(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    share: float = Field(ge=0, le=1, description="Of the items that people have answered.")


class Asked(BaseModel):
    added: int
    waiting: int = Field(description="Items that have an answer, and wait for a further person.")


def ask_for_second_opinions(database: Database, project: Project, wanted: SecondOpinions) -> Asked:
    """Items that have or await several answers count towards the share, so asking twice adds nothing."""
    of_item = and_(annotations.c.item_id == items.c.id, LIVE)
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
        project = load_project(connection, project.id)
        rows = connection.execute(answered.order_by(items.c.fingerprint % OVERLAP_DRAWS, items.c.id)).all()
        single = [(item, ruled) for item, overlap, vacancies, ruled in rows if (overlap, vacancies) == (1, 0)]
        lacking = ceil(round(wanted.share * len(rows), 6)) - (len(rows) - len(single))
        chosen = [item for item, ruled in single if not ruled][: max(lacking, 0)]
        if chosen:
            asked = {"overlap": 2, "vacancies": 1, "second_opinion": True}
            connection.execute(UPDATE_ITEM, [{"item": item, **asked} for item in chosen])
        return Asked(added=len(chosen), waiting=count_waiting(connection, project))


def withdraw_second_opinions(database: Database, project: Project) -> int:
    """Leaves the vacancies that the project's overlap asks for. Returns the items that lost one."""
    with database.write() as connection:
        project = load_project(connection, project.id)
        withdrawn = count_withdrawable(connection, project)
        close_spare_vacancies(connection, project)
    return withdrawn


def count_withdrawable(connection: Connection, project: Project) -> int:
    spare = items.c.project_id == project.id, HAS_VACANCY, items.c.overlap > wanted_overlap(project)
    return connection.scalar(select(func.count()).where(*spare)) or 0


def count_waiting(connection: Connection, project: Project) -> int:
    waiting = items.c.project_id == project.id, HAS_VACANCY, items.c.label.is_not(None)
    return connection.scalar(select(func.count()).where(*waiting)) or 0
