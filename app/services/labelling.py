"""Taking people's labels."""

import time
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import Connection, bindparam, func, insert, select

from skimcoat.app.services import comparisons, leases, projects, remarks
from skimcoat.app.services.errors import Conflict, Forbidden, NotFound
from skimcoat.app.services.finding.old_names import up_to_date
from skimcoat.app.services.hours import Seconds
from skimcoat.app.services.items import CHANGE_ITEM, ChosenBy, Status, get_item
from skimcoat.app.services.label_sets import LabelsFrom, check_names, extended
from skimcoat.app.services.members import Member, Role
from skimcoat.app.services.pairing import check_accepted
from skimcoat.app.services.projects import Project
from skimcoat.app.services.repair import versions
from skimcoat.app.services.resolution import Kind, Opinion, opinions_of, resolve
from skimcoat.app.store.database import AnyRow, Database
from skimcoat.app.store.tables import annotations
from skimcoat.models.errors import InputError, quoted
from skimcoat.models.structures import Json, Label


class Answer(BaseModel):
    label: Json
    version: int | None = Field(None, ge=1, description="Of the tokens that the label was made for.")
    base_revision: int | None = Field(
        None, ge=0, description="The caller's last revision that they know of, 0 at first."
    )
    seconds: Seconds = Field(None, description="Time spent on the item.")
    ruling: bool = Field(
        False, description="Settle the item, whatever others answered. For reviewers and leads."
    )
    seen: int | None = Field(
        None, ge=0, description="With a ruling, the item's `seen`. It is refused if more has happened since."
    )
    predicted_by: Json = Field(None, description="A label that still has this mark of a model's is refused.")


class Saved(BaseModel):
    id: int
    revision: int
    changed: bool


class OwnAnnotation(BaseModel):
    label: Json
    revision: int
    version: int


HISTORY = select(annotations).where(annotations.c.item_id == bindparam("item")).order_by(annotations.c.id)
_INSERT = insert(annotations)
_COUNT = select(func.count()).where(
    annotations.c.project_id == bindparam("project"),
    annotations.c.user_id == bindparam("user"),
    annotations.c.revision == 1,
)


def annotate(database: Database, member: Member, item_id: int, answer: Answer) -> Saved:
    with database.write(project=member.project.id) as connection:
        return _annotate(connection, member, item_id, answer)


def annotate_many(
    database: Database, member: Member, answers: Sequence[tuple[int, Answer]]
) -> list[Saved | InputError]:
    """Each answer is taken or refused by itself."""
    results: list[Saved | InputError] = []
    with database.write(project=member.project.id) as connection:
        for item_id, answer in answers:
            try:
                with connection.begin_nested():
                    results.append(_annotate(connection, member, item_id, answer))
            except InputError as refusal:
                results.append(refusal)
    return results


def own_annotation(database: Database, member: Member, item_id: int) -> OwnAnnotation:
    with database.read() as connection:
        item = get_item(connection, member.project, item_id)
        mine = _latest_by(member, connection.execute(HISTORY, {"item": item.id}).all())
    if mine is None:
        raise NotFound(f"You have not labelled item {item_id}.")
    return OwnAnnotation(label=mine.label, revision=mine.revision, version=item.version)


def count_labelled(connection: Connection, member: Member) -> int:
    return int(connection.scalar(_COUNT, {"project": member.project.id, "user": member.user.id}) or 0)


def _annotate(connection: Connection, member: Member, item_id: int, answer: Answer) -> Saved:
    if answer.predicted_by:
        raise InputError(
            f"This label is a prediction, by {quoted(answer.predicted_by)}, and would be saved as yours. "
            "Once you have checked it, send it without predicted_by."
        )
    project = projects.reload(connection, member.project.id)
    item = get_item(connection, project, item_id)
    history = connection.execute(HISTORY, {"item": item.id}).all()
    mine = _latest_by(member, history)
    revision = mine.revision if mine else 0
    if _came_before_repair(connection, member, item, history, answer):
        return Saved(id=item.id, revision=revision, changed=False)
    read = _accept_label(connection, project, item, answer.label)
    label = project.task.codec.write(read)
    if answer.ruling and not member.role.covers(Role.REVIEWER):
        raise Forbidden("Only a reviewer or a lead can rule on an item.")
    same = mine and mine.label == label and not mine.guessed
    if mine and same and (not answer.ruling or _stands(connection, item, mine)):
        return Saved(id=item.id, revision=revision, changed=False)
    if (
        answer.base_revision is not None
        and not _last_given(member, history) <= answer.base_revision <= revision
    ):
        raise Conflict(
            f"Your label for item {item.id} is at revision {revision}, not {answer.base_revision}, "
            "so this one was not saved.",
            revision=revision,
            label=mine.label if mine else None,
        )
    if mine:
        origin = {"kind": mine.kind, "chosen_by": mine.chosen_by, "round": mine.round, "suggestion": None}
    else:
        origin = _take_place(connection, member, project, item)
    if answer.ruling:
        origin["kind"] = Kind.RULING
    if origin["kind"] == Kind.RULING:
        _close_for_ruling(connection, item, answer.seen)
    connection.execute(
        _INSERT,
        {
            "project_id": project.id,
            "item_id": item.id,
            "item_version": item.version,
            "user_id": member.user.id,
            "revision": revision + 1,
            "label": label,
            "seconds": answer.seconds,
            "created_at": time.time(),
            **origin,
            **_effort(project, item, read, origin["suggestion"]),
        },
    )
    settle(connection, project, item, [*opinions_of(history), Opinion(member.user.id, origin["kind"], label)])
    return Saved(id=item.id, revision=revision + 1, changed=True)


def _came_before_repair(
    connection: Connection, member: Member, item: AnyRow, history: Sequence[AnyRow], answer: Answer
) -> bool:
    """A label for other tokens than the item has now is refused, unless it is stored already."""
    if item.version == 1 and answer.version in (None, 1):
        return False
    if answer.ruling and answer.seen is not None and member.role.covers(Role.REVIEWER):
        remarks.check_seen(connection, item.id, answer.seen)
        version = answer.version or item.version
    else:
        version = answer.version or versions.presumed(connection, member, item, history)
    if versions.is_current(connection, item, version):
        return False
    if not answer.ruling and versions.is_retry(connection, member, item, history, version, answer.label):
        return True
    raise versions.outdated(connection, member, item, version)


def _last_given(member: Member, history: Sequence[AnyRow]) -> int:
    """The person's last revision that no repair wrote."""
    given = _latest_by(member, [row for row in history if row.repair_id is None])
    return int(given.revision) if given else 0


def _stands(connection: Connection, item: AnyRow, mine: AnyRow) -> bool:
    """Whether a ruling is in force, and no flag or skip has come since."""
    return (mine.kind, mine.label) == (Kind.RULING, item.label) and not remarks.any_open(connection, item.id)


def _close_for_ruling(connection: Connection, item: AnyRow, seen: int | None) -> None:
    remarks.check_seen(connection, item.id, seen)
    if item.status == Status.ASIDE:
        raise Conflict(f"Item {item.id} is set aside. Return it to the project, then rule on it.")
    leases.close_places(connection, item.id)
    remarks.close(connection, item.id)


def settle(connection: Connection, project: Project, item: AnyRow, history: Sequence[Opinion]) -> None:
    """Bring an item's label, and the project's totals, up to date with the item's annotations."""
    status, label = resolve(history)
    comparisons.compare(connection, project, item.id, history)
    if item.status == Status.ASIDE or (status, label) == (item.status, item.label):
        return
    revision = project.revision + 1
    connection.execute(
        CHANGE_ITEM, {"item": item.id, "status": status, "label": label, "label_revision": revision}
    )
    projects.change(
        connection,
        project,
        revision=revision,
        labelled=project.labelled + (item.status == Status.UNLABELLED),
        disputed=project.disputed + (status == Status.DISPUTED) - (item.status == Status.DISPUTED),
    )
    if project.labelled + (item.status == Status.UNLABELLED) == project.items:
        # The batch will never fill.
        projects.request_round(connection, project.id)


def _latest_by(member: Member, history: Sequence[AnyRow]) -> AnyRow | None:
    return next((row for row in reversed(history) if row.user_id == member.user.id), None)


def _accept_label(connection: Connection, project: Project, item: AnyRow, value: Json) -> Label:
    task = project.task
    label = up_to_date(project, task.codec.read(value, item.tokens))
    check_accepted(task, label)
    if project.labels_from != LabelsFrom.ANNOTATORS:
        check_names(task.codec.names(label), project.labels)
    elif (known := extended(project.labels, task.codec.names(label))) != project.labels:
        projects.change(connection, project, labels=known)
    return label


def _effort(project: Project, item: AnyRow, label: Label, suggestion: Json) -> dict[str, Any]:
    """What the figures for each annotator are summed from."""
    task = project.task
    effort = {"cost": task.scorer.cost(label, item.tokens), "accepted": None, "kept": None, "kept_of": None}
    if suggestion is None:
        return effort
    suggested = task.codec.read(suggestion, item.tokens)
    kept, kept_of, *_ = task.scorer.tally(label, suggested)
    return effort | {"accepted": suggested == label, "kept": kept, "kept_of": kept_of}


def _take_place(connection: Connection, member: Member, project: Project, item: AnyRow) -> dict[str, Any]:
    """Use up one of the item's places for a person's first annotation, and say how that came about."""
    lease = leases.find_lease(connection, item.id, member.user)
    leases.remove_lease(connection, item.id, member.user)
    if (lease and lease.state == leases.State.LIVE) or _take_vacancy(connection, project, item.id):
        kind = Kind.ANSWER
    elif lease:
        kind = Kind.EXTRA
    elif member.role.covers(Role.REVIEWER):
        kind = Kind.EXTRA if item.status == Status.UNLABELLED else Kind.RULING
    elif item.status == Status.ASIDE:
        raise Conflict(f"Item {item.id} is set aside, and takes no label.")
    else:
        raise Conflict(f"Item {item.id} is held or already labelled by others. Lease an item, then label it.")
    return {
        "kind": kind,
        "chosen_by": item.chosen_by or ChosenBy.DIRECT,
        "round": lease.round if lease else project.round,
        "suggestion": lease.suggestion if lease else None,
    }


def _take_vacancy(connection: Connection, project: Project, item_id: int) -> bool:
    leases.expire_leases(connection, project)
    item = get_item(connection, project, item_id)
    if item.chosen_by is None:
        overlap = project.overlap_of(item.fingerprint)
        chosen = {"chosen_by": ChosenBy.DIRECT, "overlap": overlap, "vacancies": overlap - 1}
        connection.execute(CHANGE_ITEM, {"item": item.id, **chosen})
        connection.execute(leases.UNQUEUE, {"item": item.id})
    elif item.vacancies > 0:
        connection.execute(CHANGE_ITEM, {"item": item.id, "vacancies": item.vacancies - 1})
    else:
        return False
    return True
