"""The way in for a project's archive: the worker imports it, and its page shows how that goes."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response, UploadFile
from pydantic import Field

from skimcoat.app.services.exchange.archive import job
from skimcoat.app.services.exchange.archive.people import Decisions
from skimcoat.app.services.exchange.transfers import TransferStatus, get_transfer, list_transfers
from skimcoat.app.services.heartbeat import worker_is_running
from skimcoat.app.services.jobs import JobKind
from skimcoat.app.services.projects.project import load_project
from skimcoat.app.services.text import Text
from skimcoat.app.web.access import Administrator, Id, Service
from skimcoat.app.web.forms import Done, Fields, FormModel
from skimcoat.app.web.rendering import render

router = APIRouter(prefix="/archives")

_PERSON = "person:"


class NameForm(FormModel):
    new_name: Text = Field("", title="Call it")


class ArchiveForm(NameForm):
    file: UploadFile = Field(title="Project archive")


@router.post("")
def import_archive(service: Service, _: Administrator, form: Annotated[ArchiveForm, Form()]) -> Response:
    decisions = Decisions(name=form.new_name or None)
    return Done(
        f"/archives/{job.start_archive_import(service.database, form.file.file, decisions, service.limits)}"
    )


@router.get("")
def unfinished_imports(request: Request, service: Service, _: Administrator) -> Response:
    with service.database.read() as connection:
        found = list_transfers(connection, JobKind.ARCHIVE)
    shown = (TransferStatus.PENDING, TransferStatus.HELD, TransferStatus.FAILED)
    return render(
        request, "export/unfinished.html", transfers=[each for each in found if each.status in shown]
    )


@router.get("/{number}")
def archive_page(request: Request, service: Service, _: Administrator, number: Id) -> Response:
    with service.database.read() as connection:
        transfer = get_transfer(connection, JobKind.ARCHIVE, id=number)
        moved = load_project(connection, transfer.project_id) if transfer.project_id else None
        worker = worker_is_running(connection)
    page = "export/arrival.html" if "hx-request" in request.headers else "export/arrival_page.html"
    return render(request, page, transfer=transfer, moved=moved, worker=worker)


@router.post("/{number}")
def answer(
    service: Service, _: Administrator, number: Id, form: Annotated[NameForm, Form()], fields: Fields
) -> Response:
    answers = {key.removeprefix(_PERSON): value for key, value in fields.items() if key.startswith(_PERSON)}
    decisions = Decisions(
        name=form.new_name or None,
        same=[name for name, answer in answers.items() if answer == "same"],
        separate=[name for name, answer in answers.items() if answer == "separate"],
    )
    job.resume_archive_import(service.database, number, decisions)
    return Done(f"/archives/{number}")


@router.post("/{number}/stop")
def stop(service: Service, _: Administrator, number: Id) -> Response:
    job.stop_archive_import(service.database, number)
    return Done("/new-project", "The archive was not imported.")
