"""Erasing items, in one transaction."""

import time
from collections.abc import Sequence

from pydantic import BaseModel, Field
from sqlalchemy import Connection, delete, exists, insert, select

from skimcoat.app.services.corpus.copies import copies_of, refresh_content
from skimcoat.app.services.corpus.items import Item, Status, extra_of
from skimcoat.app.services.erasure.records import Erasure, list_erasures
from skimcoat.app.services.erasure.scope import Wanted, items_to_erase, repeats_of
from skimcoat.app.services.erasure.traces import remove_derived, remove_quotations, words_of
from skimcoat.app.services.erasure.wiping import RETRY_SECONDS, wipe
from skimcoat.app.services.errors import Conflict
from skimcoat.app.services.exchange.imports.state import FOR_THE_WORKER
from skimcoat.app.services.ledger.erasure import erase_entries
from skimcoat.app.services.ledger.writer import settle_items
from skimcoat.app.services.projects.members import Member
from skimcoat.app.services.projects.project import Project, load_project, request_round
from skimcoat.app.store.database import Database
from skimcoat.app.store.tables import copies, erasures, imports
from skimcoat.selection.reasons import counted

_MOST_SHOWN = 20
_SHOWN_CHARACTERS = 240


class ErasedItem(BaseModel):
    id: int
    text: str = Field(description="Its start.")


class ErasurePreview(BaseModel):
    count: int = Field(description="Items, with those that a repair split from them or joined to them.")
    labelled: int
    first: list[ErasedItem]
    repeats: list[int] = Field(description="Other items with the same tokens. They stay.")


def preview_erasure(connection: Connection, project: Project, wanted: Wanted) -> ErasurePreview:
    erased = items_to_erase(connection, project, wanted)
    return ErasurePreview(
        count=len(erased),
        labelled=_labelled(erased),
        first=[ErasedItem(id=item.id, text=_start_of(connection, item)) for item in erased[:_MOST_SHOWN]],
        repeats=repeats_of(connection, project, erased),
    )


def erase(database: Database, lead: Member, wanted: Wanted) -> Erasure:
    # Alone, so that no job is between its check for an erasure and its commit.
    with database.write(alone=True) as connection:
        project = load_project(connection, lead.project.id)
        _check_no_import(connection, project)
        erased = items_to_erase(connection, project, wanted)
        if wanted.count not in (None, len(erased)):
            raise Conflict(
                f"That is {counted(len(erased), 'item')} now, and not {wanted.count:,}, "
                "so nothing was erased. Look at them again."
            )
        record = _record(connection, lead, wanted, erased)
        words = words_of(connection, erased)
        erase_entries(connection, project, {item.id for item in erased})
        if wanted.document:
            _remove_repeated_records(connection, project, wanted.document)
        remove_quotations(connection, load_project(connection, project.id), words)
        remove_derived(connection, project, words)
        request_round(connection, project.id)
    wipe(database)
    with database.read() as connection:
        return next(each for each in list_erasures(connection, project) if each.id == record)


def _check_no_import(connection: Connection, project: Project) -> None:
    waiting = exists().where(imports.c.project_id == project.id, imports.c.status.in_(FOR_THE_WORKER))
    if project.importing or connection.scalar(select(waiting)):
        raise Conflict("An import is under way, and may hold the same text. Erase when it has finished.")


def _record(connection: Connection, lead: Member, wanted: Wanted, erased: Sequence[Item]) -> int:
    further = copies_of(connection, lead.project, (item.id for item in erased))
    given = [item.source_id for item in erased]
    given += (record.source_id for records in further.values() for record in records)
    record = insert(erasures).values(
        project_id=lead.project.id,
        user_id=lead.user.id,
        created_at=time.time(),
        document=wanted.document,
        items=len(erased),
        labelled=_labelled(erased),
        source_ids=list(dict.fromkeys(each for each in given if each is not None)),
        wipe_at=time.time() + RETRY_SECONDS,
    )
    return int(connection.execute(record.returning(erasures.c.id)).scalar_one())


def _remove_repeated_records(connection: Connection, project: Project, document: str) -> None:
    """A sentence that an earlier document has too stays that one's item, without this one's fields."""
    records = delete(copies).filter_by(project_id=project.id, document=document)
    kept = set(connection.scalars(records.returning(copies.c.item_id)))
    refresh_content(connection, project, kept)
    settle_items(connection, project.id, kept)


def _labelled(erased: Sequence[Item]) -> int:
    return sum(item.status in (Status.LABELLED, Status.DISPUTED) for item in erased)


def _start_of(connection: Connection, item: Item) -> str:
    text = str(extra_of(connection, item.id).get("text") or " ".join(item.tokens)).strip()
    return text[:_SHOWN_CHARACTERS] + " …" * (len(text) > _SHOWN_CHARACTERS)
