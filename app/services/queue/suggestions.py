"""The suggestions that wait in the queue, and those of leases, which the next holder would inherit."""

from collections.abc import Callable

from sqlalchemy import Connection, bindparam, select, update

from skimcoat.app.services.projects.project import Project
from skimcoat.app.store.tables import items, leases, queue
from skimcoat.models.structures import Json, Label


def drop_suggestions(connection: Connection, project: Project) -> None:
    for table in (queue, leases):
        connection.execute(update(table).filter_by(project_id=project.id).values(suggestion=None, hints=None))


def drop_suggestions_with(connection: Connection, project: Project, names: set[str]) -> None:
    """Those that use a name which has left the label set. Hints go, since they hold names."""
    codec = project.task.codec
    _rewrite(
        connection,
        project,
        lambda label: codec.write(label) if names.isdisjoint(codec.names(label)) else None,
    )


def rename_in_suggestions(connection: Connection, project: Project, old: str, new: str) -> None:
    """Hints go, since they hold names."""
    codec = project.task.codec
    _rewrite(connection, project, lambda label: codec.write(codec.with_names(label, {old: new})))


def _rewrite(connection: Connection, project: Project, rewritten: Callable[[Label], Json]) -> None:
    codec = project.task.codec
    for table, key in ((queue, queue.c.item_id), (leases, leases.c.id)):
        waiting = select(key, table.c.suggestion, items.c.tokens).join_from(table, items)
        waiting = waiting.where(table.c.project_id == project.id, table.c.suggestion.is_not(None))
        rows = [
            {"key": number, "suggestion": rewritten(codec.read(label, tokens))}
            for number, label, tokens in connection.execute(waiting)
        ]
        if rows:
            connection.execute(update(table).where(key == bindparam("key")).values(hints=None), rows)
