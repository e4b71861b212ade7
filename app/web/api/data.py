"""Importing files."""

from typing import Annotated

from fastapi import APIRouter, Query, Response, UploadFile
from pydantic import BaseModel, ConfigDict, Field

from skimcoat.app.services.exchange import derivation
from skimcoat.app.services.exchange.imports import removal, state
from skimcoat.app.services.exchange.imports.runner import import_now, start_import, wait_for_import
from skimcoat.app.services.exchange.imports.state import (
    FOR_THE_WORKER,
    Import,
    ImportOptions,
    Mode,
    resume_import,
)
from skimcoat.app.services.text import Text
from skimcoat.app.web.access import API, Id, Lead, Service
from skimcoat.app.web.api.import_bodies import RECORDS_BODY, JsonBody, uploads_in
from skimcoat.app.web.forms import Fields
from skimcoat.app.web.rendering import project_url
from skimcoat.models.errors import InputError, quoted

router = APIRouter(prefix="/projects/{project}", tags=["Data"])

_ACCEPTED = "Accepted; poll `url`."


class PolledImport(Import):
    url: str = Field(description="Where to ask how the import stands.")


class ImportParameters(ImportOptions):
    wait: bool = Field(False, description="Answer when the worker has finished.")
    preview: bool = Field(False, description="Only read the files, and hold them until `confirm`.")


class Derivation(BaseModel):
    model_config = ConfigDict(extra="forbid")

    source: Text = Field(description="A project whose task this one's items can come from.")
    mode: Mode | None = Field(None, alias="as")


def _polled(lead: Lead, job: Import, response: Response | None = None) -> PolledImport:
    url = f"{API}{project_url(lead.project)}/imports/{job.id}"
    if response is not None and job.status in FOR_THE_WORKER:
        response.status_code = 202
        response.headers["Location"] = url
    return PolledImport(**dict(job), url=url)


@router.post(
    "/imports", responses={202: {"model": PolledImport, "description": _ACCEPTED}}, openapi_extra=RECORDS_BODY
)
def import_files(
    service: Service,
    lead: Lead,
    response: Response,
    parameters: Annotated[ImportParameters, Query()],
    fields: Fields,
    body: JsonBody,
    file: list[UploadFile] | None = None,
) -> PolledImport:
    """Import one file or many, or a JSON list of records. All of it goes in, or none. For leads."""
    uploads = uploads_in(file, body)
    if fields:
        raise InputError(
            f"Send {quoted(min(fields))} in the address, as in ?as=pool. The form holds only files."
        )
    options = ImportOptions(**parameters.model_dump(exclude={"wait", "preview"}))
    request = service.database, lead.project, uploads, options, service.limits
    if parameters.wait and not parameters.preview:
        return _polled(lead, import_now(*request), response)
    job = start_import(*request, preview=parameters.preview)
    return _polled(
        lead, wait_for_import(service.database, lead.project, job) if parameters.wait else job, response
    )


@router.post("/imports/{number}/confirm", responses={202: {"model": PolledImport, "description": _ACCEPTED}})
def confirm_import(
    service: Service, lead: Lead, number: Id, response: Response, wait: bool = False
) -> PolledImport:
    """Carry out an import that was previewed. For leads."""
    job = resume_import(service.database, lead.project, number, None)
    return _polled(lead, wait_for_import(service.database, lead.project, job) if wait else job, response)


@router.post("/derivations")
def derive_items(service: Service, lead: Lead, wanted: Derivation) -> PolledImport:
    """Take items from the project `source`, which the caller must lead too."""
    options = ImportOptions(mode=wanted.mode)
    return _polled(
        lead, derivation.derive_items(service.database, lead, wanted.source, options, service.limits)
    )


@router.get("/imports/{number}")
def get_import(service: Service, lead: Lead, number: Id) -> PolledImport:
    """Get an import's status and counts. For leads."""
    with service.database.read() as connection:
        return _polled(lead, state.get_import(connection, lead.project, number))


@router.delete("/imports/{number}", status_code=204)
def remove_import(service: Service, lead: Lead, number: Id) -> None:
    """Stop an import, or remove it. It is 409, with `blocked_by`, if a later change depends on it.

    For leads.
    """
    removal.remove_import(service.database, lead, number)
