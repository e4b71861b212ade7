"""Carrying an import out: at once if it is small, and otherwise in the worker."""

import time
from collections.abc import Iterable, Sequence
from typing import BinaryIO

from sqlalchemy import Connection, delete, select

from skimcoat.app.services import heartbeat, projects
from skimcoat.app.services.importing import jobs, staging, uploads
from skimcoat.app.services.importing.intake import Intake
from skimcoat.app.services.importing.jobs import FOR_THE_WORKER, Import, ImportOptions, Limits, State
from skimcoat.app.services.importing.preview import Previewer
from skimcoat.app.services.importing.reading import Reading
from skimcoat.app.services.importing.uploads import Upload
from skimcoat.app.services.projects import Project
from skimcoat.app.services.text import mended
from skimcoat.app.store import tables
from skimcoat.app.store.database import Database, refresh_statistics
from skimcoat.app.store.tables import imports
from skimcoat.models.errors import InputError

_POLL_SECONDS = 0.1
_PATIENCE_SECONDS = 30
"""How long a caller waits for a worker that shows no sign of life."""


def start(
    database: Database,
    project: Project,
    files: Sequence[Upload],
    options: ImportOptions,
    limits: Limits,
    *,
    preview: bool,
) -> Import:
    """Hand the files to the worker."""
    described = list(map(uploads.describe, files))
    with database.write() as connection:
        import_id = jobs.create(connection, project, described, options, limits)
    uploads.keep(database, import_id, files)
    with database.write() as connection:
        jobs.change(connection, import_id, status=State.CHECKING if preview else State.PENDING)
        return jobs.get_import(connection, project, import_id)


def wait_for(database: Database, project: Project, job: Import) -> Import:
    """The import once the worker is done with it, or as it stands if there is no worker."""
    last_sign = time.monotonic()
    while job.status in FOR_THE_WORKER and time.monotonic() - last_sign < _PATIENCE_SECONDS:
        time.sleep(_POLL_SECONDS)
        with database.read() as connection:
            job = jobs.get_import(connection, project, job.id)
            last_sign = time.monotonic() if heartbeat.worker_is_running(connection) else last_sign
    return job


def import_now(
    database: Database, project: Project, files: Sequence[Upload], options: ImportOptions, limits: Limits
) -> Import:
    """A refusal is raised, and leaves no trace."""
    if done := _import_if_small(database, project, files, options, limits):
        return done
    job = wait_for(database, project, start(database, project, files, options, limits, preview=False))
    if job.status == State.FAILED:
        with database.write() as connection:
            connection.execute(delete(imports).filter_by(id=job.id))
        raise InputError(job.error or "", choices=job.choices)
    return job


def _import_if_small(
    database: Database, project: Project, files: Sequence[Upload], options: ImportOptions, limits: Limits
) -> Import | None:
    """One chunk goes in one transaction, unless another import came first."""
    with database.read() as connection:
        earlier = jobs.list_imports(connection, project)
    reading = Reading(project, list(map(uploads.describe, files)), options, limits, earlier)
    chunk = next(reading.chunks(file.stream for file in files))
    if not reading.finished:
        return None
    with database.write() as connection:
        project = projects.reload(connection, project.id)
        if (
            project.importing
            or jobs.list_imports(connection, project) != earlier
            or any(job.status == State.PENDING for job in earlier)
        ):
            return None
        import_id = jobs.create(connection, project, reading.files, options, limits)
        intake = Intake(reading, import_id)
        intake.stage(connection, intake.sort(connection, chunk))
        intake.finish(connection)
        return jobs.get_import(connection, project, import_id)


def due_projects(connection: Connection) -> list[int]:
    """Those with an import to work on, or with the remains of one."""
    waiting = select(imports.c.project_id).where(imports.c.status.in_(FOR_THE_WORKER))
    return list(
        connection.scalars(waiting.union(select(tables.projects.c.id).where(tables.projects.c.importing > 0)))
    )


def run_next(database: Database, project_id: int, most_attempts: int) -> None:
    """Preview or carry out the project's oldest waiting import, from its start."""
    staging.discard(database, project_id)
    waiting = select(imports).where(imports.c.project_id == project_id, imports.c.status.in_(FOR_THE_WORKER))
    with database.write() as connection:
        project = projects.reload(connection, project_id)
        if not (row := connection.execute(waiting.order_by(imports.c.id).limit(1)).first()):
            return
        jobs.change(connection, row.id, attempts=row.attempts + 1)
        job = Import.model_validate(row)
        reading = Reading(
            project, job.files, job.options, Limits(**row.limits), jobs.list_imports(connection, project)
        )
    previewing = job.status == State.CHECKING
    try:
        if row.attempts >= most_attempts:
            raise InputError(f"The worker failed {row.attempts} times on this import. Its log has the cause.")
        carry_out = _preview if previewing else _store
        carry_out(database, job.id, reading, uploads.streams(database, job.id, len(job.files)))
    except InputError as error:
        staging.discard(database, project_id)
        with database.write() as connection:
            state = State.HELD if previewing else State.FAILED
            jobs.change(
                connection, job.id, status=state, error=mended(str(error)), choices=list(error.choices)
            )


def _preview(database: Database, import_id: int, reading: Reading, streams: Iterable[BinaryIO]) -> None:
    intake = Intake(reading, import_id)
    reading.previewer = previewer = Previewer(reading.project.task)
    evaluation = 0
    for chunk in reading.chunks(streams):
        with database.read() as connection:
            evaluation += intake.for_evaluation(intake.sort(connection, chunk))
        with database.write() as connection:
            jobs.change(connection, import_id, progress=reading.progress)
    with database.write() as connection:
        jobs.change(
            connection,
            import_id,
            status=State.HELD,
            files=[file.model_dump() for file in reading.files],
            preview=previewer.result(reading.project.labels, evaluation).model_dump(),
            **intake.expected().model_dump(),
        )


def _store(database: Database, import_id: int, reading: Reading, streams: Iterable[BinaryIO]) -> None:
    intake = Intake(reading, import_id)
    for chunk in reading.chunks(streams):
        with database.read() as connection:
            new = intake.sort(connection, chunk)
        with database.write() as connection:
            intake.stage(connection, new)
    with database.write() as connection:
        refresh_statistics(connection, tables.items, tables.annotations)
    with database.write() as connection:
        intake.finish(connection)
