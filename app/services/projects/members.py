"""Who belongs to a project, and in what role."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from skimcoat.app.services.accounts.credentials import User
from skimcoat.app.services.accounts.people import get_user, withdraw_accepted_invitations
from skimcoat.app.services.errors import Conflict, Forbidden, NotFound
from skimcoat.app.services.projects.project import NOT_HIDDEN, Project, load_project
from skimcoat.app.store import prepared
from skimcoat.app.store.database import Database
from skimcoat.app.store.tables import invitations, leases, members, projects
from skimcoat.models.errors import quoted

log = logging.getLogger(__name__)


class Role(StrEnum):
    """Each role can do all that the ones before it can."""

    ANNOTATOR = "annotator"
    REVIEWER = "reviewer"
    LEAD = "lead"

    def covers(self, other: "Role") -> bool:
        return _ROLES.index(self) >= _ROLES.index(other)


_ROLES = list(Role)


@dataclass(frozen=True)
class Member:
    user: User
    project: Project
    role: Role

    def reloaded(self, connection: Connection) -> "Member":
        """With the project as it is now, which a writing transaction locks."""
        return Member(self.user, load_project(connection, self.project.id), self.role)


_ROLE = select(members.c.role).where(
    members.c.project_id == bindparam("project"), members.c.user_id == bindparam("user")
)
_WITH_ROLE = (
    select(projects, members.c.role)
    .outerjoin_from(
        projects, members, (members.c.project_id == projects.c.id) & (members.c.user_id == bindparam("user"))
    )
    .where(projects.c.name == bindparam("name"), NOT_HIDDEN)
)


def role_of(connection: Connection, user: User, project_id: int) -> Role | None:
    if user.admin:
        return Role.LEAD
    role = connection.scalar(_ROLE, {"project": project_id, "user": user.id})
    return Role(role) if role else None


def authorise(connection: Connection, user: User, project_name: str, needed: Role) -> Member:
    """A stranger is not told whether the project exists."""
    row = prepared.first(connection, _WITH_ROLE, {"name": project_name, "user": user.id})
    if row is None or not (user.admin or row.role):
        raise NotFound(f"There is no project called {quoted(project_name)}, or you are not a member of it.")
    role = Role.LEAD if user.admin else Role(row.role)
    if not role.covers(needed):
        raise Forbidden(f"This needs the role {needed}, and your role in this project is {role}.")
    return Member(user, Project.of(connection, row), role)


def memberships(connection: Connection, user: User) -> list[Member]:
    every = (
        Project.of(connection, row)
        for row in connection.execute(select(projects).where(NOT_HIDDEN).order_by(projects.c.id)).all()
    )
    return [
        Member(user, project, role) for project in every if (role := role_of(connection, user, project.id))
    ]


def set_member(database: Database, project: Project, name: str, role: Role | None) -> None:
    """No role removes the person from the project. Their annotations stay."""
    with _changing(database, project, name, role):
        pass


def add_member(database: Database, project: Project, name: str, role: Role) -> None:
    """Changes no member's role."""
    with _changing(database, project, name, role) as (user, held):
        if held not in (None, role):
            raise Conflict(f"{user.name} is a member already, as {held}. Change their role in the list.")
        if not user.active:
            raise Conflict(f"{user.name} is locked out. An administrator can let them back in.")


def change_role(database: Database, project: Project, name: str, shown: Role, role: Role) -> None:
    """Reverses no removal or change that was made since the caller saw the role `shown`."""
    with _changing(database, project, name, role) as (user, held):
        if held is None:
            raise Conflict(f"{user.name} is no longer a member. To bring them back, add them.")
        if held not in (shown, role):
            raise Conflict(f"Someone has made {user.name} {held} since you opened this page. Reload it.")


@contextmanager
def _changing(
    database: Database, project: Project, name: str, role: Role | None
) -> Iterator[tuple[User, str | None]]:
    """Gives the person and their present role, so that the caller can refuse."""
    with database.write() as connection:
        load_project(connection, project.id)
        user = get_user(connection, name)
        yield user, connection.scalar(_ROLE, {"project": project.id, "user": user.id})
        store_role(connection, project.id, user, role)
    log.info("The role of %r in %r is now %s.", user.name, project.name, role or "none")


def store_role(connection: Connection, project_id: int, user: User, role: Role | None) -> None:
    """Also withdraws the invitations by which the person could get back what they lose."""
    connection.execute(delete(members).filter_by(project_id=project_id, user_id=user.id))
    if role:
        connection.execute(insert(members).values(project_id=project_id, user_id=user.id, role=role))
    else:
        connection.execute(
            update(leases).filter_by(project_id=project_id, user_id=user.id).values(expires_at=0)
        )
    here = invitations.c.project_id == project_id
    lost = [each for each in Role if not (role and role.covers(each))]
    withdraw_accepted_invitations(connection, user, here, invitations.c.role.in_(lost))
    if Role.LEAD in lost:
        connection.execute(delete(invitations).where(here, invitations.c.user_id == user.id))
