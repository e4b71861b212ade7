"""Lending items to people."""

import time
from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple

from pydantic import BaseModel
from sqlalchemy import Connection, and_, bindparam, delete, select, update

from skimcoat.app.services.accounts.credentials import User
from skimcoat.app.services.corpus.items import FRESH, VISIBLE
from skimcoat.app.services.projects.members import Member
from skimcoat.app.services.projects.project import Project
from skimcoat.app.services.queue.checks.mixing import is_checked, lend_with_checks
from skimcoat.app.services.queue.checks.practice import Sitting, lend_practice, unpassed
from skimcoat.app.services.queue.checks.trials import HAS_ANSWER, Use, withdraw_trials
from skimcoat.app.services.queue.document_order import keep_bookmark
from skimcoat.app.services.queue.item_views import LeasedItem, held_items
from skimcoat.app.services.queue.lots import ASSIGNED
from skimcoat.app.services.queue.offers import Offer, lend, take_front, take_next
from skimcoat.app.services.queue.reach import WITHIN_REACH, keys_of
from skimcoat.app.services.queue.vacancies import HAS_VACANCY, HELD, LeaseState
from skimcoat.app.store import prepared
from skimcoat.app.store.database import Database
from skimcoat.app.store.tables import items, leases, trials
from skimcoat.models.structures import Json


class Lease(NamedTuple):
    """A row of `leases`."""

    id: int
    project_id: int
    item_id: int
    user_id: int
    state: str
    expires_at: float
    round: int
    reasons: list[str]
    suggestion: Json
    hints: dict[str, Json] | None
    asked_at: float


class Supply(StrEnum):
    OK = "ok"
    HELD = "held"
    """Other people hold items, which may yet come free."""
    NONE_FOR_YOU = "none_for_you"
    """What is left is for other people."""
    PRACTICE_FAILED = "practice_failed"
    DONE = "done"
    EMPTY = "empty"


class Leases(BaseModel):
    items: list[LeasedItem]
    state: Supply
    round: int


_LEASES = select(*leases.c[Lease._fields])
_LIVE = and_(leases.c.project_id == bindparam("project"), leases.c.state == LeaseState.LIVE)
_THEIRS = and_(leases.c.item_id == bindparam("item"), leases.c.user_id == bindparam("user"))
_RENEW = (
    update(leases)
    .where(leases.c.project_id == bindparam("project"), HELD, leases.c.user_id == bindparam("user"))
    .values(expires_at=bindparam("until"))
    .returning(leases.c.asked_at)
)
_OVERDUE = _LEASES.where(_LIVE, leases.c.expires_at < bindparam("now"))
_OF_ITEM = _LEASES.where(leases.c.item_id == bindparam("item")).order_by(leases.c.id)
_OWN = _LEASES.where(_LIVE, leases.c.user_id == bindparam("user"))
_REMOVE = delete(leases).where(_THEIRS).returning(*leases.c[Lease._fields])
_ANY_HELD = select(leases.c.id).where(_LIVE).limit(1)
_ANY = select(items.c.id).where(VISIBLE).limit(1)
_ANY_FRESH = _ANY.where(FRESH).order_by(*items.c["lot", "role", "lottery"])
_ANY_VACANT = _ANY.where(HAS_VACANCY).order_by(*items.c["lot", "id"])


def lease_items(
    database: Database,
    member: Member,
    count: int,
    seconds: float,
    front_first: bool = False,
    prepare: Callable[[Connection, list[int]], None] | None = None,
) -> Leases:
    """The member's unfinished leases, renewed, and then new ones up to `count` in all.

    With `front_first`, what a lead has asked for goes ahead of both. `prepare` gets the ids of the items that
    nobody has had before, and may still repair them.
    """
    with database.write(project=member.project.id) as connection:
        member, until = member.reloaded(connection), time.time() + seconds
        project = member.project
        if sitting := unpassed(connection, member):
            return _lend_practice(connection, member, until, sitting)
        if project.has_known_items:
            withdraw_trials(connection, project, member.user.id, (trials.c.use == Use.PRACTICE) | ~HAS_ANSWER)
        held_by = {"project": project.id, "user": member.user.id, "until": until}
        renewed = [asked_at for (asked_at,) in prepared.run(connection, _RENEW, held_by)]
        offers = take_front(connection, member, renewed, count) if front_first else []
        lend(connection, member, until, offers)
        if (wanted := count - len(renewed) - len(offers)) > 0:
            expire_leases(connection, project)
            offers += (lend_with_checks if is_checked(member) else _lend_next)(
                connection, member, until, wanted
            )
        if project.document_order:
            keep_bookmark(connection, member, until)
        if prepare and (begun := [offer.item_id for offer in offers if offer.is_first]):
            prepare(connection, begun)
        held = held_items(connection, member, count, front_first)
        state = Supply.OK if held else _why_none(connection, member)
    return Leases(items=held, state=state, round=project.round)


def _lend_next(connection: Connection, member: Member, until: float, wanted: int) -> list[Offer]:
    lend(connection, member, until, offers := take_next(connection, member, wanted))
    return offers


def leases_of(connection: Connection, item_id: int) -> list[Lease]:
    """Oldest first, whatever their state."""
    return list(map(Lease._make, connection.execute(_OF_ITEM, {"item": item_id})))


def find_lease(connection: Connection, item_id: int, user: User) -> Lease | None:
    return next((lease for lease in leases_of(connection, item_id) if lease.user_id == user.id), None)


def remove_lease(connection: Connection, item_id: int, user: User) -> Lease | None:
    """Returns it, if there was one."""
    row = prepared.first(connection, _REMOVE, {"item": item_id, "user": user.id})
    return Lease._make(row) if row else None


def end_lease(connection: Connection, lease: Lease, state: LeaseState) -> None:
    """A live lease leaves a vacancy for someone else. The row stays, to recognise a late answer."""
    connection.execute(update(leases).filter_by(id=lease.id).values(state=state))
    if lease.state == LeaseState.LIVE:
        connection.execute(update(items).filter_by(id=lease.item_id).values(vacancies=items.c.vacancies + 1))


def expire_leases(connection: Connection, project: Project) -> None:
    for row in prepared.run(connection, _OVERDUE, {"project": project.id, "now": time.time()}):
        end_lease(connection, Lease._make(row), LeaseState.EXPIRED)


def end_leases_out_of_reach(connection: Connection, project: Project) -> None:
    """After assignments or groups have changed."""
    holders = select(leases.c.user_id).where(leases.c.project_id == project.id, HELD).distinct()
    for user in connection.scalars(holders).all():
        keys = {"project": project.id, "user": user}
        for row in connection.execute(_OWN.join(items).where(~WITHIN_REACH), keys).all():
            end_lease(connection, Lease._make(row), LeaseState.EXPIRED)
        if project.has_known_items:
            others = and_(trials.c.use == Use.CHECK, ASSIGNED, ~WITHIN_REACH.unique_params(keys))
            withdraw_trials(connection, project, user, others)


def _lend_practice(connection: Connection, member: Member, until: float, sitting: Sitting) -> Leases:
    """Work that they were lent before they were asked goes back."""
    for row in connection.execute(_OWN, keys_of(member)).all():
        end_lease(connection, Lease._make(row), LeaseState.EXPIRED)
    lend_practice(connection, member, until, sitting)
    held = held_items(connection, member, 1, front_first=False)
    return Leases(items=held, state=Supply.OK if held else Supply.PRACTICE_FAILED, round=member.project.round)


def _why_none(connection: Connection, member: Member) -> Supply:
    project, keys = member.project, keys_of(member)
    if not project.items and not project.aside:
        return Supply.EMPTY
    if connection.scalar(_ANY_HELD, keys):
        own = not project.assignments or connection.scalar(_ANY_HELD.join(items).where(WITHIN_REACH), keys)
        return Supply.HELD if own else Supply.NONE_FOR_YOU
    # Without assignments, the person would have been given any fresh item.
    fresh = project.assignments and project.labelled < project.items and connection.scalar(_ANY_FRESH, keys)
    return Supply.NONE_FOR_YOU if fresh or connection.scalar(_ANY_VACANT, keys) else Supply.DONE
