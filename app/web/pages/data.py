"""Uploading files, previewing them, and the list of imports."""

from collections.abc import Mapping

from fastapi import APIRouter, Request, Response, UploadFile
from pydantic import ValidationError

from skimcoat.app.services.exchange import derivation
from skimcoat.app.services.exchange.imports import removal
from skimcoat.app.services.exchange.imports.runner import start_import
from skimcoat.app.services.exchange.imports.state import (
    ImportOptions,
    ImportStatus,
    Mode,
    get_import,
    list_imports,
    resume_import,
)
from skimcoat.app.web.access import Id, Lead, Service
from skimcoat.app.web.forms import Field, Fields, uploads_of
from skimcoat.app.web.problems import explain
from skimcoat.app.web.rendering import project_url, redirect, render
from skimcoat.models.errors import Choice, InputError
from skimcoat.models.formats import FORMATS

router = APIRouter(prefix="/projects/{project}")


def _options(form: Mapping[str, str]) -> ImportOptions:
    try:
        return ImportOptions.model_validate(
            {name: text.strip() or None for name, text in form.items() if name != "source"}
        )
    except ValidationError as error:
        raise InputError(explain(error)) from None


def _as_form(options: ImportOptions, choice: Choice) -> dict[str, object]:
    form = options.model_dump(by_alias=True, exclude_none=True)
    if choice.option == "labelled":
        return form | {"as": Mode.LABELLED if choice.value else Mode.POOL}
    return form | {choice.option: choice.value}


def _to_data(lead: Lead) -> Response:
    return redirect(f"{project_url(lead.project)}/data")


@router.get("/data")
def data_page(request: Request, service: Service, lead: Lead) -> Response:
    with service.database.read() as connection:
        sources, imports = (
            derivation.possible_sources(connection, lead),
            list_imports(connection, lead.project),
        )
    page = "data/state.html" if "hx-request" in request.headers else "data/index.html"
    return render(
        request, page, lead, imports=imports, sources=sources, formats=FORMATS, options=ImportOptions()
    )


@router.post("/imports")
def upload(service: Service, lead: Lead, file: list[UploadFile], form: Fields) -> Response:
    job = start_import(
        service.database, lead.project, uploads_of(file), _options(form), service.limits, preview=True
    )
    return redirect(f"{project_url(lead.project)}/imports/{job.id}")


@router.get("/imports/{number}")
def preview_page(request: Request, service: Service, lead: Lead, number: Id) -> Response:
    with service.database.read() as connection:
        job = get_import(connection, lead.project, number)
    if job.status not in (ImportStatus.CHECKING, ImportStatus.HELD):
        return _to_data(lead)
    choices = [(choice.description, _as_form(job.options, choice)) for choice in job.choices]
    page = "data/preview.html" if "hx-request" in request.headers else "data/preview_page.html"
    return render(request, page, lead, job=job, choices=choices, formats=FORMATS)


@router.post("/imports/{number}")
def preview_again(service: Service, lead: Lead, number: Id, form: Fields) -> Response:
    resume_import(service.database, lead.project, number, _options(form))
    return redirect(f"{project_url(lead.project)}/imports/{number}")


@router.post("/imports/{number}/confirm")
def confirm_import(service: Service, lead: Lead, number: Id) -> Response:
    resume_import(service.database, lead.project, number, None)
    return _to_data(lead)


@router.post("/imports/{number}/remove")
def remove_import(service: Service, lead: Lead, number: Id) -> Response:
    removal.remove_import(service.database, lead, number)
    return _to_data(lead)


@router.post("/derivations")
def derive_items(service: Service, lead: Lead, source: Field, form: Fields) -> Response:
    derivation.derive_items(service.database, lead, source, _options(form), service.limits)
    return _to_data(lead)
