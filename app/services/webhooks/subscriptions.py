"""Adding, listing, resuming and removing a project's webhooks."""

import logging
import secrets
import time
from base64 import b64encode

import httpx2
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection, delete, insert, select, update

from skimcoat.app.services.errors import Conflict, NotFound
from skimcoat.app.services.projects.announcements import Event
from skimcoat.app.services.projects.project import Project, load_project
from skimcoat.app.services.text import Text
from skimcoat.app.services.webhooks.advice_changes import present_advice
from skimcoat.app.store.database import Database
from skimcoat.app.store.tables import webhooks
from skimcoat.models.errors import InputError, quoted

MOST_WEBHOOKS = 20
LONGEST_URL = 2000
_KEY_BYTES = 32

log = logging.getLogger(__name__)


class NewWebhook(BaseModel):
    model_config = ConfigDict(extra="forbid")

    url: Text = Field(max_length=LONGEST_URL, description="Where the worker posts each event.")
    events: list[Event] = Field(list(Event), description="Left out, all of them.")


class Webhook(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: int
    url: str
    events: list[Event]
    created_at: float
    paused: bool = Field(description="By a restore. Its messages wait until it is resumed.")


class AddedWebhook(Webhook):
    secret: str = Field(description="For the receiver to check signatures with. It is not shown again.")


_WEBHOOKS = select(*(webhooks.c[name] for name in Webhook.model_fields)).order_by(webhooks.c.id)


def add_webhook(database: Database, project: Project, new: NewWebhook) -> AddedWebhook:
    url, key = _read_url(new.url), secrets.token_bytes(_KEY_BYTES)
    if not (events := [event for event in Event if event in new.events]):
        raise InputError("Choose at least one event.")
    with database.write() as connection:
        project = load_project(connection, project.id)
        if len(list_webhooks(connection, project)) >= MOST_WEBHOOKS:
            raise Conflict(f"A project has {MOST_WEBHOOKS} webhooks at most. Remove one first.")
        row = {"project_id": project.id, "url": url, "events": events, "signing_key": key}
        if Event.ADVICE_CHANGED in events:
            row |= present_advice(connection, project)[1]
        added = insert(webhooks).values(**row, created_at=time.time()).returning(webhooks.c.id)
        webhook = get_webhook(connection, project, connection.execute(added).scalar_one())
    # An address can hold a secret of the receiver's, so the log has only the number.
    log.info("Webhook %d was added to %r.", webhook.id, project.name)
    return AddedWebhook(**dict(webhook), secret=f"whsec_{b64encode(key).decode()}")


def _read_url(typed: str) -> str:
    typed = typed.strip()
    try:
        url = httpx2.URL(typed)
        fits = url.scheme in ("http", "https") and url.host and 0 < (url.port or 1) < 2**16
    except (httpx2.InvalidURL, UnicodeError):
        fits = False
    if not fits or any(map(str.isspace, typed)):
        raise InputError(f"{quoted(typed)} is not an address like https://pipeline.example.org/skimcoat.")
    return typed


def list_webhooks(connection: Connection, project: Project) -> list[Webhook]:
    return list(map(Webhook.model_validate, connection.execute(_WEBHOOKS.filter_by(project_id=project.id))))


def get_webhook(connection: Connection, project: Project, webhook_id: int) -> Webhook:
    if row := connection.execute(_WEBHOOKS.filter_by(project_id=project.id, id=webhook_id)).first():
        return Webhook.model_validate(row)
    raise NotFound(f"The project has no webhook {webhook_id}. It may have been removed.")


def resume_webhook(database: Database, project: Project, webhook_id: int) -> Webhook:
    with database.write() as connection:
        get_webhook(connection, load_project(connection, project.id), webhook_id)
        connection.execute(update(webhooks).filter_by(id=webhook_id).values(paused=False))
        return get_webhook(connection, project, webhook_id)


def remove_webhook(database: Database, project: Project, webhook_id: int) -> None:
    """Its waiting messages and its log go with it."""
    with database.write() as connection:
        get_webhook(connection, load_project(connection, project.id), webhook_id)
        connection.execute(delete(webhooks).filter_by(id=webhook_id))
    log.info("Webhook %d was removed from %r.", webhook_id, project.name)
