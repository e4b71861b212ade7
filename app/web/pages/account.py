"""A person's own password and tokens."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from pydantic import Field

from skimcoat.app.services.accounts import credentials, people
from skimcoat.app.services.accounts.people import SHORTEST_PASSWORD
from skimcoat.app.services.text import Text
from skimcoat.app.web.access import Id, InBrowser, Service, SignedIn, Turn, signed_in
from skimcoat.app.web.forms import Done, FormModel
from skimcoat.app.web.rendering import render

router = APIRouter(prefix="/account", dependencies=[InBrowser])


class PasswordForm(FormModel):
    current: Text = Field("", title="Current password")
    password: Text = Field("", title="New password")


class TokenForm(FormModel):
    purpose: Text = Field("", max_length=200)


@router.get("")
def account_page(request: Request, service: Service, user: SignedIn) -> Response:
    tokens = credentials.list_tokens(service.database, user)
    return render(request, "account.html", tokens=tokens, shortest=SHORTEST_PASSWORD)


@router.post("/password")
def set_password(
    request: Request, service: Service, user: SignedIn, _: Turn, form: Annotated[PasswordForm, Form()]
) -> Response:
    cookies = people.set_password(service.database, user, form.current, form.password)
    notice = "Your password is set, and your other browsers are signed out."
    if credentials.list_tokens(service.database, user):
        notice += " Your tokens still work: revoke any that you do not know."
    return signed_in(request, Done("/account", notice), cookies)


@router.post("/tokens")
def create_token(service: Service, user: SignedIn, form: Annotated[TokenForm, Form()]) -> Response:
    return Done("/account", token=credentials.create_token(service.database, user, form.purpose))


@router.post("/tokens/{number}/revoke")
def revoke_token(service: Service, user: SignedIn, number: Id) -> Response:
    credentials.revoke_token(service.database, user, number)
    return Done("/account", "The token is revoked.")
