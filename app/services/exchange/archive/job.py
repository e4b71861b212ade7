"""Importing an archive as the worker's job, for the New project page."""

from concurrent.futures import Executor
from typing import IO

from sqlalchemy import Connection, delete

from skimcoat.app.services.errors import Conflict
from skimcoat.app.services.exchange.archive.people import Decisions
from skimcoat.app.services.exchange.archive.reader import Archive
from skimcoat.app.services.exchange.archive.restore import Restored, restore
from skimcoat.app.services.exchange.imports.state import Limits
from skimcoat.app.services.exchange.progress import Progress
from skimcoat.app.services.exchange.transfers import (
    Transfer,
    TransferStatus,
    create_transfer,
    drop_file,
    get_transfer,
    run_transfer,
    store_file,
    stored_file,
    update_transfer,
)
from skimcoat.app.services.jobs import JobKind
from skimcoat.app.services.text import read_name
from skimcoat.app.store.database import Database
from skimcoat.app.store.tables import transfers


def start_archive_import(database: Database, stream: IO[bytes], decisions: Decisions, limits: Limits) -> int:
    """A file that is no archive at all is refused here."""
    _check_name(decisions)
    Archive(stream, limits.max_bytes)
    options = {"decisions": decisions.model_dump(), "limits": limits.model_dump()}
    with database.write() as connection:
        transfer_id = create_transfer(connection, JobKind.ARCHIVE, TransferStatus.UPLOADING, options=options)
    store_file(database, transfer_id, stream)
    with database.write() as connection:
        update_transfer(connection, transfer_id, status=TransferStatus.PENDING)
    return transfer_id


def resume_archive_import(database: Database, transfer_id: int, decisions: Decisions) -> None:
    _check_name(decisions)
    with database.write() as connection:
        transfer = get_transfer(connection, JobKind.ARCHIVE, id=transfer_id)
        if transfer.status != TransferStatus.HELD:
            raise Conflict("This import waits for no answer any more. Reload the page.")
        options = transfer.options | {"decisions": decisions.model_dump()}
        update_transfer(
            connection, transfer_id, status=TransferStatus.PENDING, options=options, attempts=0, stage=None
        )


def _check_name(decisions: Decisions) -> None:
    if decisions.name:
        read_name(decisions.name, "project")


def stop_archive_import(database: Database, transfer_id: int) -> None:
    with database.write() as connection:
        unfinished = delete(transfers).where(transfers.c.status != TransferStatus.DONE)
        if not connection.execute(unfinished.filter_by(id=transfer_id, kind=JobKind.ARCHIVE)).rowcount:
            get_transfer(connection, JobKind.ARCHIVE, id=transfer_id)
            raise Conflict("The archive had already been imported.")


def run_archive_import(database: Database, transfer_id: int, executor: Executor) -> None:
    def finish(connection: Connection, restored: Restored) -> None:
        people = [person._asdict() for person in restored.people]
        update_transfer(
            connection, transfer_id, status=TransferStatus.DONE, project_id=restored.project.id, result=people
        )
        drop_file(connection, transfer_id)

    def work(transfer: Transfer, progress: Progress) -> None:
        decisions, limits = Decisions(**transfer.options["decisions"]), Limits(**transfer.options["limits"])
        with stored_file(database, transfer_id) as file:
            restore(database, executor, file, decisions, limits, progress, finish)

    run_transfer(database, transfer_id, work)
