"""Every account. All are for administrators."""

from fastapi import APIRouter, Request
from pydantic import BaseModel, ConfigDict, Field

from skimcoat.app.services.accounts import people
from skimcoat.app.services.text import Text
from skimcoat.app.web.access import Administrator, Service, base_url

router = APIRouter(prefix="/people", tags=["People"])


class NewAccount(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Text
    admin: bool = Field(False, description="A token cannot add an administrator.")


class Account(BaseModel):
    name: str
    admin: bool
    active: bool = Field(description="False for someone who is locked out.")


class AddedAccount(Account):
    url: str = Field(description="Signs them in once, within a week. It ends with the token that made it.")


@router.get("")
def list_people(service: Service, _: Administrator) -> list[Account]:
    """List the accounts. For administrators."""
    return [
        Account.model_validate(each, from_attributes=True) for each in people.list_users(service.database)
    ]


@router.post("", status_code=201)
def add_person(request: Request, service: Service, user: Administrator, new: NewAccount) -> AddedAccount:
    """Create an account, and get its one-time sign-in link. The link ends with the token that made it.

    For administrators.
    """
    path = people.add_user(service.database, new.name, admin=new.admin, by=user)
    return AddedAccount(name=new.name.strip(), admin=new.admin, active=True, url=base_url(request) + path)


@router.post("/{user}/lock-out", status_code=204)
def lock_out(service: Service, administrator: Administrator, user: str) -> None:
    """End the person's sessions, tokens and links. Their labels stay. For administrators."""
    people.deactivate_user(service.database, user, by=administrator)
