"""Everything that has happened to an item, and why its label is what it is."""

from collections.abc import Sequence

from pydantic import BaseModel, Field
from sqlalchemy import Connection, Table, select

from skimcoat.app.services.items import ChosenBy, Side, Status, get_item
from skimcoat.app.services.projects import Project
from skimcoat.app.services.remarks import RemarkKind, count_events
from skimcoat.app.services.repair.versions import tokens_by_version
from skimcoat.app.services.resolution import Kind, counting, opinions_of
from skimcoat.app.store.database import AnyRow
from skimcoat.app.store.tables import annotations, changes, items, remarks, users
from skimcoat.models.structures import Json


class Annotation(BaseModel):
    annotator: str | None = Field(description="Null for a file's label.")
    revision: int
    kind: Kind
    item_version: int
    tokens: list[str] = Field(description="Those that the label was given for.")
    label: Json
    suggestion: Json = Field(description="What the annotator was offered.")
    chosen_by: ChosenBy
    round: int | None
    seconds: float | None
    created_at: float = Field(description="Seconds since the Unix epoch.")
    change: str | None = Field(description="The bulk fix, rename or undo that wrote it, and who made that.")
    repair_id: int | None = Field(description="The repair that carried it over to these tokens.")
    guessed: bool = Field(description="Whether a repair had to guess at part of it.")
    counts: bool = Field(description="Whether the item's label, or its dispute, rests on this one.")


class Remark(BaseModel):
    annotator: str
    kind: RemarkKind
    comment: str
    open: bool = Field(description="Whether it waits for a reviewer.")
    created_at: float


class History(BaseModel):
    id: int
    source_id: str | int | None
    version: int
    merged_into: int | None
    tokens: list[str]
    tags: list[str] | None
    text: str | None
    role: Side
    chosen_by: ChosenBy | None
    status: Status
    label: Json
    why: str = Field(description="Why the item has this label, or none.")
    waiting: int = Field(description="Places that are still open to annotators.")
    seen: int = Field(
        description="Send it back with a decision, which is refused if more has happened since."
    )
    annotations: list[Annotation] = Field(description="Oldest first.")
    remarks: list[Remark]


def get_history(connection: Connection, project: Project, item_id: int) -> History:
    item = get_item(connection, project, item_id)
    rows, remarked = (_with_names(connection, table, item.id) for table in (annotations, remarks))
    tokens = tokens_by_version(connection, item)
    decisive = [] if item.status == Status.ASIDE else counting(opinions_of(rows))
    return History(
        **{name: getattr(item, name) for name in History.model_fields if name in item._fields},
        text=connection.execute(select(items.c.extra).filter_by(id=item.id)).scalar_one().get("text"),
        why=_why(item, [rows[place] for place in decisive]),
        waiting=max(item.vacancies, 0),
        seen=count_events(connection, item.id),
        annotations=[
            Annotation(
                **row._asdict(),
                tokens=tokens[row.item_version],
                change=_change(connection, row),
                counts=place in decisive,
            )
            for place, row in enumerate(rows)
        ],
        remarks=[Remark(**row._asdict()) for row in remarked],
    )


def _with_names(connection: Connection, table: Table, item_id: int) -> Sequence[AnyRow]:
    query = select(table, users.c.name.label("annotator")).outerjoin_from(table, users)
    return connection.execute(query.where(table.c.item_id == item_id).order_by(table.c.id)).all()


def _change(connection: Connection, annotation: AnyRow) -> str | None:
    if annotation.change_id is None:
        return None
    query = select(changes.c.summary, users.c.name).join_from(changes, users)
    summary, name = connection.execute(query.where(changes.c.id == annotation.change_id)).one()
    return f"{summary}, by {name}"


def _why(item: AnyRow, decisive: Sequence[AnyRow]) -> str:
    if item.merged_into is not None:
        return f"It has been merged into item {item.merged_into}, with its labels."
    if item.status == Status.ASIDE:
        return "It is set aside: not served, trained on, scored or exported."
    if not decisive:
        return "Nobody has labelled it yet."
    kind, who = decisive[0].kind, " and ".join(row.annotator or "an imported file" for row in decisive)
    if item.status == Status.DISPUTED and all(row.label == decisive[0].label for row in decisive):
        return "A repair had to guess at part of the label, so the item has none until someone settles it."
    if item.status == Status.DISPUTED:
        return f"The answers of {who} differ, so it has no label until they agree or someone rules."
    if kind == Kind.RULING:
        return f"The latest ruling, by {who}, outranks all other labels."
    if kind == Kind.IMPORT:
        return "An imported file's label counts, as nobody has labelled it here."
    if len(decisive) > 1:
        return f"The answers of {who} agree."
    return f"The {kind} of {who} counts, as there is no ruling and no other {kind}."
