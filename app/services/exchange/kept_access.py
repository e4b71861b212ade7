"""A restore takes the work back in time. It must not let anyone back in who has been shut out since."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, RowMapping, Table, delete, insert, select, update

from skimcoat.app.store.tables import (
    credentials,
    deliveries,
    identities,
    invitations,
    llms,
    members,
    projects,
    users,
    webhooks,
)


@contextmanager
def keeping_access(connection: Connection) -> Iterator[None]:
    """People who are there both before and after keep their present passwords, secrets and roles.

    Projects that are keep their present webhooks and LLM.
    """

    def rows(table: Table) -> list[RowMapping]:
        return list(connection.execute(select(table)).mappings())

    def surviving(table: Table) -> list[int]:
        """An id alone could be another installation's."""
        now = {(row["id"], row["created_at"]) for row in rows(table)}
        return [row["id"] for row in before[table] if (row["id"], row["created_at"]) in now]

    before = {
        table: rows(table)
        for table in (
            users,
            projects,
            credentials,
            identities,
            members,
            invitations,
            webhooks,
            deliveries,
            llms,
        )
    }
    yield
    people, shared = surviving(users), surviving(projects)
    for user in before[users]:
        if user["id"] in people:
            kept = {"password_hash": user["password_hash"], "admin": user["admin"], "active": user["active"]}
            connection.execute(update(users).filter_by(id=user["id"]).values(kept))
    for identity in before[identities]:
        if identity["user_id"] in people:
            # The backup may have it on another account.
            connection.execute(
                delete(identities).filter_by(issuer=identity["issuer"], subject=identity["subject"])
            )
    for table in (credentials, identities, members, invitations):
        theirs = [dict(row) for row in before[table] if row["user_id"] in people]
        outdated = delete(table).where(table.c.user_id.in_(people))
        if table is members:
            # A deleted project comes back with its team.
            outdated = outdated.where(table.c.project_id.in_(shared))
        connection.execute(outdated)
        if theirs := [row for row in theirs if "project_id" not in row or row["project_id"] in shared]:
            connection.execute(insert(table), theirs)
    _keep_webhooks(connection, before, shared)
    connection.execute(delete(llms).where(llms.c.project_id.in_(shared)))
    if asked := [dict(row, stamp=-1) for row in before[llms] if row["project_id"] in shared]:
        connection.execute(insert(llms), asked)


def _keep_webhooks(connection: Connection, before: dict[Table, list[RowMapping]], shared: list[int]) -> None:
    """One that was removed gets nothing more, and no message is sent a second time."""
    connection.execute(delete(webhooks).where(webhooks.c.project_id.in_(shared)))
    kept = {row["id"]: dict(row) for row in before[webhooks] if row["project_id"] in shared}
    messages = [dict(row) for row in before[deliveries] if row["webhook_id"] in kept]
    for table, rows in ((webhooks, list(kept.values())), (deliveries, messages)):
        if rows:
            connection.execute(insert(table), rows)
