"""Taking an import back."""

from sqlalchemy import Connection, delete, exists, func, select

from skimcoat.app.services import projects, reserve
from skimcoat.app.services.errors import Conflict
from skimcoat.app.services.importing import jobs
from skimcoat.app.services.importing.jobs import Import, State
from skimcoat.app.services.items import ChosenBy, Status
from skimcoat.app.services.label_sets import LabelsFrom
from skimcoat.app.services.projects import Project
from skimcoat.app.store.database import Database
from skimcoat.app.store.tables import annotations, imports, items


def remove_import(database: Database, project: Project, import_id: int) -> None:
    """Stop an import, or take back its items, unless people's work would go with them."""
    with database.write() as connection:
        project = projects.reload(connection, project.id)
        job = jobs.get_import(connection, project, import_id)
        if job.status == State.DONE:
            _take_back(connection, project, job)
        else:
            connection.execute(delete(imports).filter_by(id=job.id))


def _take_back(connection: Connection, project: Project, job: Import) -> None:
    added = items.c.import_id == job.id
    by_people = exists().where(added, annotations.c.item_id == items.c.id, annotations.c.user_id.is_not(None))
    if connection.scalar(select(by_people)):
        raise Conflict(f"People have labelled items of {job.title}, so it cannot be removed.")
    if job.attached:
        raise Conflict(f"{job.title} gave labels to other files' items, so it cannot be removed.")
    if project.importing:
        raise Conflict("Another import is under way. Remove this one when that has finished.")
    counts = select(
        func.count(),
        func.count().filter(items.c.status != Status.UNLABELLED),
        func.count().filter(items.c.status == Status.DISPUTED),
        func.count().filter(items.c.chosen_by == ChosenBy.TEST),
    )
    total, labelled, disputed, test = connection.execute(
        counts.where(added, items.c.status != Status.ASIDE)
    ).one()
    aside = connection.execute(select(func.count()).where(added, items.c.status == Status.ASIDE)).scalar_one()
    connection.execute(delete(imports).filter_by(id=job.id))
    revision = project.revision + 1
    projects.change(
        connection,
        project,
        items=project.items - total,
        aside=project.aside - aside,
        labelled=project.labelled - labelled,
        disputed=project.disputed - disputed,
        test_items=project.test_items - test,
        revision=revision,
        curve_revision=revision if labelled else project.curve_revision,
    )
    if project.items + project.aside == total + aside and project.labels_from == LabelsFrom.FILES:
        projects.change(connection, project, labels=[], labels_from=LabelsFrom.ANNOTATORS)
    if test:
        reserve.redraw(connection, project.id, projects.reload(connection, project.id).reserved_share)
    projects.request_round(connection, project.id)
