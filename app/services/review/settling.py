"""Bringing items up to date after a change to many of them, or after an undo."""

from collections.abc import Collection, Set

from sqlalchemy import Connection, exists, select, update

from skimcoat.app.services.corpus.copies import refresh_content
from skimcoat.app.services.corpus.items import visible
from skimcoat.app.services.corpus.versions import Repaired, Spellings
from skimcoat.app.services.ledger.entries import CARRIED
from skimcoat.app.services.ledger.rematching import join_matching_items
from skimcoat.app.services.ledger.retraction import delete_abandoned
from skimcoat.app.services.ledger.writer import resettle, settle_items
from skimcoat.app.services.projects.holds import Hold, LongWrite
from skimcoat.app.services.projects.project import Held, Project, load_project, request_round
from skimcoat.app.services.queue.remarks import RemarkKind
from skimcoat.app.services.queue.vacancies import recount_vacancies
from skimcoat.app.store.database import in_parts, rows_among
from skimcoat.app.store.tables import annotations, items, remarks
from skimcoat.models.formats.kept import arcs_to_check
from skimcoat.models.structures import Record


def settle_in_parts(write: LongWrite, item_ids: Collection[int], *, after_undo: bool = False) -> None:
    """The last step of a change. It does no harm to items that are settled, so it can be begun again."""
    hold = Hold(Held.SETTLING, {"item_ids": sorted(item_ids), "after_undo": after_undo})
    if after_undo:
        settle_undo_in_parts(write, item_ids, hold)
    else:
        for part in write.parts(item_ids, hold):
            settle_items(write.connection, write.project_id, part)
    request_round(write.connection, write.project_id)


def settle_undo_in_parts(write: LongWrite, item_ids: Collection[int], hold: Hold) -> None:
    waiting = set(item_ids)
    for part in write.parts(item_ids, hold):
        project = load_project(write.connection, write.project_id)
        waiting -= settle_after_undo(write.connection, project, waiting.intersection(part), waiting)


def resettle_in_parts(write: LongWrite, sentences: Collection[int], hold: Hold) -> None:
    """Moves the sentences with these fingerprints to their sides."""
    connection = write.connection
    for part in write.parts(sentences, hold):
        if moved := resettle(connection, write.project_id, part):
            project = load_project(connection, write.project_id)
            recount_vacancies(connection, project, moved)
            request_round(connection, project.id)


def settle_after_undo(
    connection: Connection, project: Project, item_ids: Collection[int], waiting: Set[int] = frozenset()
) -> set[int]:
    """All that follows from a retraction, for these items. Returns those that it has settled.

    Items that are `waiting` for the same go with the other copies of their sentence.
    """
    affected, more = set[int](), set(item_ids)
    repaired, known_as = Repaired(connection, project), set[int]()
    while more:
        affected |= (more := {member for item in more for member in repaired.family(item)})
        own = [each for (each,) in rows_among(connection, select(items.c.fingerprint), items.c.id, more)]
        known_as.update(*map(Spellings(connection, project, own).same_sentence, own))
        alike = rows_among(
            connection, select(items.c.id).where(visible(project)), items.c.fingerprint, known_as
        )
        more = {item for (item,) in alike if item in waiting} - affected
    delete_abandoned(connection, project, affected)
    refresh_content(connection, project, affected)
    # An item that has lost its last label is fresh again, which bears on its side.
    settle_items(connection, project.id, affected)
    joined = join_matching_items(connection, project, known_as)
    settle_items(connection, project.id, joined)
    recount_vacancies(connection, project, affected | joined)
    recount_vacancies(connection, project, resettle(connection, project.id, known_as))
    _close_needless_checks(connection, project)
    return affected


def _close_needless_checks(connection: Connection, project: Project) -> None:
    """A repair waits for a reviewer only while it has carried a label over, or guessed a treebank's arcs."""
    carried = exists().where(annotations.c.item_id == remarks.c.item_id, CARRIED)
    waiting = (
        select(remarks.c.id, items.c.tokens, items.c.extra)
        .join_from(remarks, items)
        .where(
            remarks.c.project_id == project.id,
            remarks.c.kind == RemarkKind.REPAIR,
            remarks.c.open,
            ~carried,
        )
    )
    needless = [
        remark
        for remark, tokens, extra in connection.execute(waiting)
        if project.task.transfer.carries_arcs or not arcs_to_check(Record(tuple(tokens), extra=extra))
    ]
    for part in in_parts(needless):
        connection.execute(update(remarks).where(remarks.c.id.in_(part)).values(open=False))
