"""Uploading files, and the links that export them."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response, UploadFile

from skimcoat.app.services import derivation, imports
from skimcoat.app.services.imports import ImportOptions
from skimcoat.app.services.ingest import Mode
from skimcoat.app.web.access import API, Id, Lead, Service
from skimcoat.app.web.forms import Field
from skimcoat.app.web.rendering import project_url, redirect, render
from skimcoat.models.formats import FORMATS

router = APIRouter(prefix="/projects/{project}")


@router.get("/data")
def data_page(request: Request, service: Service, lead: Lead) -> Response:
    with service.database.read() as connection:
        sources = derivation.possible_sources(connection, lead)
    return render(
        request,
        "parts/data_state.html" if "hx-request" in request.headers else "data.html",
        lead,
        imports=imports.list_imports(service.database, lead.project),
        sources=sources,
        formats=FORMATS,
        api=API + project_url(lead.project),
    )


@router.post("/imports/{number}/remove")
def remove_import(service: Service, lead: Lead, number: Id) -> Response:
    imports.remove_import(service.database, lead.project, number)
    return redirect(f"{project_url(lead.project)}/data")


@router.post("/derivations")
def derive_items(
    service: Service, lead: Lead, source: Field, mode: Annotated[Mode | None, Form()] = None
) -> Response:
    options = ImportOptions(mode=mode, max_tokens=service.settings.max_tokens)
    derivation.derive_items(service.database, lead, source, options)
    return redirect(f"{project_url(lead.project)}/data")


@router.post("/imports")
def upload(
    service: Service,
    lead: Lead,
    file: list[UploadFile],
    mode: Annotated[Mode | None, Form()] = None,
    format: Field = "",
    encoding: Field = "",
    label_column: Field = "",
) -> Response:
    options = ImportOptions(
        mode=mode,
        format=format or None,
        encoding=encoding.strip() or None,
        label_column=label_column.strip() or None,
        max_tokens=service.settings.max_tokens,
    )
    for each in file:
        imports.import_later(service.database, lead.project, each.filename or "upload", each.file, options)
    return redirect(f"{project_url(lead.project)}/data")
