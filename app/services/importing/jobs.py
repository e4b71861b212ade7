"""An import's settings and state."""

import time
from collections.abc import Sequence
from enum import StrEnum

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection, delete, insert, select, update

from skimcoat.app.services import projects
from skimcoat.app.services.errors import Conflict, NotFound
from skimcoat.app.services.importing.preview import Preview
from skimcoat.app.services.projects import Project
from skimcoat.app.services.text import Text
from skimcoat.app.settings import Settings
from skimcoat.app.store.database import Database
from skimcoat.app.store.tables import imports, uploads
from skimcoat.models.errors import Choice

_KEPT_SECONDS = 24 * 3600


class Mode(StrEnum):
    """What a file is imported as."""

    POOL = "pool"
    LABELLED = "labelled"
    TEST = "test"


class State(StrEnum):
    UPLOADING = "uploading"
    CHECKING = "checking"
    """The worker is reading it for a preview."""
    HELD = "held"
    """Previewed, or found wanting. It waits for the lead."""
    PENDING = "pending"
    DONE = "done"
    FAILED = "failed"


FOR_THE_WORKER = (State.CHECKING, State.PENDING)


class ImportOptions(BaseModel):
    """A mistyped one is refused: ignored, it could turn a test set into training items."""

    model_config = ConfigDict(extra="forbid", validate_by_name=True)

    mode: Mode | None = Field(
        None, alias="as", description="Left out, the file says which items are labelled."
    )
    format: Text | None = Field(None, description="Left out, it follows from the file.")
    encoding: Text | None = Field(None, description="UTF-8 by default.")
    label_column: Text | None = Field(None, description="A number from 1, a header, or upos or xpos.")
    text_column: Text | None = Field(None, description="In a table: a number from 1, or a header.")


class Limits(BaseModel):
    max_tokens: int
    max_bytes: int

    @classmethod
    def of(cls, settings: Settings) -> "Limits":
        return cls(max_tokens=settings.max_tokens, max_bytes=settings.max_file_bytes)


class File(BaseModel):
    name: str
    size: int
    digest: str = Field(description="SHA-256.")
    format: str | None = None
    records: int = 0


class Outcome(BaseModel):
    added: int = Field(0, description="New items.")
    labelled: int = Field(0, description="Of the new items, those with a label.")
    attached: int = Field(0, description="Labels given to items that the project already had.")
    outranked: int = Field(
        0, description="Labels not taken, since the project's stands or must be a person's."
    )
    duplicates: int = Field(0, description="Records that the project already had.")
    held_out: int = Field(
        0, description="Labelled training items that became evaluation items, as copies of some."
    )


class Import(Outcome):
    model_config = ConfigDict(from_attributes=True)

    id: int
    status: State
    files: list[File]
    options: ImportOptions
    progress: float = Field(description="The share of the files that the worker has read.")
    error: str | None
    choices: list[Choice] = Field(description="Where a file is ambiguous, the settings that would decide it.")
    preview: Preview | None
    created_at: float

    @property
    def title(self) -> str:
        first, others = self.files[0].name, len(self.files) - 1
        return f"{first} and {others:,} more" if others else first


def create(
    connection: Connection, project: Project, files: Sequence[File], options: ImportOptions, limits: Limits
) -> int:
    abandoned = (
        imports.c.status.in_((State.UPLOADING, State.HELD)),
        imports.c.created_at < time.time() - _KEPT_SECONDS,
    )
    connection.execute(delete(imports).where(*abandoned))
    statement = insert(imports).values(
        project_id=projects.reload(connection, project.id).id,
        status=State.UPLOADING,
        files=[file.model_dump() for file in files],
        options=options.model_dump(by_alias=True),
        limits=limits.model_dump(),
        created_at=time.time(),
    )
    return int(connection.execute(statement.returning(imports.c.id)).scalar_one())


def get_import(connection: Connection, project: Project, import_id: int) -> Import:
    if row := connection.execute(select(imports).filter_by(id=import_id, project_id=project.id)).first():
        return Import.model_validate(row)
    raise NotFound(f"The project has no import {import_id}.")


def list_imports(connection: Connection, project: Project) -> list[Import]:
    query = select(imports).where(imports.c.project_id == project.id, imports.c.status != State.UPLOADING)
    return list(map(Import.model_validate, connection.execute(query.order_by(imports.c.id.desc()))))


def change(connection: Connection, import_id: int, **values: object) -> None:
    if not connection.execute(update(imports).filter_by(id=import_id).values(**values)).rowcount:
        raise NotFound("The import was removed.")
    if values.get("status") in (State.DONE, State.FAILED):
        connection.execute(delete(uploads).filter_by(import_id=import_id))


def go_on(database: Database, project: Project, import_id: int, options: ImportOptions | None) -> Import:
    """Preview a held import again with other options or, with none, carry it out."""
    with database.write() as connection:
        job = get_import(connection, projects.reload(connection, project.id), import_id)
        if job.status != State.HELD:
            raise Conflict(f"Import {job.id} is {job.status}, and waits for no answer.")
        if job.error and options is None:
            raise Conflict(job.error)
        change(
            connection,
            job.id,
            status=State.CHECKING if options else State.PENDING,
            options=(options or job.options).model_dump(by_alias=True),
            progress=0,
            attempts=0,
            error=None,
            choices=[],
            preview=None,
        )
        return get_import(connection, project, job.id)
