"""Carrying an import out: at once if it is small, and otherwise in the worker."""

import time
from collections.abc import Iterable, Sequence
from typing import BinaryIO

from sqlalchemy import Connection, delete, select

from skimcoat.app.library.messages import as_setting
from skimcoat.app.services.exchange.imports.intake import Intake
from skimcoat.app.services.exchange.imports.preview import Previewer
from skimcoat.app.services.exchange.imports.reading import Reading
from skimcoat.app.services.exchange.imports.staging import Staging, discard_staged
from skimcoat.app.services.exchange.imports.state import (
    FOR_THE_WORKER,
    Import,
    ImportOptions,
    ImportStatus,
    Limits,
    broken_off,
    create_import,
    get_import,
    go_on_uploading,
    list_imports,
    update_import,
)
from skimcoat.app.services.exchange.imports.uploads import (
    Upload,
    describe,
    in_reading_order,
    store_uploads,
    upload_streams,
)
from skimcoat.app.services.exchange.progress import BROKEN_OFF
from skimcoat.app.services.heartbeat import worker_is_running
from skimcoat.app.services.jobs import MOST_ATTEMPTS
from skimcoat.app.services.projects.holds import long_write
from skimcoat.app.services.projects.project import Project, load_project
from skimcoat.app.services.text import mended
from skimcoat.app.store.database import Database, refresh_statistics
from skimcoat.app.store.tables import annotations, copies, imports, items, projects
from skimcoat.models.errors import InputError, worded

_POLL_SECONDS = 0.1
_PATIENCE_SECONDS = 30
"""How long a caller waits for a worker that shows no sign of life."""


def start_import(
    database: Database,
    project: Project,
    files: Sequence[Upload],
    options: ImportOptions,
    limits: Limits,
    *,
    preview: bool,
) -> Import:
    """Hands the files to the worker."""
    files = in_reading_order(files)
    described = list(map(describe, files))
    with database.write() as connection:
        import_id = create_import(connection, project, described, options, limits)
    store_uploads(database, import_id, files)
    with database.write() as connection:
        go_on_uploading(
            connection, import_id, status=ImportStatus.CHECKING if preview else ImportStatus.PENDING
        )
        return get_import(connection, project, import_id)


def wait_for_import(database: Database, project: Project, job: Import) -> Import:
    """The import once the worker is done with it, or as it stands if there is no worker."""
    last_sign = time.monotonic()
    while job.status in FOR_THE_WORKER and time.monotonic() - last_sign < _PATIENCE_SECONDS:
        time.sleep(_POLL_SECONDS)
        with database.read() as connection:
            job = get_import(connection, project, job.id)
            last_sign = time.monotonic() if worker_is_running(connection) else last_sign
    return job


@worded(as_setting)
def import_now(
    database: Database, project: Project, files: Sequence[Upload], options: ImportOptions, limits: Limits
) -> Import:
    """A refusal is raised, and leaves no trace."""
    if done := _import_if_small(database, project, in_reading_order(files), options, limits):
        return done
    job = wait_for_import(
        database, project, start_import(database, project, files, options, limits, preview=False)
    )
    if job.status == ImportStatus.FAILED:
        with database.write() as connection:
            connection.execute(delete(imports).filter_by(id=job.id))
        raise InputError(job.error or "", choices=job.choices)
    return job


def _import_if_small(
    database: Database, project: Project, files: Sequence[Upload], options: ImportOptions, limits: Limits
) -> Import | None:
    """One chunk goes in one transaction, unless another import came first."""
    with database.read() as connection:
        earlier = list_imports(connection, project)
    reading = Reading(database, project, list(map(describe, files)), options, limits, earlier)
    chunk = next(reading.chunks(file.stream for file in files))
    if not reading.finished:
        return None
    with long_write(database) as write:
        connection, project = write.connection, write.lock(project.id)
        waiting = any(job.status == ImportStatus.PENDING for job in earlier)
        if project.importing or waiting or list_imports(connection, project) != earlier:
            return None
        import_id, intake = (
            create_import(connection, project, reading.files, options, limits),
            Intake(connection, reading),
        )
        staging = Staging(connection, intake, import_id)
        staging.stage(connection, intake.sort(connection, chunk))
        staging.finish(write)
        return get_import(connection, project, import_id)


def projects_due_an_import(connection: Connection) -> list[int]:
    """Those with an import to work on, or with the remains of one."""
    waiting = select(imports.c.project_id).where(imports.c.status.in_(FOR_THE_WORKER) | broken_off())
    return list(connection.scalars(waiting.union(select(projects.c.id).where(projects.c.importing > 0))))


def run_next_import(database: Database, project_id: int) -> None:
    """Previews or carries out the project's oldest waiting import, from its start."""
    discard_staged(database, project_id)
    with database.write() as connection:
        dead = select(imports.c.id).filter_by(project_id=project_id).where(broken_off())
        for import_id in connection.scalars(dead.with_for_update()).all():
            update_import(connection, import_id, status=ImportStatus.FAILED, error_parts=[BROKEN_OFF])
        if not (job := _oldest_waiting(connection, project_id)):
            return
        project = load_project(connection, project_id)
        intake = Intake(
            connection,
            Reading(database, project, job.files, job.options, job.limits, list_imports(connection, project)),
        )
        staging = Staging(connection, intake, job.id) if job.status == ImportStatus.PENDING else None
    try:
        streams = upload_streams(database, job.id, len(job.files))
        if staging:
            _store(database, intake, staging, streams)
        else:
            _preview(database, intake, job.id, streams)
    except InputError as error:
        discard_staged(database, project_id)
        with database.write() as connection:
            _fail(connection, job, error)


def give_up_import(connection: Connection, project_id: int, _error: str) -> None:
    if job := _oldest_waiting(connection, project_id):
        message = f"The worker failed {MOST_ATTEMPTS} times on this import. Its log has the cause."
        _fail(connection, job, InputError(message))


def _oldest_waiting(connection: Connection, project_id: int) -> Import | None:
    waiting = select(imports).where(imports.c.project_id == project_id, imports.c.status.in_(FOR_THE_WORKER))
    row = connection.execute(waiting.order_by(imports.c.id).limit(1)).first()
    return Import.model_validate(row) if row else None


def _fail(connection: Connection, job: Import, error: InputError) -> None:
    status = ImportStatus.HELD if job.status == ImportStatus.CHECKING else ImportStatus.FAILED
    parts = [mended(part) if isinstance(part, str) else part for part in error.args]
    update_import(connection, job.id, status=status, error_parts=parts, choices=list(error.choices))


def _preview(database: Database, intake: Intake, import_id: int, streams: Iterable[BinaryIO]) -> None:
    reading = intake.reading
    reading.previewer = previewer = Previewer(reading.project.task)
    for chunk in reading.chunks(streams):
        with database.read() as connection:
            intake.sort(connection, chunk)
        with database.write() as connection:
            update_import(connection, import_id, progress=reading.progress)
    preview = previewer.result(reading.project.labels, intake.new_for_evaluation, intake.refused)
    preview.documents, preview.divided_documents = intake.documents.whole, intake.documents.divided
    with database.write() as connection:
        update_import(
            connection,
            import_id,
            status=ImportStatus.HELD,
            files=[file.model_dump() for file in reading.files],
            preview=preview.model_dump(),
            **intake.outcome.model_dump(),
        )


def _store(database: Database, intake: Intake, staging: Staging, streams: Iterable[BinaryIO]) -> None:
    for chunk in intake.reading.chunks(streams):
        with database.read() as connection:
            found = intake.sort(connection, chunk)
        with database.write() as connection:
            staging.stage(connection, found)
    with database.write() as connection:
        refresh_statistics(connection, items, annotations, copies)
    with long_write(database) as write:
        staging.finish(write)
