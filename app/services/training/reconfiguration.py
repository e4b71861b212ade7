"""Changing a running project's settings, with all that follows for its labels, sides, queue and curve."""

from collections.abc import Callable
from typing import Any

from sqlalchemy import Connection, select

from skimcoat.app.services.corpus.items import Status
from skimcoat.app.services.corpus.split import apply_share, reserved_sentences
from skimcoat.app.services.errors import Conflict
from skimcoat.app.services.ledger.entries import annotated_since, histories
from skimcoat.app.services.ledger.resolution import resolve
from skimcoat.app.services.ledger.retraction import first_uses
from skimcoat.app.services.ledger.writer import resettle
from skimcoat.app.services.projects.encoders import check_encoder_allowed
from skimcoat.app.services.projects.label_details import for_label_set
from skimcoat.app.services.projects.methods import changed_method_settings
from skimcoat.app.services.projects.project import (
    Project,
    labels_to_next_round,
    load_project,
    request_round,
    update_project,
)
from skimcoat.app.services.projects.settings import Configuration, check_resource, label_settings
from skimcoat.app.services.projects.texts import check_guidelines
from skimcoat.app.services.queue.suggestions import drop_suggestions, trim_suggestions
from skimcoat.app.services.queue.vacancies import close_spare_vacancies
from skimcoat.app.services.training.published import choose_curve_rounds
from skimcoat.app.store.database import Database
from skimcoat.app.store.tables import annotations, outside_suggestions, rounds
from skimcoat.models.encoders import encoder_of
from skimcoat.models.errors import InputError, Option, quoted


def configure_project(database: Database, project: Project, wanted: Configuration) -> Project:
    """Changes the settings that `wanted` was given, and leaves the rest."""
    return edit_project(database, project, lambda _: wanted)


def edit_project(database: Database, project: Project, edit: Callable[[Project], Configuration]) -> Project:
    """`edit` is given the project as it is once it is locked, and says what to change."""
    with database.write() as connection:
        project = load_project(connection, project.id)
        wanted = edit(project)
        values = wanted.model_dump(exclude_unset=True)
        if wanted.guidelines != project.guidelines:
            check_guidelines(wanted.guidelines)
        values |= changed_method_settings(project.task.public_name, vars(project), values)
        values |= _changed_label_set(connection, project, wanted)
        if "batch_size" in values:
            values["due_revision"] = _due_revision(project, wanted.batch_size)
        update_project(connection, project, **values)
        changed = load_project(connection, project.id)
        check_resource(changed)
        if encoder_of(changed.method.learner) != encoder_of(project.method.learner):
            check_encoder_allowed(connection, changed.method.learner)
        if project.partial and not changed.partial:
            _check_all_accepted(connection, changed)
        if changed.multiple != project.multiple:
            _check_never_labelled(connection, project)
        if changed.task.name != project.task.name:
            drop_suggestions(connection, changed)
        elif changed.task.left_out - project.task.left_out:
            trim_suggestions(connection, changed)
        moved: list[int] = []
        if changed.evaluation_share != project.evaluation_share:
            apply_share(connection, changed)
            moved = resettle(connection, project.id, reserved_sentences(connection, changed))
        if changed.overlap < project.overlap or changed.overlap_share < project.overlap_share:
            close_spare_vacancies(connection, changed)
        if moved or _ranking_settings(changed) != _ranking_settings(project):
            choose_curve_rounds(connection, changed)
            request_round(connection, project.id)
        return load_project(connection, project.id)


def _due_revision(project: Project, batch_size: int) -> int:
    """The batch in progress gets the new size."""
    labels = project.own_labels
    if labels_to_next_round(labels, project.batch_size) == project.batch_size:
        return project.due_revision - project.batch_size + batch_size
    return project.revision + min(labels_to_next_round(labels, batch_size), batch_size - labels)


def _ranking_settings(project: Project) -> tuple[object, ...]:
    return (
        project.task,
        project.model,
        project.selector,
        project.resource,
        project.random_share,
        project.select_after,
    )


def _check_all_accepted(connection: Connection, project: Project) -> None:
    """Each label that counts, or is in dispute, must be one that an answer could give from now on."""
    task, known = project.task, set(project.labels)
    for item, entries in histories(connection, annotated_since(connection, project)):
        parties = resolve(task, project.label_history, item, entries).parties
        for party in parties if item.status != Status.ASIDE else ():
            label = task.codec.read(party.label, item.tokens)
            try:
                task.codec.check_complete(label)
                if unknown := set(task.codec.names(label)) - known:
                    raise InputError(f"It has {quoted(min(unknown))}, which is not in the label set.")
            except InputError as error:
                raise Conflict(
                    "The setting ",
                    Option("partial"),
                    f" cannot be turned off, because of item {item.id}. {error} "
                    "Complete such labels, or set their items aside.",
                ) from None


def _check_never_labelled(connection: Connection, project: Project) -> None:
    """The ledger keeps even undone labels, each in the shape that it was given in."""
    for table in (annotations, outside_suggestions, rounds):
        if connection.scalar(select(table.c.id).filter_by(project_id=project.id).limit(1)):
            raise Conflict(
                "The setting ",
                Option("multiple"),
                " cannot change once the project has had labels or suggestions. "
                "Create a project with it, and import this one's export there.",
            )


def _changed_label_set(connection: Connection, project: Project, wanted: Configuration) -> dict[str, Any]:
    values: dict[str, Any] = {"labels": project.labels, "labels_from": project.labels_from}
    if "labels" in wanted.model_fields_set:
        given = label_settings(project.task, wanted.labels or (), wanted.labels_from)
        values = values if given["labels"] == project.labels else given
    labels = values["labels"]
    if labels and wanted.labels_from:
        values["labels_from"] = wanted.labels_from
    removed = set(project.labels).difference(labels)
    if removed and (used := first_uses(connection, project, removed, annotated_since(connection, project))):
        raise Conflict(f"The label {quoted(min(used))} cannot be removed: item {used[min(used)]} uses it.")
    details = for_label_set(labels, project.details, project.label_details, wanted.label_details)
    return values | {
        "label_details": {name: each for name, each in details.items() if name not in removed},
        "label_history": project.label_history.for_label_set(project.labels, labels).steps,
    }
