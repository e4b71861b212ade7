"""The list of projects, a project's dashboard, and the annotator's screen."""

from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response

from skimcoat.app.services import members, progress, projects
from skimcoat.app.services.label_sets import LabelsFrom
from skimcoat.app.services.members import Role
from skimcoat.app.web.access import API, Annotator, Lead, Service, SignedIn
from skimcoat.app.web.rendering import project_url, redirect, render

router = APIRouter()


@router.get("/")
def project_list(request: Request, service: Service, user: SignedIn) -> Response:
    with service.database.read() as connection:
        memberships = members.memberships(connection, user)
    return render(request, "projects.html", memberships=memberships)


@router.get("/projects/{project}")
def dashboard(request: Request, service: Service, member: Annotator) -> Response:
    if member.role is not Role.LEAD:
        return redirect(f"{project_url(member.project)}/label")
    page = "parts/dashboard.html" if "hx-request" in request.headers else "dashboard.html"
    return render(request, page, member, board=progress.dashboard(service.database, member.project))


@router.post("/projects/{project}/rounds")
def retrain(service: Service, lead: Lead) -> Response:
    projects.retrain(service.database, lead.project)
    return redirect(project_url(lead.project))


@router.get("/projects/{project}/label")
def editor(request: Request, member: Annotator) -> Response:
    project, address = member.project, project_url(member.project)
    config = {
        "project": project.name,
        "api": API + address,
        "task": project.task.name,
        "user": member.user.name,
        "draftKey": f"{project.id}-{project.created_at}-{member.user.id}",
        "labels": project.labels,
        "openLabels": project.labels_from == LabelsFrom.ANNOTATORS,
        "signIn": f"/sign-in?{urlencode({'next': f'{address}/label'})}",
    }
    return render(request, "label.html", member, config=config)
