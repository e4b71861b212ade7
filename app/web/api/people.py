"""Members, invitations and tokens."""

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from skimcoat.app.services.accounts import credentials
from skimcoat.app.services.projects import invitations, members
from skimcoat.app.services.projects.members import Role
from skimcoat.app.services.review import agreement
from skimcoat.app.services.review.agreement import CountedMember
from skimcoat.app.web.access import Id, Lead, Service, SignedIn, base_url

router = APIRouter(tags=["People"])


class Membership(BaseModel):
    role: Role


class NamedMember(Membership):
    name: str


class Invited(Membership):
    people: int = Field(1, ge=1, le=invitations.MOST_PEOPLE, description="How many the link admits.")


class Invitation(Invited):
    url: str


class Token(BaseModel):
    id: int
    purpose: str
    created_at: float


@router.get("/projects/{project}/members")
def list_members(service: Service, lead: Lead) -> list[CountedMember]:
    """List the members. `active` is false for someone who is locked out. For leads."""
    return agreement.list_members(service.database, lead.project)


@router.put("/projects/{project}/members/{user}")
def set_member(service: Service, lead: Lead, user: str, membership: Membership) -> NamedMember:
    """Give someone who has an account the role `annotator`, `reviewer` or `lead`. For leads."""
    members.set_member(service.database, lead.project, user, membership.role)
    return NamedMember(name=user, role=membership.role)


@router.delete("/projects/{project}/members/{user}", status_code=204)
def remove_member(service: Service, lead: Lead, user: str) -> None:
    """Remove a member. Their annotations stay. For leads."""
    members.set_member(service.database, lead.project, user, None)


@router.post("/projects/{project}/invitations", status_code=201)
def invite(request: Request, service: Service, lead: Lead, invited: Invited) -> Invitation:
    """Make a link with which `people` (1, up to 1,000) can join. It ends with the token that made it.

    For leads.
    """
    path = invitations.invite(service.database, lead, invited.role, invited.people)
    return Invitation(**dict(invited), url=base_url(request) + path)


@router.get("/tokens")
def list_tokens(service: Service, user: SignedIn) -> list[Token]:
    """List the caller's tokens, without their secrets."""
    return [Token(**row._asdict()) for row in credentials.list_tokens(service.database, user)]


@router.delete("/tokens/{number}", status_code=204)
def revoke_token(service: Service, user: SignedIn, number: Id) -> None:
    """Revoke one of the caller's tokens."""
    credentials.revoke_token(service.database, user, number)
