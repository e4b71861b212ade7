"""How many more people an item waits for. Live leases and answers together never exceed its overlap."""

from collections import defaultdict
from collections.abc import Iterable
from enum import StrEnum

from sqlalchemy import (
    ColumnElement,
    Connection,
    and_,
    bindparam,
    case,
    delete,
    exists,
    literal_column,
    or_,
    select,
    update,
)

from skimcoat.app.services.corpus.items import FRESH, UPDATE_ITEM, ChosenBy, Status
from skimcoat.app.services.ledger.entries import Kind, histories
from skimcoat.app.services.ledger.resolution import resolve
from skimcoat.app.services.projects.project import OVERLAP_DRAWS, Project
from skimcoat.app.store import prepared
from skimcoat.app.store.database import in_parts, rows_among
from skimcoat.app.store.tables import LIVE, annotations, items, leases, queue

UNQUEUE = delete(queue).where(queue.c.item_id == bindparam("item"))
AT_FRONT = exists().where(queue.c.item_id == items.c.id, queue.c.priority_id > 0)
"""A condition on `items`."""

# SQLite uses a partial index only when the query spells out the same constant.
HAS_VACANCY = items.c.vacancies > literal_column("0")


class LeaseState(StrEnum):
    LIVE = "live"
    EXPIRED = "expired"
    SKIPPED = "skipped"
    TRIAL = "trial"
    """Of a check or a practice item. It takes no vacancy, and does not expire."""
    TRIED = "tried"
    """A trial that is answered, skipped or withdrawn."""


TRIAL_STATES = (LeaseState.TRIAL, LeaseState.TRIED)
HELD = or_(leases.c.state == LeaseState.LIVE, leases.c.state == LeaseState.TRIAL)
"""Whether a lease is among its person's unfinished ones."""

NEW_TO_USER = and_(
    ~exists().where(
        annotations.c.item_id == items.c.id,
        annotations.c.user_id == bindparam("user"),
        annotations.c.revision > 0,
        LIVE,
    ),
    ~exists().where(
        leases.c.item_id == items.c.id,
        leases.c.user_id == bindparam("user"),
        leases.c.state != LeaseState.EXPIRED,
    ),
)
"""Whether the person can take one of an item's vacancies."""


def begin_item(
    connection: Connection, project: Project, item_id: int, sentence: int, chosen_by: ChosenBy
) -> int:
    """Gives a fresh item to its first person. `sentence` is its fingerprint. Returns its overlap."""
    overlap = project.overlap_of(sentence)
    prepared.run(
        connection,
        UPDATE_ITEM,
        {"item": item_id, "chosen_by": chosen_by, "overlap": overlap, "vacancies": overlap - 1},
    )
    prepared.run(connection, UNQUEUE, {"item": item_id})
    return overlap


def close_vacancies(connection: Connection, *item_ids: int) -> None:
    """Nobody else is served the items. Whoever holds one can still answer, as after an expired lease."""
    for part in in_parts(item_ids):
        live = update(leases).where(leases.c.item_id.in_(part), leases.c.state == LeaseState.LIVE)
        connection.execute(live.values(state=LeaseState.EXPIRED))
        connection.execute(
            update(items).where(items.c.id.in_(part), items.c.vacancies != 0).values(vacancies=0)
        )
        connection.execute(delete(queue).where(queue.c.item_id.in_(part)))


def recount_vacancies(connection: Connection, project: Project, item_ids: Iterable[int]) -> None:
    """For items whose labels have come or gone other than by an answer."""
    begun = select(items.c.id).where(or_(items.c.overlap > 0, items.c.chosen_by == ChosenBy.DIRECT))
    ids = [item for (item,) in rows_among(connection, begun, items.c.id, item_ids)]
    held, closed, unchosen, counted = defaultdict(list), [], [], []
    for item_id, state in rows_among(
        connection, select(leases.c.item_id, leases.c.state), leases.c.item_id, ids
    ):
        held[item_id].append(state)
    for item, entries in histories(connection, ids):
        parties = resolve(project.task, project.label_history, item, entries).parties
        kinds = [each.kind for each in parties if each.kind != Kind.FIX]
        if item.status == Status.ASIDE or Kind.RULING in kinds or Kind.IMPORT in kinds:
            closed.append(item.id)
        elif item.chosen_by == ChosenBy.DIRECT and not kinds and not held[item.id]:
            unchosen.append({"item": item.id, "chosen_by": None, "overlap": 0, "vacancies": 0})
        else:
            overlap = item.overlap or 1
            vacancies = overlap - len(kinds) - held[item.id].count(LeaseState.LIVE)
            counted.append({"item": item.id, "overlap": overlap, "vacancies": vacancies})
    close_vacancies(connection, *closed)
    if unchosen:
        connection.execute(UPDATE_ITEM, unchosen)
    if counted:
        connection.execute(UPDATE_ITEM, counted)
    begun_since = exists().where(items.c.id == queue.c.item_id, ~FRESH)
    connection.execute(delete(queue).where(queue.c.project_id == project.id, begun_since))


def wanted_overlap(project: Project) -> ColumnElement[int]:
    """What the project's present settings ask of an item. They ask for no second opinion."""
    drawn = items.c.fingerprint % OVERLAP_DRAWS < project.overlap_share * OVERLAP_DRAWS
    return case((drawn & ~items.c.second_opinion, project.overlap), else_=1)


def close_spare_vacancies(connection: Connection, project: Project) -> None:
    """Closes second opinions, and the vacancies that a larger overlap has left."""
    wanted = wanted_overlap(project)
    connection.execute(
        update(items)
        .where(items.c.project_id == project.id, items.c.overlap > wanted)
        .values(overlap=wanted, vacancies=items.c.vacancies - (items.c.overlap - wanted))
    )
