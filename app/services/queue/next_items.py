"""Which item comes next. Every choice here is one index lookup for each lot, whatever the pool's size."""

from collections.abc import Iterator
from enum import Enum, auto
from functools import cache
from itertools import count
from math import floor
from typing import NamedTuple, TypeAlias

from sqlalchemy import ColumnElement, Connection, bindparam, select

from skimcoat.app.services.corpus.items import FRESH, VISIBLE, ChosenBy, Side
from skimcoat.app.services.projects.members import Member
from skimcoat.app.services.projects.project import Project
from skimcoat.app.services.queue.lots import UNASSIGNED
from skimcoat.app.services.queue.reach import WITHIN_REACH, Reach, Scope, keys_of, open_assignments
from skimcoat.app.services.queue.vacancies import HAS_VACANCY, NEW_TO_USER
from skimcoat.app.store import prepared
from skimcoat.app.store.database import AnySelect
from skimcoat.app.store.tables import items, lot_assignments, priorities, queue, rankings
from skimcoat.models.structures import Json

Only: TypeAlias = tuple[ColumnElement[bool], ...]
"""Further conditions on `items`. Each must be built once, since the statements are kept by them."""

_ASSIGNEES_AT_FULL_DEPTH = 4
"""With more people and groups than this, fewer of each one's next items count as upcoming."""
_FEWEST_UPCOMING = 4

IN_FILE_ORDER = "next in the file"


class Order(Enum):
    FRONT = auto()
    RANKED = auto()
    AT_RANDOM = auto()
    IN_FILE = auto()
    RESERVED = auto()


_INDEXED = {
    Order.AT_RANDOM: (Side.TRAINING, items.c.lottery),
    Order.IN_FILE: (Side.TRAINING, items.c.position),
    Order.RESERVED: (Side.EVALUATION, items.c.lottery),
}


def _offer(reasons: ColumnElement[Json]) -> AnySelect:
    return select(items.c.id, items.c.fingerprint, reasons, queue.c.suggestion, queue.c.hints).limit(1)


_RANKED = (
    _offer(queue.c.reasons)
    .join_from(queue, items)
    .where(queue.c.project_id == bindparam("project"), queue.c.rank.is_not(None), UNASSIGNED)
    .order_by(queue.c.rank, queue.c.item_id)
)
_RANKED_IN_ASSIGNMENT = (
    _offer(rankings.c.reasons)
    .join_from(rankings, queue)
    .join_from(queue, items)
    .where(rankings.c.assignment_id == bindparam("assignment"))
    .order_by(rankings.c.rank)
)
_AT_FRONT = (
    _offer(priorities.c.reasons)
    .add_columns(priorities.c.created_at)
    .join_from(queue, items)
    .join_from(queue, priorities)
    .where(queue.c.project_id == bindparam("project"), queue.c.priority_id > 0)
    .order_by(queue.c.priority_id.desc(), queue.c.item_id)
)
_VACANT = (
    select(*items.c["id", "overlap", "vacancies", "chosen_by"])
    .where(
        items.c.project_id == bindparam("project"), items.c.lot == bindparam("lot"), HAS_VACANCY, NEW_TO_USER
    )
    .order_by(items.c.id)
    .limit(bindparam("count"))
)


@cache
def _query(order: Order, assigned: bool, only: Only) -> AnySelect:
    """For the first item. An assignment's is the first of its lots' first ones."""
    if order is Order.FRONT:
        return _AT_FRONT.where(*only)
    if order is Order.RANKED:
        return (_RANKED_IN_ASSIGNMENT if assigned else _RANKED).where(*only)
    side, key = _INDEXED[order]
    fresh = VISIBLE, FRESH, items.c.role == side, *only
    query = _offer(queue.c.reasons).outerjoin_from(items, queue).order_by(key)
    if not assigned:
        return query.where(items.c.lot == bindparam("lot", 0), *fresh)
    first = select(items.c.id).where(items.c.lot == lot_assignments.c.lot_id, *fresh).order_by(key).limit(1)
    firsts = (
        select(first.correlate(lot_assignments).scalar_subquery().label("id"))
        .where(lot_assignments.c.assignment_id == bindparam("assignment"))
        .subquery()
    )
    return query.join_from(items, firsts, firsts.c.id == items.c.id)


@cache
def _vacant(only: Only) -> AnySelect:
    return _VACANT.where(*only)


class Candidate(NamedTuple):
    id: int
    fingerprint: int
    reasons: list[str]
    suggestion: Json
    hints: dict[str, Json] | None
    asked_at: float = 0
    """When a lead put it at the front, if one did."""


class Vacant(NamedTuple):
    id: int
    overlap: int
    vacancies: int
    chosen_by: str


class Source(NamedTuple):
    order: Order
    chosen_by: ChosenBy
    reason: str | None
    """None where the item has reasons of its own."""


EVALUATION = Source(
    Order.RESERVED, ChosenBy.EVALUATION, "reserved at random to measure the model, so no suggestion"
)
_ASKED_FOR = Source(Order.FRONT, ChosenBy.LEAD, None)
_RANDOM_SHARE = Source(Order.AT_RANDOM, ChosenBy.RANDOM, "part of the project's random sample")


def vacant_items(
    connection: Connection, member: Member, reach: Reach, wanted: int, only: Only = (), **keys: object
) -> list[Vacant]:
    """Items that were chosen before and still need a person: these are finished before others are begun."""
    found: list[Vacant] = []
    for lot in reach.vacant_lots:
        if len(found) < wanted:
            within = {**keys_of(member), **keys, "lot": lot, "count": wanted - len(found)}
            found += map(Vacant._make, prepared.run(connection, _vacant(only), within))
    return found


def front_items(connection: Connection, member: Member) -> Iterator[tuple[Candidate, Source]]:
    """Those that a lead asked for, the latest request first. The caller marks each as for `fresh_items`."""
    query = _query(Order.FRONT, False, _own(member))
    while item := prepared.first(connection, query, keys_of(member)):
        yield Candidate(*item), _ASKED_FOR


def fresh_items(
    connection: Connection, member: Member, scope: Scope, only: Only = (), **keys: object
) -> Iterator[tuple[Candidate, Source]]:
    """The next items that nobody has had. The caller marks each as chosen before asking for another."""
    project, dry = member.project, set[Order]()
    if project.labelled == project.items:
        # Else the search would pass over every item that an import has staged.
        return
    usual, keys = _usual_sources(project), {**keys_of(member), **keys, "assignment": scope.assignment}
    for turn in count(scope.turn):
        for source in (*_due_first(project, turn), _ASKED_FOR, *usual, EVALUATION):
            if source.order in dry:
                continue
            # The front is the person's, whichever of their assignments an item is in.
            conditions = (*only, *_own(member)) if source is _ASKED_FOR else only
            if item := prepared.first(
                connection, _query(source.order, bool(scope.assignment), conditions), keys
            ):
                yield Candidate(*item), source
                break
            dry.add(source.order)
        else:
            return


def _own(member: Member) -> Only:
    return (WITHIN_REACH,) if member.project.assignments else ()


def first_items(
    connection: Connection,
    project: Project,
    assignment: int,
    order: Order,
    wanted: int,
    only: Only = (),
    **keys: object,
) -> list[int]:
    """Of an assignment, or with 0 of the unassigned items."""
    keys |= {"project": project.id, "importing": project.importing, "assignment": assignment}
    query = _query(order, bool(assignment), only).limit(wanted)
    if not (assignment and order in _INDEXED):
        return list(connection.scalars(query.with_only_columns(items.c.id), keys))
    of_lot = _query(order, False, only).with_only_columns(_INDEXED[order][1], items.c.id).limit(wanted)
    lots = connection.scalars(query.with_only_columns(items.c.lot), keys).all()
    found = (tuple(row) for lot in lots for row in connection.execute(of_lot, keys | {"lot": lot}))
    return [item for _, item in sorted(found)[:wanted]]


def upcoming_items(connection: Connection, project: Project, count: int) -> list[int]:
    """The training items that `fresh_items` may give next: `count` of each order, for each assignee."""
    if project.labelled == project.items:
        return []
    assignees = open_assignments(connection, project)
    found = first_items(connection, project, 0, Order.FRONT, count)
    count = min(count, max(count * _ASSIGNEES_AT_FULL_DEPTH // len(assignees), _FEWEST_UPCOMING))
    for assignments in assignees:
        usual: list[int] = []
        sampled: list[int] = []
        for assignment in assignments:
            if len(set(usual)) >= count:
                break
            for source in _usual_sources(project):
                if len(set(usual)) < count:
                    usual += first_items(connection, project, assignment, source.order, count)
            if project.random_share:
                sampled += first_items(connection, project, assignment, Order.AT_RANDOM, count)
        found += usual + sampled
    return found


def _due_first(project: Project, turn: int) -> tuple[Source, ...]:
    """Evaluation and random items take evenly spaced turns, so their shares hold from the start."""
    if _falls_on(turn, project.reserved_share):
        return (EVALUATION,)
    training_turn = turn - floor(turn * project.reserved_share)
    return (_RANDOM_SHARE,) if _falls_on(training_turn, project.random_share) else ()


def _falls_on(turn: int, share: float) -> bool:
    return floor((turn + 1) * share) > floor(turn * share)


def _usual_sources(project: Project) -> tuple[Source, ...]:
    def at_random(why: str) -> Source:
        return Source(Order.AT_RANDOM, ChosenBy.RANDOM, f"chosen at random: {why}")

    if project.labelled < project.select_after:
        return (at_random(f"selection begins after {project.select_after} labels"),)
    if project.method.selector.in_order:
        return (Source(Order.IN_FILE, ChosenBy.SELECTOR, IN_FILE_ORDER),)
    why = "there was no model yet"
    if project.round:
        why = "the ranking is used up until the next round" if project.labelled else "nothing is labelled yet"
    return Source(Order.RANKED, ChosenBy.SELECTOR, None), at_random(why)
