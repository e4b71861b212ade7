"""Removing an import, which retracts its change. What other imports and people have brought stays."""

from collections.abc import Collection

from sqlalchemy import delete, or_, select, union

from skimcoat.app.services.corpus.outside import delete_outside
from skimcoat.app.services.corpus.split import reserved_sentences
from skimcoat.app.services.errors import Conflict
from skimcoat.app.services.exchange.imports.state import Import, ImportStatus, Mode, get_import, update_import
from skimcoat.app.services.ledger.changes import get_change, items_of_change
from skimcoat.app.services.ledger.entries import annotated_since
from skimcoat.app.services.ledger.retraction import check_independent, first_uses, retract
from skimcoat.app.services.projects.holds import PREPARING, Hold, LongWrite, long_write
from skimcoat.app.services.projects.label_sets import LabelsFrom
from skimcoat.app.services.projects.members import Member
from skimcoat.app.services.projects.project import Held, Project, load_project, request_round, update_project
from skimcoat.app.services.queue.suggestions import drop_suggestions, drop_suggestions_with
from skimcoat.app.services.review.settling import resettle_in_parts, settle_undo_in_parts
from skimcoat.app.services.training.published import choose_curve_rounds
from skimcoat.app.store.database import Database, rows_among
from skimcoat.app.store.tables import annotations, changes, copies, imports, items


def remove_import(database: Database, lead: Member, import_id: int) -> None:
    """Also stops one that has not finished."""
    with long_write(database) as write:
        connection, project = write.connection, write.lock(lead.project.id)
        job = get_import(connection, project, import_id)
        if job.status != ImportStatus.DONE:
            connection.execute(delete(imports).filter_by(id=job.id))
        elif project.importing:
            raise Conflict("Another import is under way. Remove this one when that has finished.")
        else:
            _retract(write, project, job, lead.user.id)


def _retract(write: LongWrite, project: Project, job: Import, user_id: int) -> None:
    connection = write.connection
    change_id = connection.execute(select(changes.c.id).filter_by(import_id=job.id)).scalar_one()
    change, labelled = get_change(connection, project, change_id), items_of_change(connection, change_id)
    by_others = select(annotations.c.item_id).where(annotations.c.change_id != change_id)
    for part in write.parts(labelled, PREPARING):
        shared = {item for (item,) in rows_among(connection, by_others, annotations.c.item_id, part)}
        check_independent(connection, project, change, shared)
    brought = union(
        select(items.c.id).filter_by(import_id=job.id), select(copies.c.item_id).filter_by(import_id=job.id)
    )
    item_ids = labelled.union(connection.scalars(brought))
    retract(connection, project, change, user_id, item_ids)
    connection.execute(delete(copies).filter_by(import_id=job.id))
    if delete_outside(connection, import_id=job.id):
        drop_suggestions(connection, project)
    update_import(connection, job.id, status=ImportStatus.REMOVED)
    reserve = reserved_sentences(connection, project) if job.options.mode is Mode.TEST else ()
    settle_removal(write, job.id, item_ids, reserve)


def settle_removal(
    write: LongWrite, import_id: int, item_ids: Collection[int], sentences: Collection[int]
) -> None:
    """`sentences` are the fingerprints of other items whose side may change. It can be begun again."""
    details = {"import_id": import_id, "item_ids": sorted(item_ids), "sentences": sorted(sentences)}
    hold = Hold(Held.SETTLING, {"removal": details})
    settle_undo_in_parts(write, item_ids, hold)
    resettle_in_parts(write, sentences, hold)
    project = load_project(write.connection, write.project_id)
    if project.labels_from == LabelsFrom.FILES:
        _remove_names(write, project, import_id, hold)
    choose_curve_rounds(write.connection, project)
    request_round(write.connection, project.id)


def _remove_names(write: LongWrite, project: Project, removed: int, hold: Hold) -> None:
    """From a learned label set, those that only this import brought and that no item uses."""
    connection = write.connection
    learned = select(*imports.c["id", "names", "names_version"]).where(
        imports.c.project_id == project.id,
        or_(imports.c.status == ImportStatus.DONE, imports.c.id == removed),
    )
    brought = {}
    for import_id, names, version in connection.execute(learned):
        renamed = project.label_history.translation(version)
        brought[import_id] = (
            set(project.labels) if names is None else {renamed.get(name, name) for name in names}
        )
    spare = brought.pop(removed).difference(*brought.values())
    scheme = set(project.task.scheme_labels)
    spare = spare - scheme if any(brought.values()) else spare | scheme
    for part in write.parts(annotated_since(connection, project) if spare else (), hold):
        spare -= first_uses(connection, project, spare, part).keys()
    labels = [name for name in project.labels if name not in spare]
    update_project(
        connection,
        project,
        labels=labels,
        labels_from=LabelsFrom.FILES if any(brought.values()) else LabelsFrom.ANNOTATORS,
    )
    if spare:
        drop_suggestions_with(connection, project, spare)
