"""Records that an import brought for items which were already there. They keep an item alive."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from sqlalchemy import Connection, bindparam, delete, exists, func, select

from skimcoat.app.services.corpus.items import SPACING, UPDATE_ITEM, Claim, Item
from skimcoat.app.services.corpus.versions import Repaired
from skimcoat.app.services.projects.project import Project
from skimcoat.app.store.database import in_parts, rows_among
from skimcoat.app.store.tables import copies, imports, items

_OWN_FIELDS = ("import_id", "claim", "source_id", "document", "tags", "extra")
"""What an item has from the record that added it. Each copy has its own."""

_FILE_COLUMNS = ("conllu", "columns")
"""The keys under which a record keeps its file's other columns, and which of them had the label."""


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
    """An item whose import was removed takes its next record's place, id and fields.

    The record whose label it took last lends it that file's other columns, for export. A repaired item
    stays as it is, since no record fits its tokens.
    """
    repaired = Repaired(connection, project)
    own = select(*items.c["id", "claim", "extra", "own_extra"], imports.c.status == "removed").join(imports)
    for part in in_parts(item for item in item_ids if item not in repaired):
        records = defaultdict(list)
        for record in connection.execute(
            select(copies).where(copies.c.item_id.in_(part)).order_by(copies.c.position)
        ):
            records[record.item_id].append(record)
        adopted, lent = [], []
        for item, claim, extra, own_extra, orphaned in rows_among(connection, own, items.c.id, part):
            base = extra if own_extra is None else own_extra
            if orphaned and records[item]:
                adopted.append(first := records[item].pop(0))
                base, extra = first.extra, None
            elif orphaned and claim in (Claim.EVALUATION, Claim.TRAINING):
                connection.execute(UPDATE_ITEM, {"item": item, "claim": Claim.POOL})
            attached = (record.extra for record in records[item] if record.attached)
            columns = {key: each[key] for each in attached for key in _FILE_COLUMNS if each.get(key)}
            if base | columns != extra:
                lent.append({"item": item, "extra": base | columns, "own_extra": base if columns else None})
        if adopted:
            fields = [
                {"item": each.item_id} | {name: getattr(each, name) for name in _OWN_FIELDS}
                for each in adopted
            ]
            connection.execute(UPDATE_ITEM, fields)
            # Splitting a sentence many times can have filled the position that was kept for the record.
            other = items.alias()
            taken = exists().where(other.c.project_id == project.id, other.c.position == bindparam("to"))
            moves = [{"item": each.item_id, "to": each.position} for each in adopted]
            connection.execute(UPDATE_ITEM.where(~taken).values(position=bindparam("to")), moves)
            connection.execute(delete(copies).where(copies.c.id.in_([each.id for each in adopted])))
        if lent:
            connection.execute(UPDATE_ITEM, lent)
