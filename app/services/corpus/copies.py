"""Records that an import brought for items which were already there. They keep an item alive."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, exists, func, select

from skimcoat.app.services.corpus.items import SPACING, UPDATE_ITEM, Claim, Item, items_by_id
from skimcoat.app.services.corpus.versions import Repaired
from skimcoat.app.services.projects.project import Project
from skimcoat.app.store.database import in_parts, rows_among
from skimcoat.app.store.tables import copies, imports, items
from skimcoat.models.structures import Json

_FILE_COLUMNS = ("conllu", "columns")
"""The keys under which a record keeps its file's other columns, and which of them had the label."""


class _Copy(NamedTuple):
    id: int
    item_id: int
    import_id: int
    position: int
    claim: str
    attached: bool
    source_id: str | int | None
    document: str | None
    tags: list[str] | None
    extra: dict[str, Json]


_COPIES = select(*copies.c[_Copy._fields]).order_by(copies.c.position)


def next_position(connection: Connection, project: Project) -> int:
    last = (
        connection.scalar(select(func.max(table.c.position)).filter_by(project_id=project.id))
        for table in (items, copies)
    )
    return max((position + SPACING for position in last if position is not None), default=0)


def source_ids(connection: Connection, project: Project, found: Iterable[Item]) -> dict[int, set[str]]:
    """For each item, all the ids that files have given it."""
    ids = {item.id: set() if item.source_id is None else {str(item.source_id)} for item in found}
    named = select(copies.c.item_id, copies.c.source_id).where(copies.c.import_id != project.importing)
    for item, source_id in rows_among(
        connection, named.where(copies.c.source_id.is_not(None)), copies.c.item_id, ids
    ):
        ids[item].add(str(source_id))
    return ids


def still_imported(connection: Connection, item_ids: Collection[int]) -> set[int]:
    """Those that a live import brings."""
    own = select(items.c.id).join(imports).where(imports.c.status != "removed")
    return {
        row[0]
        for query, key in ((own, items.c.id), (select(copies.c.item_id), copies.c.item_id))
        for row in rows_among(connection, query, key, item_ids)
    }


def refresh_content(connection: Connection, project: Project, item_ids: Iterable[int]) -> None:
    """An item whose import was removed takes its next record's position, id and fields.

    The records whose labels it took lend it their files' other columns, for export. A repaired item keeps
    its fields, since no record fits its tokens, and merged sentences also stay where they are.
    """
    repaired = Repaired(connection, project)
    own = select(*items.c["id", "claim", "extra", "own_extra"], imports.c.status == "removed").join(imports)
    for part in in_parts(item_ids):
        records = defaultdict(list)
        for row in rows_among(connection, _COPIES, copies.c.item_id, part):
            records[row[1]].append(_Copy._make(row))
        adopted, fields = [], []
        for item, claim, extra, own_extra, orphaned in rows_among(connection, own, items.c.id, part):
            base = extra if own_extra is None else own_extra
            if orphaned and records[item] and not repaired.was_merged(item):
                adopted.append(first := records[item].pop(0))
                base = first.extra
            elif orphaned and claim in (Claim.EVALUATION, Claim.TRAINING):
                connection.execute(UPDATE_ITEM, {"item": item, "claim": Claim.POOL})
            lent = (record.extra for record in records[item] if record.attached)
            columns = {key: each[key] for each in lent for key in _FILE_COLUMNS if each.get(key)}
            if item not in repaired and (base | columns != extra or own_extra is not None):
                fields.append({"item": item, "extra": base | columns, "own_extra": base if columns else None})
        if adopted:
            _adopt(connection, project, repaired, adopted)
        if fields:
            connection.execute(UPDATE_ITEM, fields)


def _adopt(connection: Connection, project: Project, repaired: Repaired, records: Sequence[_Copy]) -> None:
    """The parts of a split sentence follow their first, as far as there are free positions."""
    values, moves = [], []
    for record in records:
        family = (
            items_by_id(connection, repaired.family(record.item_id)) if record.item_id in repaired else {}
        )
        parts = sorted(family.values(), key=lambda part: part.position)
        for offset, (item, tags) in enumerate(
            [(part.id, part.tags) for part in parts] or [(record.item_id, record.tags)]
        ):
            kept = {name: getattr(record, name) for name in ("import_id", "claim", "source_id", "document")}
            values.append({"item": item, "tags": tags, **kept})
            moves.append({"item": item, "to": record.position + offset})
    other = items.alias()
    taken = exists().where(other.c.project_id == project.id, other.c.position == bindparam("to"))
    connection.execute(UPDATE_ITEM, values)
    connection.execute(UPDATE_ITEM.where(~taken).values(position=bindparam("to")), moves)
    connection.execute(delete(copies).where(copies.c.id.in_([record.id for record in records])))
