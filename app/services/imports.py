"""Importing a file, at once or in the background. Either all of it is stored, or none."""

import hashlib
import re
import time
from collections.abc import Sequence
from enum import StrEnum
from functools import partial
from tempfile import TemporaryFile
from typing import Any, BinaryIO, cast

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection, delete, exists, func, insert, select, update

from skimcoat.app.services import ingest, projects, reserve
from skimcoat.app.services.errors import Conflict, NotFound
from skimcoat.app.services.ingest import Delivery, Mode, Outcome
from skimcoat.app.services.label_sets import LabelsFrom
from skimcoat.app.services.projects import Project
from skimcoat.app.store.database import AnyRow, Database
from skimcoat.app.store.tables import annotations, imports, items, uploads
from skimcoat.models.errors import InputError
from skimcoat.models.formats import read_stream
from skimcoat.models.protocols import ReadOptions

_PART_BYTES = 4 << 20
# Readers' messages name the command line's options.
_PARAMETERS = {
    "--format": "the setting format",
    "--encoding": "the setting encoding",
    "--label-column": "the setting label_column",
    "--labelled": "as=labelled",
    "--unlabelled": "as=pool",
}
_FLAG = re.compile("|".join(_PARAMETERS))


class Status(StrEnum):
    PENDING = "pending"
    DONE = "done"
    FAILED = "failed"


class ImportOptions(BaseModel):
    mode: Mode | None = None
    format: str | None = None
    encoding: str | None = None
    label_column: str | None = None
    max_tokens: int


class Import(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: int
    filename: str
    status: Status
    added: int = Field(description="New items.")
    labelled: int = Field(description="Of the new items, those with a label.")
    attached: int = Field(description="Labels given to items that the project already had.")
    outranked: int = Field(description="Labels not taken, since people here have labelled those items.")
    held_out: int = Field(
        description="Labelled training items that became evaluation items, as copies of some."
    )
    duplicates: int = Field(description="Records that the project already had.")
    error: str | None


def import_now(
    database: Database, project: Project, filename: str, stream: BinaryIO, options: ImportOptions
) -> Import:
    digest = _digest(stream)
    delivery = _read(project, filename, stream, options)
    with database.write() as connection:
        import_id = _register(connection, project, filename, digest, options)
        _finish(connection, _row(connection, import_id), delivery)
        return Import.model_validate(_row(connection, import_id))


def import_later(
    database: Database, project: Project, filename: str, stream: BinaryIO, options: ImportOptions
) -> Import:
    """Keep the file in the database, where a worker on any machine finds it."""
    digest = _digest(stream)
    with database.write() as connection:
        import_id = _register(connection, project, filename, digest, options)
        for part, content in enumerate(iter(partial(stream.read, _PART_BYTES), b"")):
            connection.execute(insert(uploads).values(import_id=import_id, part=part, content=content))
        return Import.model_validate(_row(connection, import_id))


def get_import(database: Database, project: Project, import_id: int) -> Import:
    with database.read() as connection:
        row = connection.execute(select(imports).filter_by(id=import_id, project_id=project.id)).first()
    if row is None:
        raise NotFound(f"The project has no import {import_id}.")
    return Import.model_validate(row)


def list_imports(database: Database, project: Project) -> Sequence[AnyRow]:
    query = select(imports).where(imports.c.project_id == project.id).order_by(imports.c.id.desc())
    with database.read() as connection:
        return connection.execute(query).all()


def remove_import(database: Database, project: Project, import_id: int) -> None:
    """Take back the items that an import added, unless people's work would go with them."""
    job, added = get_import(database, project, import_id), items.c.import_id == import_id
    with database.write() as connection:
        project = projects.reload(connection, project.id)
        by_people = exists().where(
            added, annotations.c.item_id == items.c.id, annotations.c.user_id.is_not(None)
        )
        if connection.scalar(select(by_people)):
            raise Conflict(f"People have labelled items of {job.filename}, so it cannot be removed.")
        if job.attached:
            raise Conflict(f"{job.filename} gave labels to other files' items, so it cannot be removed.")
        total, labelled, test, aside = connection.execute(
            select(
                func.count(),
                func.count(items.c.label),
                func.count().filter(items.c.chosen_by == "test"),
                func.count().filter(items.c.status == "aside"),
            ).where(added)
        ).one()
        connection.execute(delete(imports).filter_by(id=import_id))
        revision = project.revision + 1
        projects.change(
            connection,
            project,
            items=project.items - (total - aside),
            aside=project.aside - aside,
            labelled=project.labelled - labelled,
            test_items=project.test_items - test,
            revision=revision,
            curve_revision=revision if labelled else project.curve_revision,
        )
        if project.items + project.aside == total and project.labels_from == LabelsFrom.FILES:
            projects.change(connection, project, labels=[], labels_from=LabelsFrom.ANNOTATORS)
        if test:
            reserve.redraw(connection, project.id, projects.reload(connection, project.id).reserved_share)
        projects.request_round(connection, project.id)


def projects_with_pending(connection: Connection) -> list[int]:
    return list(connection.scalars(select(imports.c.project_id).filter_by(status=Status.PENDING).distinct()))


def run_next(database: Database, project_id: int, most_attempts: int) -> None:
    """Carry out the project's oldest pending import."""
    pending = select(imports).filter_by(project_id=project_id, status=Status.PENDING).order_by(imports.c.id)
    with database.write() as connection:
        project, job = projects.reload(connection, project_id), connection.execute(pending.limit(1)).one()
        if job.attempts >= most_attempts:
            _close(
                connection,
                job.id,
                Status.FAILED,
                error=f"The worker failed {job.attempts} times on this file.",
            )
            return
        connection.execute(update(imports).filter_by(id=job.id).values(attempts=job.attempts + 1))
    try:
        with TemporaryFile() as file:
            with database.read() as connection:
                parts = select(uploads.c.content).filter_by(import_id=job.id).order_by(uploads.c.part)
                file.writelines(connection.scalars(parts.execution_options(yield_per=1)))
            file.seek(0)
            delivery = _read(project, job.filename, cast(BinaryIO, file), ImportOptions(**job.options))
        with database.write() as connection:
            _finish(connection, job, delivery)
    except InputError as error:
        with database.write() as connection:
            _close(connection, job.id, Status.FAILED, error=str(error))


def _digest(stream: BinaryIO) -> str:
    digest = hashlib.file_digest(cast(Any, stream), "sha256").hexdigest()
    stream.seek(0)
    return digest


def _read(project: Project, filename: str, stream: BinaryIO, options: ImportOptions) -> Delivery:
    reading = ReadOptions(
        labelled=None if options.mode is None else options.mode is not Mode.POOL,
        **options.model_dump(exclude={"mode"}),
    )
    try:
        return ingest.prepare(
            project, filename, read_stream(stream, filename, project.task, reading), options.mode
        )
    except InputError as error:
        raise InputError(_FLAG.sub(lambda flag: _PARAMETERS[flag[0]], str(error))) from None


def _row(connection: Connection, import_id: int) -> AnyRow:
    return connection.execute(select(imports).filter_by(id=import_id)).one()


def _register(
    connection: Connection, project: Project, filename: str, digest: str, options: ImportOptions
) -> int:
    statement = insert(imports).values(
        project_id=projects.reload(connection, project.id).id,
        filename=filename,
        digest=digest,
        options=options.model_dump(),
        status=Status.PENDING,
        created_at=time.time(),
    )
    return int(connection.execute(statement.returning(imports.c.id)).scalar_one())


def _finish(connection: Connection, job: AnyRow, delivery: Delivery) -> None:
    project = projects.reload(connection, job.project_id)
    if _row(connection, job.id).status != Status.PENDING:
        return
    same_file = select(imports.c.options).filter_by(
        project_id=project.id, digest=job.digest, status=Status.DONE
    )
    earlier = connection.scalars(same_file).all()
    if any(options["label_column"] != job.options["label_column"] for options in earlier):
        raise Conflict(
            f"{job.filename} was imported before, with another label column. Remove that import first."
        )
    if job.options in earlier:
        outcome = Outcome(duplicates=len(delivery.arrivals))
    else:
        outcome = ingest.store(connection, project, job.id, delivery)
    _close(connection, job.id, Status.DONE, **outcome._asdict())


def _close(connection: Connection, import_id: int, status: Status, **results: object) -> None:
    connection.execute(update(imports).filter_by(id=import_id).values(status=status, **results))
    connection.execute(delete(uploads).filter_by(import_id=import_id))
