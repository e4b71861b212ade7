"""Taking an import back."""

from sqlalchemy import Connection, delete, exists, func, or_, select, update

from skimcoat.app.services import projects, reserve
from skimcoat.app.services.errors import Conflict
from skimcoat.app.services.finding.amendments import annotated_since, histories_of, standing
from skimcoat.app.services.finding.lines import items_by_id
from skimcoat.app.services.finding.old_names import name_now
from skimcoat.app.services.importing import jobs
from skimcoat.app.services.importing.jobs import Import, State
from skimcoat.app.services.items import ChosenBy, Side, Status
from skimcoat.app.services.label_sets import LabelsFrom
from skimcoat.app.services.projects import Project
from skimcoat.app.store.database import Database, not_among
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
    if project.labels_from == LabelsFrom.FILES:
        _take_back_names(connection, project, job)
    _give_back(connection, project, job)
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


def _give_back(connection: Connection, project: Project, job: Import) -> None:
    """Returns to training the sentences that were held out for this import's sake alone."""
    evaluation = select(items.c.fingerprint).filter_by(project_id=project.id, role=Side.EVALUATION)
    others = evaluation.where(items.c.import_id != job.id)
    in_their_own_right = or_(
        items.c.chosen_by.in_((ChosenBy.TEST, ChosenBy.EVALUATION)),
        ~items.c.held_out & items.c.chosen_by.is_not(None),
    )
    freed = update(items).where(
        items.c.project_id == project.id,
        items.c.fingerprint.in_(evaluation.filter_by(import_id=job.id, held_out=False)),
        items.c.fingerprint.in_(others.where(items.c.held_out)),
        not_among(items.c.fingerprint, others.where(in_their_own_right)),
    )
    connection.execute(freed.values(role=Side.TRAINING, held_out=False))


def _take_back_names(connection: Connection, project: Project, job: Import) -> None:
    """Those that only this import brought, unless another item has been given them."""
    done = select(imports.c.id, imports.c.names).filter_by(project_id=project.id, status=State.DONE)
    brought = {
        row.id: {name_now(project, name) for name in (project.labels if row.names is None else row.names)}
        for row in connection.execute(done)
    }
    spare = brought.pop(job.id).difference(*brought.values())
    if spare:
        spare -= _used_elsewhere(connection, project, job)
    projects.change(
        connection,
        project,
        labels=[name for name in project.labels if name not in spare],
        labels_from=LabelsFrom.FILES if any(brought.values()) else LabelsFrom.ANNOTATORS,
    )
    if spare:
        projects.drop_suggestions(connection, project)


def _used_elsewhere(connection: Connection, project: Project, job: Import) -> set[str]:
    others = annotated_since(project, 0).where(
        not_among(annotations.c.item_id, select(items.c.id).filter_by(import_id=job.id))
    )
    task, histories = project.task, histories_of(connection, connection.scalars(others))
    return {
        name
        for item in items_by_id(connection, histories).values()
        for label in standing(histories[item.id]).values()
        for name in task.codec.names(task.codec.read(label, item.tokens))
    }
