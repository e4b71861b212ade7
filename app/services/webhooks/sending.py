"""The worker's sending of messages. Each webhook has a thread of its own, which holds no transaction."""

import asyncio
import json
import logging
import random
import socket
import ssl
import time
from datetime import UTC, datetime
from typing import NamedTuple

import httpx2
from sqlalchemy import ColumnElement, Connection, delete, select, update
from standardwebhooks.webhooks import Webhook as Signer

from skimcoat import __version__
from skimcoat.app.services.outbound import tls_context
from skimcoat.app.services.webhooks.delivery_log import KEPT, TEST
from skimcoat.app.store.database import Database
from skimcoat.app.store.tables import deliveries, webhooks
from skimcoat.models.structures import Json

_MINUTE, _HOUR = 60, 3600
RETRY_SECONDS = (
    5,
    30,
    2 * _MINUTE,
    10 * _MINUTE,
    30 * _MINUTE,
    *(hours * _HOUR for hours in (2, 5, 10, 24, 30)),
)
"""The wait after each failed attempt, three days in all."""
TIMEOUT_SECONDS = 15.0
"""For a whole attempt, up to the answer's headers."""
_JITTER = 0.1
_CAUSES: dict[type[BaseException], str] = {
    socket.gaierror: "The host name is unknown.",
    ssl.SSLCertVerificationError: "The receiver's certificate is not trusted.",
    ssl.SSLError: "The TLS handshake failed.",
    ConnectionRefusedError: "The connection was refused.",
}

log = logging.getLogger(__name__)


class _Message(NamedTuple):
    id: int
    message_id: str
    payload: dict[str, Json]
    attempts: int
    due_at: float
    url: str
    signing_key: bytes


class _Outcome(NamedTuple):
    status: int | None
    error: str | None


_MESSAGES = select(*deliveries.c[_Message._fields[:-2]], *webhooks.c[_Message._fields[-2:]]).join(webhooks)


def webhooks_due(connection: Connection) -> list[int]:
    return list(set(connection.scalars(select(deliveries.c.webhook_id).join(webhooks).where(_is_due()))))


def _is_due() -> ColumnElement[bool]:
    return (deliveries.c.due_at <= time.time()) & ~webhooks.c.paused


def send_due(database: Database, webhook_id: int) -> None:
    """An attempt is recorded after it is made, so a crash repeats a message and never loses one."""
    while message := _next_due(database, webhook_id):
        outcome = asyncio.run(_attempt(message))
        if outcome.error:
            log.warning("Delivery %d to webhook %d failed. %s", message.id, webhook_id, outcome.error)
        with database.write() as connection:
            _record(connection, message, outcome)
            _trim_log(connection, webhook_id)


def _next_due(database: Database, webhook_id: int) -> _Message | None:
    due = _MESSAGES.where(deliveries.c.webhook_id == webhook_id, _is_due())
    with database.read() as connection:
        row = connection.execute(due.order_by(deliveries.c.due_at, deliveries.c.id).limit(1)).first()
    return _Message._make(row) if row else None


async def _attempt(message: _Message) -> _Outcome:
    """A coroutine, since httpx's own timeouts start again with every byte that trickles in."""
    body, now = json.dumps(message.payload), datetime.now(UTC)
    headers = {
        "content-type": "application/json",
        "user-agent": f"Skimcoat/{__version__}",
        "webhook-id": message.message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Signer(bytes(message.signing_key)).sign(message.message_id, now, body),
    }
    try:
        async with (
            asyncio.timeout(TIMEOUT_SECONDS),
            httpx2.AsyncClient(timeout=None, follow_redirects=False, verify=tls_context()) as client,
            client.stream("POST", message.url, content=body, headers=headers) as response,
        ):
            status = response.status_code
    except TimeoutError:
        return _Outcome(None, f"No answer within {TIMEOUT_SECONDS:g} seconds.")
    # Whatever one address makes the libraries raise, the later messages must get their turn.
    except Exception as error:
        return _Outcome(None, _cause_of(error))
    if 300 <= status < 400:
        return _Outcome(status, f"The receiver answered {status}. Redirects are not followed.")
    return _Outcome(status, None if 200 <= status < 300 else f"The receiver answered {status}.")


def _cause_of(error: BaseException) -> str:
    """In our own words, since the libraries' can quote the address or the answer."""
    cause: BaseException | None = error
    while cause:
        if known := next((words for kind, words in _CAUSES.items() if isinstance(cause, kind)), None):
            return known
        cause = (
            cause.exceptions[0]
            if isinstance(cause, BaseExceptionGroup)
            else cause.__cause__ or cause.__context__
        )
    return f"The connection failed ({type(error).__name__})."


def _record(connection: Connection, message: _Message, outcome: _Outcome) -> None:
    """Unless someone has asked for it again meanwhile. A test is tried once, as someone waits for it."""
    now, due_at = time.time(), None
    if outcome.error and message.attempts < len(RETRY_SECONDS) and message.payload["type"] != TEST:
        due_at = now + RETRY_SECONDS[message.attempts] * random.uniform(1, 1 + _JITTER)
    attempted = update(deliveries).filter_by(id=message.id, due_at=message.due_at)
    connection.execute(
        attempted.values(attempts=message.attempts + 1, attempted_at=now, due_at=due_at, **outcome._asdict())
    )


def _trim_log(connection: Connection, webhook_id: int) -> None:
    finished = deliveries.c.webhook_id == webhook_id, deliveries.c.due_at.is_(None)
    surplus = select(deliveries.c.id).where(*finished).order_by(deliveries.c.attempted_at.desc()).offset(KEPT)
    connection.execute(delete(deliveries).where(*finished, deliveries.c.id.in_(surplus.correlate(None))))
