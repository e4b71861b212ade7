"""Files in and out."""

from typing import Annotated

from fastapi import APIRouter, Query, Response, UploadFile
from pydantic import BaseModel, ConfigDict, Field

from skimcoat.app.services import derivation, imports
from skimcoat.app.services.imports import Import, ImportOptions
from skimcoat.app.services.ingest import Mode
from skimcoat.app.services.text import Text
from skimcoat.app.web.access import API, Id, Lead, Service
from skimcoat.app.web.forms import Fields
from skimcoat.app.web.rendering import project_url
from skimcoat.models.errors import InputError, quoted

router = APIRouter(prefix="/projects/{project}", tags=["Data"])


class PolledImport(Import):
    url: str = Field(description="Where to ask how the import stands.")


class ImportParameters(BaseModel):
    """A mistyped one is refused: ignored, it could turn a test set into training items."""

    model_config = ConfigDict(extra="forbid")

    mode: Mode | None = Field(
        None, alias="as", description="Left out, the file says which items are labelled."
    )
    wait: bool = Field(False, description="Answer when the import has finished.")
    format: str | None = Field(None, description="Left out, it follows from the file.")
    encoding: str | None = Field(None, description="UTF-8 by default.")
    label_column: str | None = Field(None, description="A number from 1, or upos or xpos.")


class Derivation(BaseModel):
    model_config = ConfigDict(extra="forbid")

    source: Text = Field(description="A tags project for brackets, or a brackets project for attachment.")
    mode: Mode | None = Field(None, alias="as")


def _polled(lead: Lead, job: Import) -> PolledImport:
    return PolledImport(**job.model_dump(), url=f"{API}{project_url(lead.project)}/imports/{job.id}")


@router.post("/imports", responses={202: {"model": PolledImport, "description": "Accepted; poll `url`."}})
def import_file(
    service: Service,
    lead: Lead,
    file: UploadFile,
    response: Response,
    parameters: Annotated[ImportParameters, Query()],
    fields: Fields,
) -> PolledImport:
    """Adds a file's items: all of them, or none. For leads."""
    if fields:
        raise InputError(
            f"Send {quoted(min(fields))} in the address, as in ?as=pool. The form holds only the file."
        )
    wait = parameters.wait
    options = ImportOptions(**parameters.model_dump(exclude={"wait"}), max_tokens=service.settings.max_tokens)
    start = imports.import_now if wait else imports.import_later
    job = _polled(lead, start(service.database, lead.project, file.filename or "upload", file.file, options))
    if not wait:
        response.status_code = 202
        response.headers["Location"] = job.url
    return job


@router.post("/derivations")
def derive_items(service: Service, lead: Lead, wanted: Derivation) -> PolledImport:
    """Imports the items that follow from another project's. For leads of both."""
    options = ImportOptions(mode=wanted.mode, max_tokens=service.settings.max_tokens)
    return _polled(lead, derivation.derive_items(service.database, lead, wanted.source, options))


@router.get("/imports/{number}")
def get_import(service: Service, lead: Lead, number: Id) -> PolledImport:
    """How an import stands. For leads."""
    return _polled(lead, imports.get_import(service.database, lead.project, number))


@router.delete("/imports/{number}", status_code=204)
def remove_import(service: Service, lead: Lead, number: Id) -> None:
    """Takes back an import's items, while nobody has labelled any. For leads."""
    imports.remove_import(service.database, lead.project, number)
