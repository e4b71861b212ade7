"""Agreement, each annotator's pace, and how many people label an item."""

from fastapi import APIRouter, Request, Response
from pydantic import ValidationError

from skimcoat.app.services.projects.members import Member
from skimcoat.app.services.projects.settings import Configuration
from skimcoat.app.services.queue import second_opinions
from skimcoat.app.services.queue.second_opinions import SecondOpinions
from skimcoat.app.services.review import agreement
from skimcoat.app.services.training.reconfiguration import configure_project
from skimcoat.app.web.access import Lead, Service
from skimcoat.app.web.forms import Field, read_share
from skimcoat.app.web.problems import explain
from skimcoat.app.web.rendering import project_url, redirect, render
from skimcoat.models.errors import InputError

router = APIRouter(prefix="/projects/{project}/team")


def _page(request: Request, service: Service, lead: Member, status: int = 200, **values: object) -> Response:
    with service.database.read() as connection:
        waiting = second_opinions.count_waiting(connection, lead.project)
        values["withdrawable"] = second_opinions.count_withdrawable(connection, lead.project)
    page = "team/figures.html" if "hx-request" in request.headers else "team/index.html"
    figures = agreement.get_agreement(service.database, lead.project)
    return render(request, page, lead, status, agreement=figures, waiting=waiting, **values)


@router.get("")
def team_page(
    request: Request,
    service: Service,
    lead: Lead,
    saved: bool = False,
    added: int | None = None,
    withdrawn: int | None = None,
) -> Response:
    return _page(request, service, lead, saved=saved, added=added, withdrawn=withdrawn)


@router.post("/overlap")
def set_overlap(
    request: Request, service: Service, lead: Lead, overlap: Field = "", overlap_share: Field = ""
) -> Response:
    try:
        wanted = Configuration.model_validate(
            {"overlap": overlap, "overlap_share": read_share(overlap_share)}
        )
    except (InputError, ValidationError) as error:
        return _page(request, service, lead, 422, error=explain(error))
    configure_project(service.database, lead.project, wanted)
    return redirect(f"{project_url(lead.project)}/team?saved=true")


@router.post("/second-opinions")
def ask_for_second_opinions(request: Request, service: Service, lead: Lead, share: Field = "") -> Response:
    try:
        wanted = SecondOpinions(share=read_share(share))
    except (InputError, ValidationError) as error:
        return _page(request, service, lead, 422, error=explain(error))
    asked = second_opinions.ask_for_second_opinions(service.database, lead.project, wanted)
    return redirect(f"{project_url(lead.project)}/team?added={asked.added}")


@router.post("/second-opinions/withdraw")
def withdraw_second_opinions(service: Service, lead: Lead) -> Response:
    withdrawn = second_opinions.withdraw_second_opinions(service.database, lead.project)
    return redirect(f"{project_url(lead.project)}/team?withdrawn={withdrawn}")
