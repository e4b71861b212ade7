"""A person's own password and tokens."""

from fastapi import APIRouter, Request, Response

from skimcoat.app.services.accounts import credentials, people
from skimcoat.app.services.accounts.credentials import User
from skimcoat.app.services.accounts.people import SHORTEST_PASSWORD
from skimcoat.app.web.access import Id, Service, SignedIn, Turn, signed_in
from skimcoat.app.web.forms import Field
from skimcoat.app.web.problems import status_of, with_wait
from skimcoat.app.web.rendering import redirect, render
from skimcoat.models.errors import InputError

router = APIRouter(prefix="/account")


def _page(request: Request, service: Service, user: User, status: int = 200, **values: object) -> Response:
    tokens = credentials.list_tokens(service.database, user)
    return render(request, "account.html", None, status, tokens=tokens, shortest=SHORTEST_PASSWORD, **values)


@router.get("")
def account_page(request: Request, service: Service, user: SignedIn, saved: bool = False) -> Response:
    return _page(request, service, user, saved=saved)


@router.post("/password")
def set_password(
    request: Request, service: Service, user: SignedIn, _: Turn, current: Field = "", password: Field = ""
) -> Response:
    try:
        cookies = people.set_password(service.database, user, current, password)
    except InputError as error:
        return with_wait(_page(request, service, user, status_of(error), error=error), error)
    return signed_in(request, redirect("/account?saved=true"), cookies)


@router.post("/tokens")
def create_token(request: Request, service: Service, user: SignedIn, purpose: Field = "") -> Response:
    return _page(request, service, user, token=credentials.create_token(service.database, user, purpose))


@router.post("/tokens/{number}/revoke")
def revoke_token(service: Service, user: SignedIn, number: Id) -> Response:
    credentials.revoke_token(service.database, user, number)
    return redirect("/account")
