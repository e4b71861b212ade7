"""Lending items to people. Live leases and answers together never exceed an item's overlap."""

import time
from enum import StrEnum
from itertools import islice
from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import Connection, and_, bindparam, delete, exists, insert, select, update

from skimcoat.app.services import projects, serving
from skimcoat.app.services.credentials import User
from skimcoat.app.services.items import CHANGE_ITEM, ChosenBy
from skimcoat.app.services.members import Member
from skimcoat.app.services.projects import Project
from skimcoat.app.store.database import AnyRow, AnySelect, Database
from skimcoat.app.store.tables import items, leases, queue
from skimcoat.models.structures import Json


class State(StrEnum):
    LIVE = "live"
    EXPIRED = "expired"
    SKIPPED = "skipped"


class LeasedItem(BaseModel):
    id: int
    source_id: str | int | None = Field(description="The item's id in the file that it came from.")
    version: int = Field(description="Of the tokens, which a repair changes. Send it with the label.")
    tokens: list[str]
    tags: list[str] | None = Field(description="Tags that were supplied with the words.")
    suggestion: Json
    hints: dict[str, Json]
    reasons: list[str]
    round: int
    chosen_by: ChosenBy
    text: str | None
    before: str | None = Field(description="The sentence before this one in its document.")
    after: str | None
    revision: int = Field(0, description="The `base_revision` of a first answer.")


class Supply(StrEnum):
    OK = "ok"
    HELD = "held"
    """Other people hold items, which may yet come free."""
    DONE = "done"
    EMPTY = "empty"


class Leases(BaseModel):
    items: list[LeasedItem]
    state: Supply
    round: int


_LIVE = and_(leases.c.project_id == bindparam("project"), leases.c.state == State.LIVE)
_MINE = and_(leases.c.item_id == bindparam("item"), leases.c.user_id == bindparam("user"))
_RENEW = (
    update(leases).where(_LIVE, leases.c.user_id == bindparam("user")).values(expires_at=bindparam("until"))
)
_OVERDUE = select(leases.c.id, leases.c.item_id).where(_LIVE, leases.c.expires_at < bindparam("now"))
_LATEST = select(leases).where(leases.c.item_id == bindparam("item")).order_by(leases.c.id.desc()).limit(1)
_LEASE = select(leases).where(_MINE)
_INSERT = insert(leases)
_REMOVE = delete(leases).where(_MINE)
UNQUEUE = delete(queue).where(queue.c.item_id == bindparam("item"))


def with_neighbours(query: AnySelect) -> AnySelect:
    """Adds the sentences before and after each of the query's items, for `wording_of`."""
    near = items.alias("near")
    nearest = select(near.c.id).where(near.c.project_id == items.c.project_id, near.c.merged_into.is_(None))
    for name, side in (
        ("before", nearest.where(near.c.position < items.c.position).order_by(near.c.position.desc())),
        ("after", nearest.where(near.c.position > items.c.position).order_by(near.c.position)),
    ):
        other = items.alias(f"item_{name}")
        is_neighbour = and_(
            other.c.id == side.limit(1).correlate(items).scalar_subquery(),
            other.c.import_id == items.c.import_id,
            other.c.document == items.c.document,
        )
        query = query.outerjoin_from(items, other, is_neighbour).add_columns(
            other.c.tokens.label(f"tokens_{name}"), other.c.extra.label(f"extra_{name}")
        )
    return query


_LEASED = select(leases, *items.c["source_id", "version", "tokens", "tags", "chosen_by", "extra"])
_HELD = (
    with_neighbours(_LEASED.join_from(leases, items))
    .where(_LIVE, leases.c.user_id == bindparam("user"))
    .order_by(leases.c.id)
    .limit(bindparam("count"))
)


def lease_items(database: Database, member: Member, count: int, seconds: float) -> Leases:
    """The member's unfinished leases, renewed, and then new ones up to `count` in all."""
    with database.write(project=member.project.id) as connection:
        project = projects.reload(connection, member.project.id)
        mine = {"project": project.id, "user": member.user.id}
        until = time.time() + seconds
        wanted = count - connection.execute(_RENEW, {**mine, "until": until}).rowcount
        if wanted > 0:
            expire_leases(connection, project)
            offers = _take_vacant(connection, project, member.user, wanted)
            offers += _take_fresh(connection, project, wanted - len(offers))
            lease = {"project_id": project.id, "user_id": member.user.id, "state": State.LIVE}
            if offers:
                connection.execute(_INSERT, [{**lease, "expires_at": until, **offer} for offer in offers])
        held = [_leased_item(row) for row in connection.execute(_HELD, {**mine, "count": count})]
        state = Supply.OK if held else _why_none(connection, project)
    return Leases(items=held, state=state, round=project.round)


def find_lease(connection: Connection, item_id: int, user: User) -> AnyRow | None:
    return connection.execute(_LEASE, {"item": item_id, "user": user.id}).first()


def remove_lease(connection: Connection, item_id: int, user: User) -> None:
    connection.execute(_REMOVE, {"item": item_id, "user": user.id})


def end_lease(connection: Connection, lease: AnyRow, state: State) -> None:
    """Give a live lease's place to someone else. The row stays, to recognise a late answer."""
    connection.execute(update(leases).where(leases.c.id == lease.id).values(state=state))
    connection.execute(
        update(items).where(items.c.id == lease.item_id).values(vacancies=items.c.vacancies + 1)
    )


def close_places(connection: Connection, item_id: int) -> None:
    """Nobody else is served the item. Whoever holds it can still answer, as after an expired lease."""
    connection.execute(
        update(leases).filter_by(item_id=item_id, state=State.LIVE).values(state=State.EXPIRED)
    )
    connection.execute(CHANGE_ITEM, {"item": item_id, "vacancies": 0})
    connection.execute(UNQUEUE, {"item": item_id})


def expire_leases(connection: Connection, project: Project) -> None:
    for lease in connection.execute(_OVERDUE, {"project": project.id, "now": time.time()}).all():
        end_lease(connection, lease, State.EXPIRED)


def _take_vacant(connection: Connection, project: Project, user: User, wanted: int) -> list[dict[str, Any]]:
    offers = []
    for item in serving.vacant_items(connection, project, user, wanted):
        if earlier := connection.execute(_LATEST, {"item": item.id}).first():
            offers.append(
                _offer(item.id, earlier.round, earlier.reasons, earlier if item.overlap == 1 else None)
            )
        else:
            offers.append(_offer(item.id, project.round, ["several people label this item independently"]))
        remove_lease(connection, item.id, user)
        connection.execute(CHANGE_ITEM, {"item": item.id, "vacancies": item.vacancies - 1})
    return offers


def _take_fresh(connection: Connection, project: Project, wanted: int) -> list[dict[str, Any]]:
    offers = []
    for item, source in islice(serving.fresh_items(connection, project), wanted):
        overlap = project.overlap_of(item.fingerprint)
        chosen = {"chosen_by": source.chosen_by, "overlap": overlap, "vacancies": overlap - 1}
        connection.execute(CHANGE_ITEM, {"item": item.id, **chosen})
        connection.execute(UNQUEUE, {"item": item.id})
        reasons = [source.reason] if source.reason else item.reasons
        # With overlap, a suggestion could be a colleague's label, learned by the model.
        offers.append(_offer(item.id, project.round, reasons, item if overlap == 1 else None))
    if offers:
        projects.change(connection, project, served=project.served + len(offers))
    return offers


def _offer(item_id: int, number: int, reasons: list[str], shown: AnyRow | None = None) -> dict[str, Any]:
    suggestion, hints = (shown.suggestion, shown.hints) if shown else (None, None)
    return {"item_id": item_id, "round": number, "reasons": reasons, "suggestion": suggestion, "hints": hints}


def _leased_item(row: AnyRow) -> LeasedItem:
    return LeasedItem(
        id=row.item_id,
        **wording_of(row),
        suggestion=row.suggestion,
        hints=row.hints or {},
        reasons=row.reasons,
        round=row.round,
        chosen_by=row.chosen_by,
    )


def wording_of(row: AnyRow) -> dict[str, Any]:
    return {
        "source_id": row.source_id,
        "version": row.version,
        "tokens": row.tokens,
        "tags": row.tags,
        "text": row.extra.get("text"),
        "before": _as_text(row.tokens_before, row.extra_before),
        "after": _as_text(row.tokens_after, row.extra_after),
    }


def _as_text(tokens: list[str] | None, extra: dict[str, Json] | None) -> str | None:
    return (extra or {}).get("text") or (" ".join(tokens) if tokens else None)


def _why_none(connection: Connection, project: Project) -> Supply:
    if not project.items and not project.aside:
        return Supply.EMPTY
    return (
        Supply.HELD
        if connection.scalar(select(exists().where(_LIVE)), {"project": project.id})
        else Supply.DONE
    )
