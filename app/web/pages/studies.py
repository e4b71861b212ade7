"""Starting a study, watching it, and acting on its report."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from pydantic import Field

from skimcoat.app.services.text import Text
from skimcoat.app.services.training import studies
from skimcoat.app.web.access import API, Id, Lead, Service
from skimcoat.app.web.forms import Done, FormModel
from skimcoat.app.web.rendering import project_url, render
from skimcoat.models.errors import InputError
from skimcoat.models.learners import learners_for
from skimcoat.selection.selectors import selectors_for
from skimcoat.selection.studies.study import Plan

router = APIRouter(prefix="/projects/{project}/studies")


class StudyForm(FormModel):
    selector: list[Text] = Field([])
    more: Text = ""
    model: Text | None = None
    initial: int = Field(title="Start from", ge=1, le=10**9)
    batch: int
    runs: int
    until: int | None = None
    pool_size: int | None = Field(None, title="Pool for each round", ge=1)

    @property
    def plan(self) -> Plan:
        selectors = [*self.selector, *self.more.split()]
        if not selectors:
            raise InputError("Tick the selectors to compare.")
        return Plan(selectors=selectors, **self.model_dump(exclude={"selector", "more"}))


@router.get("")
def studies_page(request: Request, service: Service, lead: Lead) -> Response:
    project = lead.project
    with service.database.read() as connection:
        material, listed = studies.material(connection, project), studies.list_studies(connection, project)
    selectors = {selector.name: selector.summary for selector in selectors_for(project.method.learner)}
    return render(
        request,
        "studies/list.html" if "hx-request" in request.headers else "studies/index.html",
        lead,
        form=studies.suggested_plan(project, material.items),
        material=material,
        studies=listed,
        models=dict.fromkeys((project.model, *(learner.name for learner in learners_for(project.task)))),
        selectors={project.selector: "The project's own."} | selectors,
    )


@router.post("")
def start_study(service: Service, lead: Lead, form: Annotated[StudyForm, Form()]) -> Response:
    study = studies.start_study(service.database, lead.project, form.plan)
    return Done(f"{project_url(lead.project)}/studies/{study.id}")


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
    return Done(f"{project_url(lead.project)}/studies/{number}")


@router.post("/{number}/delete")
def delete_study(service: Service, lead: Lead, number: Id) -> Response:
    studies.delete_study(service.database, lead.project, number)
    return Done(f"{project_url(lead.project)}/studies", f"Study {number} is deleted.")
