"""The list of projects, a project's dashboard, and the annotator's screen."""

from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Query, Request, Response

from skimcoat.app.services.accounts.identities import find_identity
from skimcoat.app.services.erasure.records import last_erased_at
from skimcoat.app.services.evaluation import dashboard
from skimcoat.app.services.projects import members, project
from skimcoat.app.services.projects.label_sets import LabelsFrom
from skimcoat.app.services.projects.members import Role
from skimcoat.app.services.queue.checks.mixing import with_rounded_totals
from skimcoat.app.services.review.queue import Cause
from skimcoat.app.services.single_sign_on.accounts import is_current
from skimcoat.app.services.training.reconfiguration import edit_project
from skimcoat.app.web.access import API, LARGEST_ID, Annotator, Lead, Service, SignedIn
from skimcoat.app.web.forms import Done
from skimcoat.app.web.pages.review import Place, ruling_page
from skimcoat.app.web.pages.settings_forms import MethodForm, choices
from skimcoat.app.web.pages.start import start_page
from skimcoat.app.web.rendering import project_url, render
from skimcoat.app.web.static_files import versioned

router = APIRouter()


@router.get("/")
def project_list(request: Request, service: Service, user: SignedIn) -> Response:
    with service.database.read() as connection:
        memberships = members.memberships(connection, user)
        identity = find_identity(connection, user_id=user.id)
    return render(
        request,
        "projects.html",
        memberships=list(map(with_rounded_totals, memberships)),
        can_sign_in=user.has_password or (identity and is_current(service.settings, identity)),
    )


@router.get("/projects/{project}")
def dashboard_page(request: Request, service: Service, member: Annotator) -> Response:
    if member.role is not Role.LEAD:
        return start_page(request, service, member)
    return render(
        request,
        "parts/dashboard.html" if "hx-request" in request.headers else "dashboard.html",
        member,
        board=dashboard.dashboard(service.database, member.project),
        form=MethodForm.of(member.project),
        **choices(service.database, member.project.task),
    )


@router.post("/projects/{project}/method")
def change_method(service: Service, lead: Lead, form: Annotated[MethodForm, Form()]) -> Response:
    changed = edit_project(service.database, lead.project, form.configuration)
    return Done(project_url(changed), f"The project uses {changed.selector} with {changed.model}.")


@router.post("/projects/{project}/rounds")
def retrain(service: Service, lead: Lead) -> Response:
    project.retrain(service.database, lead.project)
    return Done(project_url(lead.project))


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
    with service.database.read() as connection:
        erased_at = last_erased_at(connection, project)
    config = {
        "project": project.name,
        "api": API + address,
        **project.task.editor.config,
        "module": (module := project.task.editor.module) and versioned(module),
        "user": member.user.name,
        "draftKey": f"{project.id}-{project.created_at}-{member.user.id}",
        "erasedAt": erased_at,
        "labels": project.labels,
        "label_details": project.details,
        "openLabels": project.labels_from == LabelsFrom.ANNOTATORS,
        "presetLabels": next(iter(project.task.presets.values()), []),
        "settings": {"lemmas": project.lemmas, "features": project.features, "multiple": project.multiple},
        "practice": f"{address}/practice",
        "signIn": f"/sign-in?{urlencode({'next': f'{address}/label'})}",
    }
    if item is None:
        return render(request, "label.html", member, config=config)
    return ruling_page(request, service, member, item, config, Place(cause=cause) if in_queue else None)
