"""A project's members and invitations."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from skimcoat.app.services.errors import NotFound
from skimcoat.app.services.projects import members
from skimcoat.app.services.projects.members import Member, Role
from skimcoat.app.services.review.agreement import list_members
from skimcoat.app.web.access import Id, Lead, Service, base_url
from skimcoat.app.web.forms import Field
from skimcoat.app.web.rendering import project_url, redirect, render

router = APIRouter(prefix="/projects/{project}")


def _page(request: Request, service: Service, lead: Member, status: int = 200, **values: object) -> Response:
    return render(
        request,
        "members.html",
        lead,
        status,
        members=list_members(service.database, lead.project),
        invitations=members.list_invitations(service.database, lead.project),
        roles=list(Role),
        days=members.INVITATION_DAYS,
        **values,
    )


@router.get("/members")
def members_page(request: Request, service: Service, lead: Lead) -> Response:
    return _page(request, service, lead)


@router.post("/members")
def set_member(
    request: Request,
    service: Service,
    lead: Lead,
    name: Field = "",
    role: Annotated[Role | None, Form()] = None,
) -> Response:
    try:
        members.set_member(service.database, lead.project, name, role)
    except NotFound as error:
        return _page(request, service, lead, 404, error=error)
    return redirect(f"{project_url(lead.project)}/members")


@router.post("/invitations")
def invite(request: Request, service: Service, lead: Lead, role: Annotated[Role, Form()]) -> Response:
    return _page(
        request, service, lead, link=base_url(request) + members.invite(service.database, lead, role)
    )


@router.post("/invitations/{number}/withdraw")
def withdraw_invitation(service: Service, lead: Lead, number: Id) -> Response:
    members.withdraw_invitation(service.database, lead.project, number)
    return redirect(f"{project_url(lead.project)}/members")
