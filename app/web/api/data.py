"""Files in and out."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from tempfile import TemporaryFile
from typing import Annotated, BinaryIO, cast

from fastapi import APIRouter, Query, Response, UploadFile
from fastapi.responses import StreamingResponse
from pydantic import Field

from skimcoat.app.services import exports, imports
from skimcoat.app.services.exports import View
from skimcoat.app.services.imports import Import, ImportOptions
from skimcoat.app.services.ingest import Mode
from skimcoat.app.web.access import API, Id, Lead, Service
from skimcoat.app.web.downloads import attachment
from skimcoat.app.web.rendering import project_url
from skimcoat.models.formats import writer_for

router = APIRouter(prefix="/projects/{project}", tags=["Data"])


class PolledImport(Import):
    url: str = Field(description="Where to ask how the import stands.")


def _polled(lead: Lead, job: Import) -> PolledImport:
    return PolledImport(**job.model_dump(), url=f"{API}{project_url(lead.project)}/imports/{job.id}")


@router.post("/imports", responses={202: {"model": PolledImport, "description": "Accepted; poll `url`."}})
def import_file(
    service: Service,
    lead: Lead,
    file: UploadFile,
    response: Response,
    mode: Annotated[
        Mode | None, Query(alias="as", description="Left out, the file says which items are labelled.")
    ] = None,
    wait: Annotated[bool, Query(description="Answer when the import has finished.")] = False,
    format: Annotated[str | None, Query(description="Left out, it follows from the file.")] = None,
    encoding: Annotated[str | None, Query(description="UTF-8 by default.")] = None,
    label_column: Annotated[str | None, Query(description="A number from 1, or upos or xpos.")] = None,
) -> PolledImport:
    """Adds a file's items: all of them, or none. For leads."""
    options = ImportOptions(
        mode=mode,
        format=format,
        encoding=encoding,
        label_column=label_column,
        max_tokens=service.settings.max_tokens,
    )
    start = imports.import_now if wait else imports.import_later
    job = _polled(lead, start(service.database, lead.project, file.filename or "upload", file.file, options))
    if not wait:
        response.status_code = 202
        response.headers["Location"] = job.url
    return job


@router.get("/imports/{number}")
def get_import(service: Service, lead: Lead, number: Id) -> PolledImport:
    """How an import stands. For leads."""
    return _polled(lead, imports.get_import(service.database, lead.project, number))


@router.get("/export", response_class=Response)
def export(service: Service, lead: Lead, format: str = "jsonl", view: View = View.RESOLVED) -> Response:
    """The labelled items in import order, less those that the header `Skimcoat-Disputed` counts."""
    project = lead.project
    writer = writer_for(format, project.task)
    # Written in full first, so that a refusal is an error and never a short file.
    with ExitStack() as on_failure:
        file = cast(BinaryIO, on_failure.enter_context(TemporaryFile()))
        exports.write_export(service.database, project, writer, view, file)
        on_failure.pop_all()
    headers = attachment(project.name + writer.suffixes[0])
    headers |= {"Content-Length": str(file.tell()), "Skimcoat-Disputed": str(project.disputed)}
    return StreamingResponse(_send_and_close(file), headers=headers, media_type="text/plain; charset=utf-8")


def _send_and_close(file: BinaryIO) -> Iterator[bytes]:
    with file:
        file.seek(0)
        yield from iter(partial(file.read, 1 << 20), b"")
