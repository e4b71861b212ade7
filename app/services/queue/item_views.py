"""An item as one person is shown it: with their own suggestion and label, and nobody else's."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from pydantic import BaseModel, Field
from sqlalchemy import Connection, and_, bindparam, select

from skimcoat.app.services.corpus.documents import DocumentText, as_document, document_around
from skimcoat.app.services.corpus.items import ChosenBy, get_item, items_by_id
from skimcoat.app.services.errors import Forbidden
from skimcoat.app.services.ledger.entries import Entry, entries_of
from skimcoat.app.services.ledger.resolution import translated
from skimcoat.app.services.projects.editor_fields import shown_fields
from skimcoat.app.services.projects.members import Member, Role
from skimcoat.app.services.projects.project import Project
from skimcoat.app.services.queue.checks.trials import Trial, find_trial, trials_among
from skimcoat.app.services.queue.vacancies import HELD
from skimcoat.app.store import prepared
from skimcoat.app.store.database import AnySelect
from skimcoat.app.store.tables import items, leases
from skimcoat.models.formats.kept import multiword_key
from skimcoat.models.structures import Json, Record


class ShownMultiword(BaseModel):
    start: int = Field(description="Its first word, from 0.")
    end: int = Field(description="Excluded.")
    form: str


class LeasedItem(BaseModel):
    id: int
    source_id: str | int | None = Field(description="The item's id in the file that it came from.")
    version: int = Field(description="Of the tokens, which a repair changes. Send it with the label.")
    tokens: list[str]
    tags: list[str] | None = Field(description="Tags that were supplied with the words.")
    multiwords: list[ShownMultiword] = Field(
        [], description="Tokens of the text that are several of `tokens`."
    )
    suggestion: Json
    hints: dict[str, Json]
    reasons: list[str]
    round: int
    chosen_by: ChosenBy | Literal["practice"]
    text: str | None
    before: str | None = Field(description="The sentence before this one in its document.")
    after: str | None
    document: str | None = Field(
        None, description="The name of its document, whose text has a call of its own."
    )
    fields: dict[str, str] = Field(
        {}, description="Those of the project's `editor_fields` that the item has."
    )
    revision: int = Field(0, description="The `base_revision` of a first answer.")


class ShownItem(LeasedItem):
    label: Json = Field(description="The caller's own latest label, if any.")
    guessed: bool = Field(description="Whether that is a repair's guess, which waits to be settled.")


def _with_neighbours() -> AnySelect:
    near = items.alias("near")
    nearest = select(near.c.id).where(near.c.project_id == items.c.project_id, near.c.merged_into.is_(None))
    query: AnySelect = select(
        *items.c["id", "source_id", "version", "tokens", "tags", "chosen_by", "document", "extra"],
        *leases.c["suggestion", "hints", "reasons", "round"],
    )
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


_THEIRS = and_(leases.c.item_id == items.c.id, leases.c.user_id == bindparam("user"))
_ONE = _with_neighbours().outerjoin_from(items, leases, _THEIRS).where(items.c.id == bindparam("item"))
_HELD = (
    _with_neighbours()
    .join_from(items, leases, _THEIRS)
    .where(leases.c.project_id == bindparam("project"), HELD)
    .limit(bindparam("count"))
)
_OLDEST_FIRST = _HELD.order_by(leases.c.id)
_FRONT_FIRST = _HELD.order_by(leases.c.asked_at.desc(), leases.c.id)


def held_items(connection: Connection, member: Member, count: int, front_first: bool) -> list[LeasedItem]:
    query = _FRONT_FIRST if front_first else _OLDEST_FIRST
    keys = {"project": member.project.id, "user": member.user.id, "count": count}
    rows = [row._asdict() for row in prepared.run(connection, query, keys)]
    tried = trials_among(connection, member, (row["id"] for row in rows))
    return [
        LeasedItem(**_fields(row, member.project) | _guise(member.project, tried.get(row["id"])))
        for row in rows
    ]


def show_item(connection: Connection, member: Member, item_id: int) -> ShownItem:
    row = connection.execute(_ONE, {"item": item_id, "user": member.user.id}).mappings().one()
    mine = own_latest(member, row["tokens"], entries_of(connection, item_id))
    revision = mine.revision if mine else 0
    if trial := None if mine else find_trial(connection, member, item_id):
        item = items_by_id(connection, [item_id])[item_id]
        mine, revision = trial.answer(connection, member.project, item), trial.revision
    return ShownItem(
        **_fields(row, member.project) | _guise(member.project, trial),
        revision=revision,
        label=mine and mine.label,
        guessed=bool(mine and mine.guessed),
    )


def show_document(connection: Connection, member: Member, item_id: int) -> DocumentText:
    """For a reviewer, and for anyone who has been given the item or has labelled it."""
    item = get_item(connection, member.project, item_id)
    given = connection.scalar(select(leases.c.id).filter_by(item_id=item.id, user_id=member.user.id))
    if not (
        given
        or member.role.covers(Role.REVIEWER)
        or own_latest(member, item.tokens, entries_of(connection, item.id))
    ):
        raise Forbidden(f"You have not leased or labelled item {item.id}, so you cannot read its document.")
    return document_around(connection, item)


def _guise(project: Project, trial: Trial | None) -> dict[str, Json]:
    """A trial keeps its lease after the answer, which other items do not."""
    if trial is None:
        return {}
    without_lease: dict[str, Json] = {"suggestion": None, "hints": {}, "reasons": [], "round": project.round}
    return {"chosen_by": trial.shown_as, **(without_lease if trial.revision else {})}


def own_latest(member: Member, tokens: Sequence[str], entries: Sequence[Entry]) -> Entry | None:
    """The person's latest label, under today's names."""
    own = next((each for each in reversed(entries) if each.user_id == member.user.id and each.revision), None)
    return own and translated(member.project.task, member.project.label_history, tokens, own)


def _fields(row: Mapping[Any, Any], project: Project) -> dict[str, Json]:
    def text(side: str) -> str | None:
        return (row[f"extra_{side}"] or {}).get("text") or " ".join(row[f"tokens_{side}"] or ()) or None

    return {name: row[name] for name in ("id", "source_id", "version", "tokens", "tags", "suggestion")} | {
        "chosen_by": row["chosen_by"] or ChosenBy.DIRECT,
        "hints": row["hints"] or {},
        "reasons": row["reasons"] or [],
        "round": project.round if row["round"] is None else row["round"],
        "text": row["extra"].get("text"),
        **multiword_key(Record(tuple(row["tokens"]), extra=row["extra"])),
        "before": text("before"),
        "after": text("after"),
        "document": as_document(row["document"]),
        "fields": shown_fields(project.editor_fields, row),
    }
