"""Starting a study, watching it, and acting on its report."""

from collections.abc import Mapping
from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, Response
from pydantic import ValidationError

from skimcoat.app.services.projects.members import Member
from skimcoat.app.services.training import studies
from skimcoat.app.web.access import API, Id, Lead, Service
from skimcoat.app.web.forms import Fields
from skimcoat.app.web.problems import explain
from skimcoat.app.web.rendering import project_url, redirect, render
from skimcoat.models.errors import InputError
from skimcoat.models.learners import learners_for
from skimcoat.selection.selectors import selectors_for
from skimcoat.selection.studies.study import Plan

router = APIRouter(prefix="/projects/{project}/studies")


def _page(
    request: Request, service: Service, lead: Member, form: Mapping[str, Any] | None = None, error: str = ""
) -> Response:
    project = lead.project
    with service.database.read() as connection:
        material, listed = studies.material(connection, project), studies.list_studies(connection, project)
    selectors = {selector.name: selector.summary for selector in selectors_for(project.method.learner)}
    return render(
        request,
        "studies/list.html" if "hx-request" in request.headers else "studies/index.html",
        lead,
        422 if error else 200,
        error=error,
        form=form or studies.suggested_plan(project, material.items).model_dump(),
        material=material,
        studies=listed,
        models=dict.fromkeys((project.model, *(learner.name for learner in learners_for(project.task)))),
        selectors={project.selector: "The project's own."} | selectors,
    )


@router.get("")
def studies_page(request: Request, service: Service, lead: Lead) -> Response:
    return _page(request, service, lead)


@router.post("")
def start_study(
    request: Request,
    service: Service,
    lead: Lead,
    form: Fields,
    selector: Annotated[list[str] | None, Form()] = None,
) -> Response:
    values: dict[str, Any] = {name: form[name] for name in Plan.model_fields if form.get(name)}
    values["selectors"] = [*(selector or ()), *form.get("more", "").split()]
    try:
        study = studies.start_study(service.database, lead.project, Plan(**values))
    except (InputError, ValidationError) as error:
        return _page(request, service, lead, {**form, "selectors": selector or ()}, explain(error))
    return redirect(f"{project_url(lead.project)}/studies/{study.id}")


@router.get("/{number}")
def study_page(request: Request, service: Service, lead: Lead, number: Id) -> Response:
    with service.database.read() as connection:
        study = studies.get_study(connection, lead.project, number)
    page = "studies/state.html" if "hx-request" in request.headers else "studies/study.html"
    return render(
        request, page, lead, study=study, summary=study.summary, api=API + project_url(lead.project)
    )


@router.post("/{number}/adopt")
def adopt_winner(service: Service, lead: Lead, number: Id) -> Response:
    studies.adopt_winner(service.database, lead.project, number)
    return redirect(f"{project_url(lead.project)}/studies/{number}")


@router.post("/{number}/delete")
def delete_study(service: Service, lead: Lead, number: Id) -> Response:
    studies.delete_study(service.database, lead.project, number)
    return redirect(f"{project_url(lead.project)}/studies")
