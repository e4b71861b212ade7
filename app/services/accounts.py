"""People, their passwords, and signing in."""

import time
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlalchemy import Connection, insert, select, update

from skimcoat.app.services import credentials
from skimcoat.app.services.credentials import USER, Kind, User
from skimcoat.app.services.errors import Conflict, NotFound, Unauthenticated
from skimcoat.app.services.text import fold, read_name
from skimcoat.app.store.database import Database
from skimcoat.app.store.tables import users
from skimcoat.models.errors import InputError, quoted

SHORTEST_PASSWORD = 8
_hasher = PasswordHasher()


def find_user(connection: Connection, name: str) -> User | None:
    row = connection.execute(USER.where(users.c.folded_name == fold(name))).first()
    return User(*row) if row else None


def get_user(connection: Connection, name: str) -> User:
    if user := find_user(connection, name):
        return user
    raise NotFound(f"Nobody is called {quoted(name)}. Invite them, or run: skimcoat user add NAME")


def named(database: Database, name: str) -> User:
    with database.read() as connection:
        return get_user(connection, name)


def list_users(database: Database) -> list[User]:
    with database.read() as connection:
        return [User(*row) for row in connection.execute(USER.order_by(users.c.folded_name))]


def create_user(connection: Connection, name: str, *, admin: bool, password_hash: str | None = None) -> User:
    name = read_name(name, "person")
    if find_user(connection, name):
        raise Conflict(f"The name {quoted(name)} is taken.")
    connection.execute(
        insert(users).values(
            name=name,
            folded_name=fold(name),
            admin=admin,
            password_hash=password_hash,
            created_at=time.time(),
        )
    )
    return get_user(connection, name)


def add_user(database: Database, name: str, *, admin: bool) -> str:
    """Returns the path of a one-time sign-in link."""
    with database.write() as connection:
        return link_path(connection, create_user(connection, name, admin=admin))


def link_path(connection: Connection, user: User) -> str:
    return f"/sign-in/{credentials.issue(connection, user, Kind.LINK)}"


def reset_user(database: Database, name: str) -> str:
    """Forget a person's password, sign them out everywhere, and return the path of a one-time link."""
    with database.write() as connection:
        user = get_user(connection, name)
        connection.execute(update(users).where(users.c.id == user.id).values(password_hash=None, active=True))
        credentials.withdraw_all(connection, user, Kind.SESSION, Kind.LINK)
        return link_path(connection, user)


def deactivate_user(database: Database, name: str, *, by: User) -> None:
    """Lock a person out. Their annotations stay."""
    with database.write() as connection:
        user = get_user(connection, name)
        if user.id == by.id:
            raise Conflict("You cannot lock yourself out. Ask another administrator.")
        connection.execute(update(users).where(users.c.id == user.id).values(active=False))
        credentials.withdraw_all(connection, user, *Kind)


def hash_password(password: str) -> str:
    if len(password) < SHORTEST_PASSWORD:
        raise InputError(f"A password takes at least {SHORTEST_PASSWORD} characters.")
    return _hasher.hash(password)


def set_password(database: Database, user: User, current: str, new: str) -> str:
    """Ends the person's sessions and links, and returns a new session."""
    if user.has_password and not _is_password(database, user.name, current):
        raise InputError("The current password is wrong.")
    password_hash = hash_password(new)
    with database.write() as connection:
        connection.execute(update(users).where(users.c.id == user.id).values(password_hash=password_hash))
        credentials.withdraw_all(connection, user, Kind.SESSION, Kind.LINK)
        return credentials.issue(connection, user, Kind.SESSION)


def sign_in(database: Database, name: str, password: str) -> str:
    """Returns a session."""
    if not _is_password(database, name, password):
        raise Unauthenticated("The name or the password is wrong.")
    with database.write() as connection:
        return credentials.issue(connection, get_user(connection, name), Kind.SESSION)


def sign_in_by_link(database: Database, secret: str) -> str:
    with database.write() as connection:
        user = credentials.holder(connection, Kind.LINK, secret)
        if user is None:
            raise Unauthenticated(
                "This link was already used, or has expired. Ask an administrator for another."
            )
        credentials.withdraw(connection, secret)
        return credentials.issue(connection, user, Kind.SESSION)


def sign_out(database: Database, session: str) -> None:
    with database.write() as connection:
        credentials.withdraw(connection, session)


def _is_password(database: Database, name: str, password: str) -> bool:
    with database.read() as connection:
        stored = connection.scalar(
            select(users.c.password_hash).where(users.c.folded_name == fold(name), users.c.active)
        )
    try:
        return _hasher.verify(stored or _decoy(), password)
    except VerificationError:
        return False


@cache
def _decoy() -> str:
    """Checked in place of a missing password, so that the time taken does not tell which names exist."""
    return _hasher.hash(credentials.new_secret())
