"""An import's settings and state."""

import time
from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, computed_field
from sqlalchemy import ColumnElement, Connection, and_, delete, insert, select, update

from skimcoat.app.library.messages import as_setting
from skimcoat.app.services.errors import Conflict, NotFound
from skimcoat.app.services.exchange.imports.preview import ImportPreview
from skimcoat.app.services.exchange.progress import SILENT_SECONDS
from skimcoat.app.services.projects.announcements import Event, announce
from skimcoat.app.services.projects.project import Project, load_project
from skimcoat.app.services.text import Text
from skimcoat.app.settings import Settings
from skimcoat.app.store.database import Database
from skimcoat.app.store.tables import imports, uploads
from skimcoat.models.errors import Choice, InputError, Option, join_message
from skimcoat.models.formats.suggested import source_named
from skimcoat.models.reading_report import Finding

_KEPT_SECONDS = 24 * 3600


class Mode(StrEnum):
    """What a file is imported as."""

    POOL = "pool"
    LABELLED = "labelled"
    TEST = "test"
    SUGGESTIONS = "suggestions"


class ImportStatus(StrEnum):
    UPLOADING = "uploading"
    CHECKING = "checking"
    """The worker is reading it for a preview."""
    HELD = "held"
    """Previewed, or found wanting. It waits for the lead."""
    PENDING = "pending"
    DONE = "done"
    FAILED = "failed"
    REMOVED = "removed"
    """Its row stays for the items that outlive it."""


FOR_THE_WORKER = (ImportStatus.CHECKING, ImportStatus.PENDING)


def _source_name(text: str) -> str:
    if not (name := source_named(text)):
        raise InputError("That is blank. Name the model, or leave the source out.")
    return name


class ImportOptions(BaseModel):
    """A mistyped one is refused: ignored, it could turn a test set into training items."""

    model_config = ConfigDict(extra="forbid", validate_by_name=True)

    mode: Mode | None = Field(
        None, alias="as", description="Left out, the file says which items are labelled."
    )
    source: Annotated[Text, Field(min_length=1, max_length=200), AfterValidator(_source_name)] | None = Field(
        None, description="The name of the model that the suggestions are from. Left out, the file's."
    )
    format: Text | None = Field(None, description="Left out, it follows from the file.")
    encoding: Text | None = Field(None, description="UTF-8 by default.")
    label_column: Text | None = Field(None, description="A number from 1, a header, or upos or xpos.")
    text_column: Text | None = Field(None, description="A number from 1, a header, or a JSON key.")
    label_names: Text | None = Field(None, description="For labels that are numbers: O,B-PER or 7=PER,8=LOC.")
    unit: Literal["document", "sentence"] | None = Field(
        None, description="What an item of raw text is. Left out, a text file's sentence, or a whole record."
    )
    overlaps: Literal["longest"] | None = Field(None, description="Of spans that overlap, keep the longest.")
    offsets: Literal["trust"] | None = Field(
        None, description="Take offsets that cut words, or differ from the file's quotes."
    )
    many_labels: Literal["keep"] | None = Field(
        None, description="Take more different labels than the project's model can learn."
    )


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
    tokens_digest: str | None = Field(None, description="Tells whether it is cut into the same tokens again.")
    report: list[Finding] = Field([], description="What reading it skipped, split, ignored or did not keep.")


class ImportOutcome(BaseModel):
    added: int = Field(0, description="New items.")
    labelled: int = Field(0, description="Of the new items, those with a label.")
    attached: int = Field(0, description="Labels given to items that the project already had.")
    outranked: int = Field(
        0, description="Labels not taken, since the project's stands or must be a person's."
    )
    disputed: int = Field(0, description="Labels that differ from another file's, and wait for a reviewer.")
    updated: int = Field(0, description="Records whose id was known, and whose other fields had changed.")
    suggested: int = Field(0, description="Suggestions, for new items and for those that were here.")
    duplicates: int = Field(0, description="Records that the project already had.")
    held_out: int = Field(
        0, description="Labelled training items that became evaluation items, as copies of some."
    )


class Import(ImportOutcome):
    model_config = ConfigDict(from_attributes=True)

    id: int
    status: ImportStatus
    files: list[File]
    options: ImportOptions
    limits: Limits = Field(exclude=True)
    progress: float = Field(description="The share of the files that the worker has read.")
    error_parts: list[str | Option] | None = Field(exclude=True)
    """The pages and REST each spell the options in their own way."""
    choices: list[Choice] = Field(description="Where a file is ambiguous, the settings that would decide it.")
    preview: ImportPreview | None
    created_at: float

    @computed_field  # type: ignore[prop-decorator]
    @property
    def error(self) -> str | None:
        return None if self.error_parts is None else join_message(self.error_parts, as_setting)

    @property
    def title(self) -> str:
        return title_of(self.files)


def title_of(files: Sequence[File]) -> str:
    return f"{files[0].name} and {len(files) - 1:,} more" if files[1:] else files[0].name


def create_import(
    connection: Connection, project: Project, files: Sequence[File], options: ImportOptions, limits: Limits
) -> int:
    abandoned = (
        imports.c.status == ImportStatus.HELD,
        imports.c.created_at < time.time() - _KEPT_SECONDS,
    )
    connection.execute(delete(imports).where(*abandoned))
    statement = insert(imports).values(
        project_id=load_project(connection, project.id).id,
        status=ImportStatus.UPLOADING,
        files=[file.model_dump() for file in files],
        options=options.model_dump(by_alias=True),
        limits=limits.model_dump(),
        created_at=time.time(),
    )
    return int(connection.execute(statement.returning(imports.c.id)).scalar_one())


def get_import(connection: Connection, project: Project, import_id: int) -> Import:
    if row := connection.execute(
        select(imports)
        .filter_by(id=import_id, project_id=project.id)
        .where(imports.c.status != ImportStatus.REMOVED)
    ).first():
        return Import.model_validate(row)
    raise NotFound(f"The project has no import {import_id}.")


def list_imports(connection: Connection, project: Project) -> list[Import]:
    query = select(imports).where(
        imports.c.project_id == project.id,
        imports.c.status.not_in((ImportStatus.UPLOADING, ImportStatus.REMOVED)),
    )
    return list(map(Import.model_validate, connection.execute(query.order_by(imports.c.id.desc()))))


def update_import(connection: Connection, import_id: int, **values: object) -> None:
    if values.get("status") in (ImportStatus.DONE, ImportStatus.FAILED):
        _announce_end(connection, import_id, values)
    if not connection.execute(update(imports).filter_by(id=import_id).values(**values)).rowcount:
        raise NotFound("The import was removed.")
    if values.get("status") in (ImportStatus.DONE, ImportStatus.FAILED):
        connection.execute(delete(uploads).filter_by(import_id=import_id))


def go_on_uploading(connection: Connection, import_id: int, **values: object) -> None:
    """An upload that shows no sign of life for a while is taken to have broken off."""
    alive = update(imports).filter_by(id=import_id, status=ImportStatus.UPLOADING)
    if not connection.execute(alive.values(created_at=time.time(), **values)).rowcount:
        raise NotFound("The upload was removed, or took too long. Send the file again.")


def broken_off() -> ColumnElement[bool]:
    return and_(
        imports.c.status == ImportStatus.UPLOADING, imports.c.created_at < time.time() - SILENT_SECONDS
    )


def _announce_end(connection: Connection, import_id: int, values: Mapping[str, object]) -> None:
    if project_id := connection.scalar(select(imports.c.project_id).filter_by(id=import_id)):
        counts = {name: values.get(name, 0) for name in ImportOutcome.model_fields}
        facts = {"import": import_id, "status": values["status"], **counts}
        announce(connection, load_project(connection, project_id), Event.IMPORT_FINISHED, facts)


def discard_preview(database: Database, project: Project, import_id: int) -> None:
    with database.write() as connection:
        job = get_import(connection, load_project(connection, project.id), import_id)
        if job.status not in (ImportStatus.CHECKING, ImportStatus.HELD):
            raise Conflict(
                f"{job.title} was imported after you opened its preview, so it was not discarded. "
                "You can remove it from the list of imported files."
            )
        connection.execute(delete(imports).filter_by(id=job.id))


def resume_import(
    database: Database,
    project: Project,
    import_id: int,
    options: ImportOptions | None,
    shown: ImportOptions | None = None,
) -> Import:
    """Preview a held import again with other options or, with none, carry it out.

    `shown` has the options of the preview that the lead confirms. Confirming that again changes nothing.
    """
    with database.write() as connection:
        job = get_import(connection, load_project(connection, project.id), import_id)
        if shown and shown != job.options:
            raise Conflict("This import's options changed after you opened the page. Check it again.")
        if shown and job.status in (ImportStatus.PENDING, ImportStatus.DONE):
            return job
        if job.status != ImportStatus.HELD:
            raise Conflict(f"Import {job.id} is {job.status}, and waits for no answer.")
        if job.error and options is None:
            raise Conflict(job.error)
        update_import(
            connection,
            job.id,
            status=ImportStatus.CHECKING if options else ImportStatus.PENDING,
            options=(options or job.options).model_dump(by_alias=True),
            progress=0,
            error_parts=None,
            choices=[],
            preview=None,
        )
        return get_import(connection, project, job.id)
