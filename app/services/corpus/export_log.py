"""Noting the items whose exported records have changed, for `exchange.increments`.

Rows are written under the project's lock, so a project's later rows have higher ids on either engine.
"""

import time
from collections.abc import Iterable

from sqlalchemy import (
    ColumnElement,
    Connection,
    Double,
    Insert,
    Text,
    and_,
    bindparam,
    case,
    cast,
    exists,
    false,
    func,
    insert,
    or_,
    select,
)

from skimcoat.app.services.corpus.versions import Repaired
from skimcoat.app.services.projects.project import Project
from skimcoat.app.store import prepared
from skimcoat.app.store.database import in_parts
from skimcoat.app.store.tables import copies, export_log, items

_LABELLED = items.c.label.is_not(None)


def _logging(which: ColumnElement[bool], exported: ColumnElement[bool] = _LABELLED) -> Insert:
    """An item that has never had a label is left out."""
    copied_id = (
        select(copies.c.source_id)
        .where(copies.c.item_id == items.c.id, copies.c.source_id.is_not(None))
        .order_by(copies.c.id)
        .limit(1)
    )
    rows = select(
        items.c.project_id,
        items.c.id,
        case((exported, items.c.role)),
        func.coalesce(items.c.source_id, copied_id.scalar_subquery()),
        bindparam("now", type_=Double),
    ).where(which, or_(_LABELLED, exists().where(export_log.c.item_id == items.c.id)))
    return insert(export_log).from_select(["project_id", "item_id", "role", "source_id", "created_at"], rows)


_LOG_ONE = _logging(items.c.id == bindparam("item"))


def log_items(connection: Connection, item_ids: Iterable[int]) -> None:
    """As they are now."""
    for part in in_parts(item_ids):
        # Every answer comes this way, so its statement is built once.
        if len(part) == 1:
            prepared.run(connection, _LOG_ONE, {"item": part[0], "now": time.time()})
        else:
            log_matching(connection, items.c.id.in_(part))


def log_matching(connection: Connection, which: ColumnElement[bool], *, deleted: bool = False) -> None:
    """`deleted` says that the items are about to be."""
    connection.execute(_logging(which, false() if deleted else _LABELLED), {"now": time.time()})


def log_further_ids(connection: Connection, project: Project, import_id: int) -> None:
    """The items that an import has given a further id, with all parts of their sentences."""
    earlier, source_id = copies.alias(), cast(copies.c.source_id, Text)
    had_the_id = exists().where(
        earlier.c.item_id == copies.c.item_id,
        earlier.c.import_id != import_id,
        cast(earlier.c.source_id, Text) == source_id,
    )
    is_new = and_(source_id.is_distinct_from(cast(items.c.source_id, Text)), ~had_the_id)
    with_new_id = (
        select(copies.c.item_id)
        .join_from(copies, items)
        .where(copies.c.import_id == import_id, copies.c.source_id.is_not(None), is_new)
    )
    if changed := connection.scalars(with_new_id).all():
        repaired = Repaired(connection, project)
        log_items(connection, (member for item in changed for member in repaired.family(item)))
