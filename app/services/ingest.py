"""Turning a file's records into a project's items."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, func, insert, literal, select, update

from skimcoat.app.services import labelling, projects, reserve
from skimcoat.app.services.finding.old_names import up_to_date
from skimcoat.app.services.finding.words import index_words
from skimcoat.app.services.items import CHANGE_ITEM, ChosenBy, Side, Status
from skimcoat.app.services.label_sets import LabelsFrom, check_names, extended
from skimcoat.app.services.leases import UNQUEUE, State
from skimcoat.app.services.matching import Matcher, find_copies, fingerprint
from skimcoat.app.services.projects import Project
from skimcoat.app.services.resolution import Kind, Opinion, resolve
from skimcoat.app.store.database import AnyRow
from skimcoat.app.store.tables import annotations, items, leases
from skimcoat.models.errors import InputError
from skimcoat.models.structures import Json, Record

_INSERT_SIZE = 5000
# Keys of our exports that describe one project's history, not the item.
_NOT_KEPT = ("chosen_by", "reasons", "suggestion")


class Mode(StrEnum):
    """What a file is imported as."""

    POOL = "pool"
    LABELLED = "labelled"
    TEST = "test"


@dataclass(slots=True)
class Arrival:
    """A record, in the form in which it is stored."""

    fingerprint: int
    tokens: Sequence[str]
    label: Json
    source_id: str | int | None
    item_id: str | int | None
    """For a record of one of our exports, the id that it had there."""
    role: str | None
    document: str | None
    tags: Sequence[str] | None
    extra: dict[str, Json]


class Delivery(NamedTuple):
    arrivals: list[Arrival]
    label_names: set[str]
    test: bool


class Outcome(NamedTuple):
    """See `imports.Import`."""

    added: int = 0
    labelled: int = 0
    attached: int = 0
    outranked: int = 0
    duplicates: int = 0
    held_out: int = 0


def prepare(project: Project, filename: str, records: Iterable[Record], mode: Mode | None) -> Delivery:
    """Read and check a whole file. This is the slow part, and it needs no transaction."""
    delivery = Delivery([], set(), mode is Mode.TEST)
    for record in records:
        try:
            label = _label_of(project, record, mode, delivery.label_names)
        except InputError as error:
            raise InputError(f"{filename}, line {record.line}: {error}") from None
        extra = {key: value for key, value in record.extra.items() if key not in _NOT_KEPT}
        item_id = record.id if "source_id" in extra else None
        source_id, role = extra.pop("source_id", record.id), extra.pop("role", None)
        document, tags = extra.pop("document", None), extra.pop("tags", None)
        role = Side.EVALUATION if delivery.test else role
        delivery.arrivals.append(
            Arrival(
                fingerprint(record.tokens),
                record.tokens,
                label,
                source_id,
                item_id,
                role,
                document,
                tags,
                extra,
            )
        )
    return delivery


def _label_of(project: Project, record: Record, mode: Mode | None, seen: set[str]) -> Json:
    if "annotator" in record.extra and mode is not Mode.POOL:
        raise InputError(
            "this file has each annotator's own labels, which may conflict. Import the resolved export."
        )
    if record.label is None:
        if mode in (Mode.LABELLED, Mode.TEST):
            raise InputError(
                f"this item has no label, but the file is imported as {mode}. "
                "Label it, or let the file itself say which items are labelled."
            )
        return None
    label = up_to_date(project, record.label)
    if names := set(project.task.names(label)) - seen:
        if project.labels_from == LabelsFrom.LEAD and mode is not Mode.POOL:
            check_names(sorted(names), project.labels)
        seen |= names
    return None if mode is Mode.POOL else project.task.write_label(label)


def store(connection: Connection, project: Project, import_id: int, delivery: Delivery) -> Outcome:
    _learn_labels(connection, project, delivery.label_names)
    if delivery.test and not project.test_items:
        reserve.redraw(connection, project.id, share=0)
    copies = find_copies(connection, project, (arrival.fingerprint for arrival in delivery.arrivals))
    sides = _choose_sides(project, copies, delivery.arrivals)
    moved = [copy for copy in copies if copy.role != sides[copy.fingerprint]]
    _hold_out(connection, project, moved)
    matcher = Matcher(copies, test=delivery.test)
    chosen_by = ChosenBy.TEST if delivery.test else ChosenBy.IMPORT
    new, counts = [], Counter[str]()
    for arrival in delivery.arrivals:
        copy = matcher.match(arrival.fingerprint, arrival.item_id, arrival.source_id, arrival.label)
        if copy is None:
            new.append(arrival)
        elif arrival.label in (None, copy.label):
            counts["duplicates"] += 1
        else:
            counts[
                "attached" if _attach(connection, project.id, copy, arrival, chosen_by) else "outranked"
            ] += 1
    labelled = _add(connection, projects.reload(connection, project.id), import_id, new, sides, chosen_by)
    if new or moved or counts["attached"]:
        projects.request_round(connection, project.id)
    held_out = sum(copy.status != Status.UNLABELLED for copy in moved)
    return Outcome(added=len(new), labelled=labelled, held_out=held_out, **counts)


def _learn_labels(connection: Connection, project: Project, names: set[str]) -> None:
    if names and project.labels_from != LabelsFrom.LEAD:
        labels = extended(project.labels, names)
        projects.change(connection, project, labels=labels, labels_from=LabelsFrom.FILES)


def _choose_sides(project: Project, copies: Iterable[AnyRow], arrivals: Sequence[Arrival]) -> dict[int, str]:
    """Training or evaluation, for each fingerprint: all copies of a sentence fall on one side."""
    sides = {copy.fingerprint: copy.role for copy in copies}
    for arrival in arrivals:
        if arrival.role == Side.EVALUATION:
            sides[arrival.fingerprint] = Side.EVALUATION
        elif arrival.role or arrival.label is not None:
            sides.setdefault(arrival.fingerprint, Side.TRAINING)
    threshold = reserve.threshold(project.reserved_share)
    for arrival in arrivals:
        sides.setdefault(
            arrival.fingerprint, Side.EVALUATION if arrival.fingerprint < threshold else Side.TRAINING
        )
    return sides


def _hold_out(connection: Connection, project: Project, copies: Sequence[AnyRow]) -> None:
    for copy in copies:
        connection.execute(CHANGE_ITEM, {"item": copy.id, "role": Side.EVALUATION})
        connection.execute(UNQUEUE, {"item": copy.id})
    if any(copy.status != Status.UNLABELLED for copy in copies):
        # Earlier models have seen these, so their scores would flatter them.
        projects.change(
            connection, project, revision=project.revision + 1, curve_revision=project.revision + 1
        )


def _attach(
    connection: Connection, project_id: int, item: AnyRow, arrival: Arrival, chosen_by: ChosenBy
) -> bool:
    """Give an item a file's label, and say whether that is now its label.

    People's labels outrank a file's. But a new label in one of our own exports is a lead's correction,
    where a label that the item had before only shows that the export is old.
    """
    history = connection.execute(labelling.HISTORY, {"item": item.id}).all()
    opinions = [Opinion(row.user_id, row.kind, row.label) for row in history]
    corrects = arrival.item_id == item.id and all(row.label != arrival.label for row in history)
    opinion = Opinion(None, Kind.RULING if corrects and history else Kind.IMPORT, arrival.label)
    if resolve([*opinions, opinion])[1] != arrival.label:
        return False
    project = projects.reload(connection, project_id)
    if item.status == Status.UNLABELLED:
        connection.execute(CHANGE_ITEM, {"item": item.id, "chosen_by": chosen_by, "vacancies": 0})
        connection.execute(UNQUEUE, {"item": item.id})
        live = (leases.c.item_id == item.id, leases.c.state == State.LIVE)
        connection.execute(update(leases).where(*live).values(state=State.EXPIRED))
        if chosen_by is ChosenBy.TEST:
            projects.change(connection, project, test_items=project.test_items + 1)
    connection.execute(
        insert(annotations),
        {
            "project_id": project.id,
            "item_id": item.id,
            "item_version": item.version,
            "revision": sum(row.user_id is None for row in history) + 1,
            "kind": opinion.kind,
            "label": opinion.label,
            "chosen_by": chosen_by,
            "created_at": time.time(),
        },
    )
    labelling.settle(connection, project, item, [*opinions, opinion])
    return True


def _add(
    connection: Connection,
    project: Project,
    import_id: int,
    arrivals: Sequence[Arrival],
    sides: dict[int, str],
    chosen_by: ChosenBy,
) -> int:
    """Returns how many are labelled."""
    last = connection.scalar(select(func.max(items.c.position)).filter_by(project_id=project.id))
    first = 0 if last is None else last + 1
    lottery = np.random.default_rng([project.id, first]).random(len(arrivals)).tolist()
    for start in range(0, len(arrivals), _INSERT_SIZE):
        rows = [
            {
                "project_id": project.id,
                "import_id": import_id,
                "position": first + index,
                "fingerprint": arrival.fingerprint,
                "lottery": lottery[index],
                "role": sides[arrival.fingerprint],
                "chosen_by": None if arrival.label is None else chosen_by,
                "status": Status.UNLABELLED if arrival.label is None else Status.LABELLED,
                "label": arrival.label,
                "source_id": arrival.source_id,
                "document": arrival.document,
                "tokens": arrival.tokens,
                "tags": arrival.tags,
                "extra": arrival.extra,
            }
            for index, arrival in enumerate(arrivals[start : start + _INSERT_SIZE], start)
        ]
        connection.execute(insert(items), rows)
    index_words(connection, project.id, import_id, [arrival.tokens for arrival in arrivals])
    labelled = _record_labels(connection, import_id)
    projects.change(
        connection,
        project,
        items=project.items + len(arrivals),
        labelled=project.labelled + labelled,
        revision=project.revision + labelled,
        test_items=project.test_items + (labelled if chosen_by is ChosenBy.TEST else 0),
    )
    return labelled


def _record_labels(connection: Connection, import_id: int) -> int:
    """A file's label is the first annotation of its item."""
    columns = {
        "project_id": items.c.project_id,
        "item_id": items.c.id,
        "item_version": items.c.version,
        "revision": literal(1),
        "kind": literal(Kind.IMPORT.value),
        "label": items.c.label,
        "chosen_by": items.c.chosen_by,
        "created_at": literal(time.time()),
    }
    labelled = select(*columns.values()).where(items.c.import_id == import_id, items.c.label.is_not(None))
    statement = insert(annotations).from_select(list(columns), labelled)
    return connection.execute(statement.execution_options(preserve_rowcount=True)).rowcount
