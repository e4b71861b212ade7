"""Who belongs to a project, in what role, and invitations to join."""

import logging
import time
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from skimcoat.app.services.accounts import credentials
from skimcoat.app.services.accounts.credentials import DAY, Cookies, User
from skimcoat.app.services.accounts.people import create_user, get_user, hash_password
from skimcoat.app.services.errors import Forbidden, NotFound
from skimcoat.app.services.projects.project import Project, find_project, load_project
from skimcoat.app.store.database import AnySelect, Database
from skimcoat.app.store.tables import invitations, leases, members, projects, users
from skimcoat.models.errors import quoted

INVITATION_DAYS = 7

log = logging.getLogger(__name__)


class Role(StrEnum):
    """Each role can do all that the ones before it can."""

    ANNOTATOR = "annotator"
    REVIEWER = "reviewer"
    LEAD = "lead"

    def covers(self, other: "Role") -> bool:
        order = list(Role)
        return order.index(self) >= order.index(other)


@dataclass(frozen=True)
class Member:
    user: User
    project: Project
    role: Role

    def reloaded(self, connection: Connection) -> "Member":
        """With the project as it is now, which a writing transaction locks."""
        return Member(self.user, load_project(connection, self.project.id), self.role)


class Invitation(NamedTuple):
    id: int
    project_id: int
    role: str
    expires_at: float
    project: str
    inviter: str


_ROLE = select(members.c.role).where(
    members.c.project_id == bindparam("project"), members.c.user_id == bindparam("user")
)


def role_of(connection: Connection, user: User, project_id: int) -> Role | None:
    if user.admin:
        return Role.LEAD
    role = connection.scalar(_ROLE, {"project": project_id, "user": user.id})
    return Role(role) if role else None


def authorise(connection: Connection, user: User, project_name: str, needed: Role) -> Member:
    """A stranger is not told whether the project exists."""
    project = find_project(connection, project_name)
    role = role_of(connection, user, project.id) if project else None
    if project is None or role is None:
        raise NotFound(f"There is no project called {quoted(project_name)}, or you are not a member of it.")
    if not role.covers(needed):
        raise Forbidden(f"This takes the role of {needed}, and yours in this project is {role}.")
    return Member(user, project, role)


def memberships(connection: Connection, user: User) -> list[Member]:
    every = map(Project.of, connection.execute(select(projects).order_by(projects.c.id)).mappings().all())
    return [
        Member(user, project, role) for project in every if (role := role_of(connection, user, project.id))
    ]


def set_member(database: Database, project: Project, name: str, role: Role | None) -> None:
    """No role removes the person from the project. Their annotations stay."""
    with database.write() as connection:
        load_project(connection, project.id)
        user = get_user(connection, name)
        _set_role(connection, project.id, user, role)
    log.info("The role of %r in %r is now %s.", user.name, project.name, role or "none")


def _set_role(connection: Connection, project_id: int, user: User, role: Role | None) -> None:
    connection.execute(
        delete(members).where(members.c.project_id == project_id, members.c.user_id == user.id)
    )
    if role:
        connection.execute(insert(members).values(project_id=project_id, user_id=user.id, role=role))
    else:
        connection.execute(
            update(leases).filter_by(project_id=project_id, user_id=user.id).values(expires_at=0)
        )
    if role is not Role.LEAD:
        connection.execute(
            delete(invitations).where(
                invitations.c.project_id == project_id, invitations.c.user_id == user.id
            )
        )


def invite(database: Database, lead: Member, role: Role) -> str:
    """Returns the path of a link that lets one person join."""
    secret = credentials.new_secret()
    with database.write() as connection:
        connection.execute(
            insert(invitations).values(
                project_id=lead.project.id,
                user_id=lead.user.id,
                role=role,
                digest=credentials.digest(secret),
                expires_at=time.time() + INVITATION_DAYS * DAY,
            )
        )
    log.info("An invitation to %r as %s was made.", lead.project.name, role)
    return f"/join/{secret}"


def _open_invitations() -> AnySelect:
    return (
        select(*invitations.c["id", "project_id", "role", "expires_at"], projects.c.name, users.c.name)
        .join_from(invitations, projects)
        .join_from(invitations, users)
        .where(invitations.c.expires_at > time.time(), users.c.active)
        .order_by(invitations.c.id)
    )


def list_invitations(database: Database, project: Project) -> list[Invitation]:
    with database.read() as connection:
        return list(
            map(
                Invitation._make,
                connection.execute(_open_invitations().where(invitations.c.project_id == project.id)),
            )
        )


def withdraw_invitation(database: Database, project: Project, invitation_id: int) -> None:
    with database.write() as connection:
        connection.execute(
            delete(invitations).where(
                invitations.c.id == invitation_id, invitations.c.project_id == project.id
            )
        )
    log.info("Invitation %d to %r was withdrawn.", invitation_id, project.name)


def get_invitation(connection: Connection, secret: str) -> Invitation:
    query = _open_invitations().where(invitations.c.digest == credentials.digest(secret))
    if invitation := connection.execute(query).first():
        return Invitation._make(invitation)
    raise NotFound("This invitation was already used, or has expired. Ask the project's lead for another.")


def join(database: Database, secret: str, user: User) -> None:
    with database.write() as connection:
        _accept(connection, _locked_invitation(connection, secret), user)


def join_as_newcomer(database: Database, secret: str, name: str, password: str) -> Cookies:
    # No hashing for someone who has no invitation.
    with database.read() as connection:
        get_invitation(connection, secret)
    password_hash = hash_password(password)
    with database.write() as connection:
        invitation = _locked_invitation(connection, secret)
        user = create_user(connection, name, admin=False, password_hash=password_hash)
        _accept(connection, invitation, user)
        return credentials.admit(connection, user)


def _locked_invitation(connection: Connection, secret: str) -> Invitation:
    """Read again under its project's lock, so that of two people at once the second finds it used."""
    load_project(connection, get_invitation(connection, secret).project_id)
    return get_invitation(connection, secret)


def _accept(connection: Connection, invitation: Invitation, user: User) -> None:
    """Someone who already has the role, such as a lead trying the link, leaves it unused."""
    held = role_of(connection, user, invitation.project_id)
    if held is None or not held.covers(Role(invitation.role)):
        connection.execute(delete(invitations).where(invitations.c.id == invitation.id))
        _set_role(connection, invitation.project_id, user, Role(invitation.role))
        log.info(
            "%r joined %r as %s, invited by %r.",
            user.name,
            invitation.project,
            invitation.role,
            invitation.inviter,
        )
