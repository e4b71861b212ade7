"""Taking items for a person, and lending them."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, select

from skimcoat.app.services.corpus.items import UPDATE_ITEM
from skimcoat.app.services.projects.members import Member
from skimcoat.app.services.projects.project import Project
from skimcoat.app.services.queue.checks.trials import forget_trials
from skimcoat.app.services.queue.document_order import BEGINS_DOCUMENT, NEXT_IN_DOCUMENT, picks_in_order
from skimcoat.app.services.queue.next_items import (
    IN_FILE_ORDER,
    Candidate,
    Source,
    Vacant,
    fresh_items,
    front_items,
    vacant_items,
)
from skimcoat.app.services.queue.reach import Reach, count_served, reach_of
from skimcoat.app.services.queue.suggestions import newer_suggestion, outside_suggested
from skimcoat.app.services.queue.vacancies import TRIAL_STATES, LeaseState, begin_item
from skimcoat.app.store import prepared
from skimcoat.app.store.tables import leases
from skimcoat.models.structures import Json

_SEVERAL, _AGAIN = "several people label this item independently", "it needs a label again"
GENERAL_REASONS = {_SEVERAL, _AGAIN, IN_FILE_ORDER, BEGINS_DOCUMENT, NEXT_IN_DOCUMENT}
"""Those that an item of the selector's can come with, and that say nothing of its words."""

_STORED = ("item_id", "round", "reasons", "suggestion", "hints", "asked_at", "state")
_INSERT = insert(leases)
_LAST = (
    select(*leases.c["round", "reasons", "suggestion", "hints"])
    .where(leases.c.item_id == bindparam("item"), leases.c.state.not_in(TRIAL_STATES))
    .order_by(leases.c.id.desc())
    .limit(1)
)
_FORGET = delete(leases).where(leases.c.item_id == bindparam("item"), leases.c.user_id == bindparam("user"))


class Offer(NamedTuple):
    item_id: int
    round: int
    reasons: list[str]
    suggestion: Json = None
    hints: dict[str, Json] | None = None
    asked_at: float = 0
    state: LeaseState = LeaseState.LIVE
    chosen_by: str = ""
    overlap: int = 1
    is_first: bool = False
    """Whether nobody has had the item before."""
    turn_in: int | None = None
    """The assignment whose turn it took, or 0 for that of the unassigned items."""

    def for_overlap(self, overlap: int) -> "Offer":
        """With overlap, a suggestion could be a colleague's label, learned by the model."""
        return self if overlap == 1 else self._replace(suggestion=None, hints=None, overlap=overlap)


def lend(connection: Connection, member: Member, until: float, offers: Sequence[Offer]) -> None:
    if member.project.has_known_items:
        # A known item that has lost its label is fresh again, also for those who had it as a trial.
        forget_trials(connection, member.user.id, [offer.item_id for offer in offers if offer.is_first])
    if bare := [offer.item_id for offer in offers if offer.suggestion is None and not offer.hints]:
        found = outside_suggested(connection, member.project, bare)
        offers = [
            each._replace(**found[each.item_id]._asdict()) if each.item_id in found else each
            for each in offers
        ]
    lease = {"project_id": member.project.id, "user_id": member.user.id, "expires_at": until}
    prepared.run_each(
        connection, _INSERT, [dict(zip(_STORED, offer, strict=False), **lease) for offer in offers]
    )


def take_front(connection: Connection, member: Member, held: Sequence[float], count: int) -> list[Offer]:
    """Those that come within the person's first `count`. `held` has each of their leases' `asked_at`."""
    offers: list[Offer] = []
    for item, source in front_items(connection, member):
        if len(offers) + sum(asked_at >= item.asked_at for asked_at in held) >= count:
            break
        offers.append(begin(connection, member.project, item, source))
    return offers


def take_next(connection: Connection, member: Member, wanted: int) -> list[Offer]:
    """It changes nothing but the database, so that a savepoint can undo it."""
    if member.project.document_order:
        return _take_in_order(connection, member, wanted)
    reach = reach_of(connection, member)
    offers = [fill(connection, member, each) for each in vacant_items(connection, member, reach, wanted)]
    return offers + _take_fresh(connection, member, reach, wanted - len(offers))


def fill(connection: Connection, member: Member, item: Vacant) -> Offer:
    """Takes one of the item's vacancies."""
    project = member.project
    offer = Offer(item.id, project.round, [_SEVERAL if item.overlap > 1 else _AGAIN])
    if earlier := connection.execute(_LAST, {"item": item.id}).first():
        offer = Offer(item.id, *earlier)
        if newer := newer_suggestion(connection, project, item.id):
            offer = offer._replace(**newer._asdict())
        connection.execute(_FORGET, {"item": item.id, "user": member.user.id})
    connection.execute(UPDATE_ITEM, {"item": item.id, "vacancies": item.vacancies - 1})
    return offer._replace(chosen_by=item.chosen_by).for_overlap(item.overlap)


def _take_fresh(connection: Connection, member: Member, reach: Reach, wanted: int) -> list[Offer]:
    offers: list[Offer] = []
    served = Counter[int]()
    for scope in reach.scopes:
        for each in islice(fresh_items(connection, member, scope), wanted - len(offers)):
            offers.append(begin(connection, member.project, *each, turn_in=scope.assignment))
            served[scope.assignment] += 1
    if offers:
        count_served(connection, member.project, served)
    return offers


def _take_in_order(connection: Connection, member: Member, wanted: int) -> list[Offer]:
    offers = [
        fill(connection, member, pick)
        if isinstance(pick, Vacant)
        else begin(connection, member.project, *pick)
        for pick in islice(picks_in_order(connection, member), wanted)
    ]
    if begun := sum(offer.is_first for offer in offers):
        count_served(connection, member.project, {0: begun})
    return offers


def begin(
    connection: Connection, project: Project, item: Candidate, source: Source, turn_in: int | None = None
) -> Offer:
    overlap = begin_item(connection, project, item.id, item.fingerprint, source.chosen_by)
    reasons = [source.reason] if source.reason else item.reasons
    shown = item.suggestion, item.hints, item.asked_at
    return Offer(
        item.id, project.round, reasons, *shown, chosen_by=source.chosen_by, is_first=True, turn_in=turn_in
    ).for_overlap(overlap)
