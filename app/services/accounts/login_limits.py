"""Limits on guessing passwords. They are kept in the database, so they hold across processes and restarts.

Each is a leaky bucket in one number: a guess puts off the time at which all guesses are forgotten.
"""

import math
import time
from collections.abc import Sequence
from ipaddress import ip_network
from typing import NamedTuple

from sqlalchemy import Connection, case, delete
from sqlalchemy.dialects import postgresql, sqlite

from skimcoat.app.services.accounts import credentials
from skimcoat.app.services.errors import Throttled
from skimcoat.app.services.text import fold
from skimcoat.app.store.database import Database
from skimcoat.app.store.tables import guesses
from skimcoat.selection.reasons import counted


class Limit(NamedTuple):
    """So many guesses at once, and then one more every so many seconds."""

    subject: str
    at_once: int = 5
    seconds: int = 60

    @property
    def digest(self) -> str:
        """People type passwords where the name goes, so names are not stored."""
        return credentials.digest(self.subject)


def of_stranger(name: str, address: str) -> list[Limit]:
    """One address cannot use up a name's limit. None is on an address alone, which a team may share."""
    return [Limit(f"from {_network(address)} {fold(name)}"), Limit(f"name {fold(name)}", 30, 30)]


def of_holder(secret: str) -> list[Limit]:
    """For a browser that the account knows. No stranger's guesses count against it."""
    return [Limit(f"holder {secret}")]


def of_account(user_id: int) -> list[Limit]:
    """For someone who is signed in."""
    return [Limit(f"account {user_id}")]


def _network(address: str) -> str:
    """One machine can have a whole /64 of IPv6 addresses."""
    return str(ip_network((address, 64), strict=False)) if ":" in address else address


def count(database: Database, limits: Sequence[Limit]) -> None:
    """Call this before checking a password. A refused guess is not counted, so the wait never grows."""
    with database.write() as connection:
        until = max(_put_off(connection, limit) - limit.at_once * limit.seconds for limit in limits)
        now = time.time()
        if (seconds := math.ceil(until - now)) > 0:
            raise Throttled(f"Too many wrong passwords. Try again in {counted(seconds, 'second')}.", seconds)
        credentials.sweep(connection, guesses.c.digest, guesses.c.forgotten_at < now)


def _put_off(connection: Connection, limit: Limit) -> float:
    now = time.time()
    later = case((guesses.c.forgotten_at > now, guesses.c.forgotten_at), else_=now) + limit.seconds
    insert = sqlite.insert if connection.dialect.name == "sqlite" else postgresql.insert
    statement = (
        insert(guesses)
        .values(digest=limit.digest, forgotten_at=now + limit.seconds)
        .on_conflict_do_update(index_elements=["digest"], set_={"forgotten_at": later})
        .returning(guesses.c.forgotten_at)
    )
    return float(connection.execute(statement).scalar_one())


def forget(connection: Connection, limits: Sequence[Limit]) -> None:
    # One by one, to lock the rows in the order that `count` does.
    for limit in limits:
        connection.execute(delete(guesses).where(guesses.c.digest == limit.digest))
