"""The list of projects, a project's dashboard, and the annotator's screen."""

from collections.abc import Mapping
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Request, Response
from pydantic import ValidationError

from skimcoat.app.services.evaluation import dashboard
from skimcoat.app.services.projects import members, project
from skimcoat.app.services.projects.label_sets import LabelsFrom
from skimcoat.app.services.projects.members import Member, Role
from skimcoat.app.services.projects.settings import Configuration
from skimcoat.app.services.review.queue import Cause
from skimcoat.app.services.training.reconfiguration import configure_project
from skimcoat.app.web.access import API, LARGEST_ID, Annotator, Lead, Parts, Service, SignedIn
from skimcoat.app.web.forms import Fields
from skimcoat.app.web.pages import settings
from skimcoat.app.web.pages.review import Place, ruling_page
from skimcoat.app.web.pages.start import start_page
from skimcoat.app.web.problems import explain, status_of
from skimcoat.app.web.rendering import project_url, redirect, render
from skimcoat.models.errors import InputError

router = APIRouter()


@router.get("/")
def project_list(request: Request, service: Service, user: SignedIn) -> Response:
    with service.database.read() as connection:
        memberships = members.memberships(connection, user)
    return render(request, "projects.html", memberships=memberships)


@router.get("/projects/{project}")
def dashboard_page(request: Request, service: Service, member: Annotator) -> Response:
    if member.role is not Role.LEAD:
        return start_page(request, service, member)
    return _dashboard(request, service, member, settings.to_form(member.project))


def _dashboard(
    request: Request,
    service: Parts,
    lead: Member,
    form: Mapping[str, Any],
    error: InputError | ValidationError | None = None,
) -> Response:
    return render(
        request,
        "parts/dashboard.html" if "hx-request" in request.headers else "dashboard.html",
        lead,
        status_of(error) if error else 200,
        board=dashboard.dashboard(service.database, lead.project),
        form=form,
        error=error and explain(error),
        **settings.choices(lead.project.task),
    )


@router.post("/projects/{project}/method")
def change_method(request: Request, service: Service, lead: Lead, form: Fields) -> Response:
    try:
        configure_project(service.database, lead.project, Configuration(**settings.from_form(form)))
    except (InputError, ValidationError) as error:
        return _dashboard(request, service, lead, form, error)
    return redirect(project_url(lead.project))


@router.post("/projects/{project}/rounds")
def retrain(service: Service, lead: Lead) -> Response:
    project.retrain(service.database, lead.project)
    return redirect(project_url(lead.project))


@router.get("/projects/{project}/label")
def editor(
    request: Request,
    service: Service,
    member: Annotator,
    item: Annotated[int | None, Query(ge=0, le=LARGEST_ID)] = None,
    in_queue: bool = False,
    cause: Cause | None = None,
) -> Response:
    """With `item`, a reviewer rules on that item."""
    project, address = member.project, project_url(member.project)
    if project.task.editor.module is None:
        return render(request, "no_editor.html", member, api=API + address)
    config = {
        "project": project.name,
        "api": API + address,
        **project.task.editor.config,
        "user": member.user.name,
        "draftKey": f"{project.id}-{project.created_at}-{member.user.id}",
        "labels": project.labels,
        "openLabels": project.labels_from == LabelsFrom.ANNOTATORS,
        "signIn": f"/sign-in?{urlencode({'next': f'{address}/label'})}",
    }
    if item is None:
        return render(request, "label.html", member, config=config)
    return ruling_page(request, service, member, item, config, Place(cause=cause) if in_queue else None)
