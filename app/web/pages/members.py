"""A project's members and invitations."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from pydantic import Field

from skimcoat.app.services.projects import invitations, members
from skimcoat.app.services.projects.members import Member, Role
from skimcoat.app.services.review.agreement import list_members
from skimcoat.app.services.text import Text, fold
from skimcoat.app.web.access import Id, Lead, Service, base_url
from skimcoat.app.web.forms import Done, FormModel
from skimcoat.app.web.rendering import project_url, render

router = APIRouter(prefix="/projects/{project}")


class MemberForm(FormModel):
    name: Text


class NewMemberForm(MemberForm):
    role: Role


class RoleForm(NewMemberForm):
    shown_role: Role


class InvitationForm(FormModel):
    role: Role
    people: int = Field(1, ge=1, le=invitations.MOST_PEOPLE)


def _address(lead: Member) -> str:
    return f"{project_url(lead.project)}/members"


def _address_after_changing(lead: Member, name: str) -> str:
    """Someone who steps down can no longer open this page."""
    return "/" if fold(name) == fold(lead.user.name) and not lead.user.admin else _address(lead)


@router.get("/members")
def members_page(request: Request, service: Service, lead: Lead) -> Response:
    return render(
        request,
        "members.html",
        lead,
        members=list_members(service.database, lead.project),
        invitations=invitations.list_invitations(service.database, lead.project),
        roles=list(Role),
        days=invitations.INVITATION_DAYS,
        most_people=invitations.MOST_PEOPLE,
    )


@router.post("/members")
def add_member(service: Service, lead: Lead, form: Annotated[NewMemberForm, Form()]) -> Response:
    members.add_member(service.database, lead.project, form.name, form.role)
    return Done(_address(lead), f"{form.name} is a member, as {form.role}.")


@router.post("/members/role")
def change_role(service: Service, lead: Lead, form: Annotated[RoleForm, Form()]) -> Response:
    if form.role is form.shown_role:
        return Done(_address(lead), "Nothing was changed. Choose another role first.")
    members.change_role(service.database, lead.project, form.name, form.shown_role, form.role)
    return Done(_address_after_changing(lead, form.name), f"The role of {form.name} is now {form.role}.")


@router.post("/members/remove")
def remove_member(service: Service, lead: Lead, form: Annotated[MemberForm, Form()]) -> Response:
    members.set_member(service.database, lead.project, form.name, None)
    return Done(_address_after_changing(lead, form.name), f"{form.name} is no longer a member.")


@router.post("/invitations")
def invite(
    request: Request, service: Service, lead: Lead, form: Annotated[InvitationForm, Form()]
) -> Response:
    path = invitations.invite(service.database, lead, form.role, form.people)
    return Done(_address(lead), link=base_url(request) + path, admits=form.people)


@router.post("/invitations/{number}/withdraw")
def withdraw_invitation(service: Service, lead: Lead, number: Id) -> Response:
    invitations.withdraw_invitation(service.database, lead.project, number)
    return Done(_address(lead), "The link is withdrawn.")
