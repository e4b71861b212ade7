"""Secrets that stand for a person: sessions, API tokens and one-time links. Only digests are stored."""

import hashlib
import logging
import secrets
import time
from base64 import urlsafe_b64encode
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from cryptography.fernet import Fernet
from sqlalchemy import Column, ColumnElement, Connection, bindparam, delete, insert, or_, select

from skimcoat.app.services.errors import NotFound, Unauthenticated
from skimcoat.app.store import prepared
from skimcoat.app.store.database import Database
from skimcoat.app.store.tables import credentials, users

DAY = 24 * 3600

log = logging.getLogger(__name__)


class CredentialKind(StrEnum):
    SESSION = "session"
    TOKEN = "token"
    LINK = "link"
    BROWSER = "browser"
    """Lets nobody in. It shows that a browser has been signed in to the account before."""


LIFETIMES = {
    CredentialKind.SESSION: 30 * DAY,
    CredentialKind.LINK: 7 * DAY,
    CredentialKind.BROWSER: 365 * DAY,
}


@dataclass(frozen=True)
class User:
    id: int
    name: str
    admin: bool
    active: bool
    has_password: bool
    credential: int | None = field(default=None, compare=False)
    """The one that they showed with this request."""
    by_token: bool = field(default=False, compare=False)

    @property
    def token_id(self) -> int | None:
        """What they give out with a token ends with it."""
        return self.credential if self.by_token else None


class Token(NamedTuple):
    id: int
    purpose: str
    created_at: float


class Cookies(NamedTuple):
    session: str
    browser: str


USER = select(users.c.id, users.c.name, users.c.admin, users.c.active, users.c.password_hash.is_not(None))
_HOLDER = (
    USER.add_columns(credentials.c.id, credentials.c.kind == CredentialKind.TOKEN)
    .join_from(users, credentials)
    .where(
        credentials.c.digest == bindparam("digest"),
        credentials.c.kind == bindparam("kind"),
        or_(credentials.c.expires_at.is_(None), credentials.c.expires_at > bindparam("now")),
        users.c.active,
    )
)


def new_secret() -> str:
    return secrets.token_hex(24)


def digest(secret: str) -> str:
    """A fast hash is enough, since secrets are long and random."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def cipher(secret: str) -> Fernet:
    return Fernet(urlsafe_b64encode(hashlib.sha256(secret.encode()).digest()))


def issue(
    connection: Connection,
    user: User,
    kind: CredentialKind,
    purpose: str = "",
    token_id: int | None = None,
    seconds: float | None = None,
) -> str:
    secret, now = new_secret(), time.time()
    expires_at = now + (seconds or LIFETIMES[kind]) if kind in LIFETIMES else None
    sweep(connection, credentials.c.id, credentials.c.expires_at < now)
    connection.execute(
        insert(credentials).values(
            user_id=user.id,
            kind=kind,
            digest=digest(secret),
            purpose=purpose,
            created_at=now,
            expires_at=expires_at,
            token_id=token_id,
        )
    )
    return secret


def admit(connection: Connection, user: User, session_seconds: float | None = None) -> Cookies:
    return Cookies(
        issue(connection, user, CredentialKind.SESSION, seconds=session_seconds),
        issue(connection, user, CredentialKind.BROWSER),
    )


def sweep(connection: Connection, key: Column[Any], expired: ColumnElement[bool]) -> None:
    """Deletes expired rows. It waits for no other transaction's, and so joins no deadlock."""
    free = select(key).where(expired).with_for_update(skip_locked=True).correlate(None)
    connection.execute(delete(key.table).where(key.in_(free)))


def lock(connection: Connection, user: User) -> None:
    """Changes to one person's credentials take turns, and one withdrawn meanwhile can beget no other."""
    connection.execute(select(users.c.id).where(users.c.id == user.id).with_for_update(key_share=True))
    shown = select(credentials.c.id).where(credentials.c.id == user.credential)
    if user.credential and not connection.scalar(shown):
        raise Unauthenticated("This link, session or token has just been used up or ended.")


def holder(connection: Connection, kind: CredentialKind, secret: str) -> User | None:
    row = prepared.first(connection, _HOLDER, {"digest": digest(secret), "kind": kind, "now": time.time()})
    return User(*row) if row else None


def outlived_its_token(connection: Connection, credential_id: int | None) -> bool:
    token_id = connection.scalar(select(credentials.c.token_id).filter_by(id=credential_id))
    return bool(token_id) and not connection.scalar(select(credentials.c.id).filter_by(id=token_id))


def withdraw(connection: Connection, secret: str) -> None:
    connection.execute(delete(credentials).where(credentials.c.digest == digest(secret)))


def withdraw_all(connection: Connection, user: User, *kinds: CredentialKind) -> None:
    connection.execute(
        delete(credentials).where(credentials.c.user_id == user.id, credentials.c.kind.in_(kinds))
    )


def create_token(database: Database, user: User, purpose: str) -> str:
    with database.write() as connection:
        lock(connection, user)
        token = issue(connection, user, CredentialKind.TOKEN, purpose)
    log.info("A token was made for %r.", user.name)
    return token


def list_tokens(database: Database, user: User) -> list[Token]:
    query = select(credentials.c.id, credentials.c.purpose, credentials.c.created_at).where(
        credentials.c.user_id == user.id, credentials.c.kind == CredentialKind.TOKEN
    )
    with database.read() as connection:
        return list(map(Token._make, connection.execute(query.order_by(credentials.c.id))))


def revoke_token(database: Database, user: User, token_id: int) -> None:
    query = delete(credentials).where(
        credentials.c.id == token_id,
        credentials.c.user_id == user.id,
        credentials.c.kind == CredentialKind.TOKEN,
    )
    with database.write() as connection:
        if not connection.execute(query).rowcount:
            raise NotFound(f"{user.name} has no token number {token_id}.")
    log.info("Token %d of %r was revoked.", token_id, user.name)
