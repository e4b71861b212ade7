"""The only writer of items' labels, of the comparisons between answers, and of a project's totals."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, delete, func, insert, select, update

from skimcoat.app.services.corpus.export_log import log_items, log_matching
from skimcoat.app.services.corpus.facets import forget_items, note_stale
from skimcoat.app.services.corpus.items import UPDATE_ITEM, ChosenBy, Item, Status
from skimcoat.app.services.corpus.split import update_sides
from skimcoat.app.services.corpus.word_index import reindex_words
from skimcoat.app.services.ledger.comparisons import compare_answers
from skimcoat.app.services.ledger.entries import Entry, Kind, histories
from skimcoat.app.services.ledger.resolution import Outcome, Standing, replay
from skimcoat.app.services.projects.announcements import Event, announce
from skimcoat.app.services.projects.project import Project, load_project, request_round, update_project
from skimcoat.app.store import prepared
from skimcoat.app.store.database import in_parts, insert_columns
from skimcoat.app.store.tables import comparisons, items
from skimcoat.models.structures import Json

_BATCH_SIZE = 2000
_DISPUTES_NAMED = 100
_FROM_FILES = (ChosenBy.IMPORT, ChosenBy.TEST)
_FORGET_COMPARISONS = delete(comparisons).where(comparisons.c.item_id == bindparam("item"))
_ADD_COMPARISONS = insert(comparisons)

History = tuple[Item, Sequence[Entry]]


def settle(
    connection: Connection, project: Project, histories: Iterable[History], *, appended: bool = False
) -> None:
    """Brings items up to date with their live entries. `project` must be as it is now, and locked.

    `appended` says that entries were only added, so that no comparison can have lost its answers.
    """
    totals, revision, remaining = Counter[str](), project.revision, iter(histories)
    disputes = []
    while batch := list(islice(remaining, _BATCH_SIZE)):
        updates, compared, outdated = [], [], []
        for item, entries in batch:
            standing = replay(project.task, project.label_history, item, entries)
            outcome = standing.outcome()
            rows = compare_answers(project, item, standing, outcome.label)
            compared += rows
            outdated += [{"item": item.id}] if rows or not appended else []
            state = _state(item, standing, outcome)
            if state != tuple(getattr(item, name) for name in _State._fields):
                relabelled = (state.status, state.label) != (item.status, item.label)
                revision += relabelled
                stamp = revision if relabelled else item.label_revision
                updates.append({"item": item.id, "label_revision": stamp, **state._asdict()})
                if state.status == Status.DISPUTED and item.status != Status.DISPUTED:
                    disputes.append(item.id)
                totals.update(_counted(state.status, state.chosen_by))
                totals.subtract(_counted(item.status, item.chosen_by))
        for statement, values in (
            (UPDATE_ITEM, updates),
            (_FORGET_COMPARISONS, outdated),
            (_ADD_COMPARISONS, compared),
        ):
            prepared.run_each(connection, statement, values)
        note_stale(connection, project.id, (item.id for item, _ in batch))
        # Unless entries were only appended, the caller may have changed tokens, fields or sides too.
        log_items(
            connection, (row["item"] for row in updates) if appended else (item.id for item, _ in batch)
        )
    _add_to_totals(connection, project, totals, revision)
    if disputes:
        facts = {"count": len(disputes), "items": disputes[:_DISPUTES_NAMED]}
        announce(connection, project, Event.DISPUTE_OPENED, facts)


def settle_items(connection: Connection, project_id: int, item_ids: Iterable[int]) -> None:
    settle(connection, load_project(connection, project_id), histories(connection, item_ids))


def resettle(connection: Connection, project_id: int, sentences: Collection[int]) -> list[int]:
    """Moves the sentences with these fingerprints to their sides, on which a model's label counts or not.

    Returns the items that moved.
    """
    moved = update_sides(connection, load_project(connection, project_id), sentences)
    settle_items(connection, project_id, moved)
    return moved


def set_aside(connection: Connection, project_id: int, item_ids: Collection[int], aside: bool) -> None:
    """An item that is aside has no label. Its entries stay, and give it one again when it returns."""
    project, totals = load_project(connection, project_id), Counter[str]()
    status = Status.ASIDE if aside else Status.UNLABELLED
    emptied = {"status": status, "label": None, "prediction": None, "label_revision": project.revision + 1}
    kinds = items.c.status, items.c.chosen_by
    for part in in_parts(item_ids):
        counts = select(*kinds, func.count()).where(items.c.id.in_(part)).group_by(*kinds)
        for before, chosen_by, number in connection.execute(counts).all():
            totals.update(_counted(status, chosen_by, number))
            totals.subtract(_counted(before, chosen_by, number))
        connection.execute(update(items).where(items.c.id.in_(part)).values(emptied))
    _add_to_totals(connection, project, totals, project.revision + abs(totals["labelled"]))
    settle_items(connection, project_id, item_ids)


def add_items(
    connection: Connection, project: Project, new: Sequence[History], **further_columns: Iterable[Json]
) -> list[int]:
    """Inserts items with the labels that their entries give. They are in the totals after `count_items`."""
    added = []
    for item, entries in new:
        if entries:
            standing = replay(project.task, project.label_history, item, entries)
            item = item._replace(**_state(item, standing, standing.outcome())._asdict())
        added.append(item)
    columns: dict[str, Iterable[Any]] = dict(zip(Item._fields, zip(*added, strict=True), strict=True))
    del columns["id"]
    insert_columns(connection, items, columns | further_columns)
    positions = items.c.position.between(added[0].position, added[-1].position)
    return list(
        connection.scalars(
            select(items.c.id).filter_by(project_id=project.id).where(positions).order_by(items.c.id)
        )
    )


def count_items(connection: Connection, project_id: int, which: ColumnElement[bool], sign: int = 1) -> None:
    """Takes items into the project's totals, exports and lists or, with a `sign` of -1, out of them."""
    project, totals = load_project(connection, project_id), Counter[str]()
    kinds = items.c.status, items.c.chosen_by
    for status, chosen_by, number in connection.execute(
        select(*kinds, func.count()).where(which).group_by(*kinds)
    ):
        totals.update(_counted(status, chosen_by, sign * number))
    _add_to_totals(connection, project, totals, project.revision + abs(totals["labelled"]))
    log_matching(connection, which, deleted=sign < 0)
    relist = note_stale if sign > 0 else forget_items
    relist(connection, project_id, connection.scalars(select(items.c.id).where(which)).all())


def delete_items(connection: Connection, project_id: int, item_ids: Collection[int]) -> None:
    reindex_words(connection, project_id, dict.fromkeys(item_ids))
    for part in in_parts(item_ids):
        count_items(connection, project_id, items.c.id.in_(part), -1)
        connection.execute(delete(items).where(items.c.id.in_(part)))


class _State(NamedTuple):
    status: str
    label: Json
    prediction: dict[str, Json] | None
    chosen_by: str | None


def _state(item: Item, standing: Standing, outcome: Outcome) -> _State:
    chosen_by = item.chosen_by
    if chosen_by in (None, *_FROM_FILES) or outcome.parties:
        chosen_by = _chosen_by(item, list(standing.labels.values()) if outcome.parties else [])
    if item.status == Status.ASIDE:
        return _State(Status.ASIDE, None, None, chosen_by or ChosenBy.DIRECT)
    return _State(outcome.status, outcome.label, outcome.prediction, chosen_by)


def _chosen_by(item: Item, labels: Sequence[Entry]) -> str | None:
    """An item counts as imported for as long as it has a file's label."""
    files = [each.chosen_by for each in labels if each.kind == Kind.IMPORT]
    if ChosenBy.TEST in files:
        return ChosenBy.TEST
    if item.chosen_by not in (None, *_FROM_FILES):
        return item.chosen_by
    # A test set may have come and gone since the item was served.
    if served := next((each.chosen_by for each in labels if each.chosen_by not in _FROM_FILES), None):
        return served
    if files:
        return ChosenBy.IMPORT
    return ChosenBy.DIRECT if labels or item.overlap else None


def _counted(status: str, chosen_by: str | None, number: int = 1) -> Counter[str]:
    labelled = status in (Status.LABELLED, Status.DISPUTED)
    return Counter(
        items=number * (status != Status.ASIDE),
        aside=number * (status == Status.ASIDE),
        labelled=number * labelled,
        disputed=number * (status == Status.DISPUTED),
        test_items=number * (labelled and chosen_by == ChosenBy.TEST),
    )


def _add_to_totals(connection: Connection, project: Project, added: Mapping[str, int], revision: int) -> None:
    totals = {name: getattr(project, name) + number for name, number in added.items()}
    if revision != project.revision or any(added.values()):
        update_project(connection, project, revision=revision, **totals)
        if totals["labelled"] == totals["items"]:
            # The batch will never fill.
            request_round(connection, project.id)
