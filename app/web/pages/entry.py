"""Ways in and out: passwords, one-time links and invitations."""

import re

from fastapi import APIRouter, Request, Response

from skimcoat.app.services import accounts, members
from skimcoat.app.services.errors import Unauthenticated
from skimcoat.app.web.access import Service, Visitor, session_of, set_session
from skimcoat.app.web.forms import Field
from skimcoat.app.web.problems import status_of
from skimcoat.app.web.rendering import redirect, render
from skimcoat.models.errors import InputError

router = APIRouter()


def _own_path(path: str) -> str:
    """Signing in never leads to another site."""
    return path if re.fullmatch(r"/(?![/\\])[!-~]*", path) else "/"


@router.get("/sign-in")
def sign_in_page(request: Request, user: Visitor, next: str = "/") -> Response:
    return redirect(_own_path(next)) if user else render(request, "sign_in.html", next=next)


@router.post("/sign-in")
def sign_in(
    request: Request, service: Service, name: Field = "", password: Field = "", next: Field = "/"
) -> Response:
    try:
        session = accounts.sign_in(service.database, name, password)
    except Unauthenticated as error:
        return render(request, "sign_in.html", status=401, error=error, name=name, next=next)
    return set_session(request, redirect(_own_path(next)), session)


@router.get("/sign-in/{secret}")
def sign_in_by_link(request: Request, service: Service, user: Visitor, secret: str) -> Response:
    try:
        session = accounts.sign_in_by_link(service.database, secret)
    except Unauthenticated as error:
        return redirect("/") if user else render(request, "sign_in.html", status=401, error=error, next="/")
    return set_session(request, redirect("/"), session)


@router.post("/sign-out")
def sign_out(request: Request, service: Service) -> Response:
    accounts.sign_out(service.database, session_of(request) or "")
    return set_session(request, redirect("/sign-in"), None)


def _invitation_page(
    request: Request, service: Service, secret: str, status: int = 200, **values: object
) -> Response:
    with service.database.read() as connection:
        invitation = members.get_invitation(connection, secret)
    shortest = accounts.SHORTEST_PASSWORD
    return render(request, "join.html", None, status, invitation=invitation, shortest=shortest, **values)


@router.get("/join/{secret}")
def join_page(request: Request, service: Service, _: Visitor, secret: str) -> Response:
    return _invitation_page(request, service, secret)


@router.post("/join/{secret}")
def join(
    request: Request, service: Service, user: Visitor, secret: str, name: Field = "", password: Field = ""
) -> Response:
    if user:
        members.join(service.database, secret, user)
        return redirect("/")
    try:
        session = members.join_as_newcomer(service.database, secret, name, password)
    except InputError as error:
        return _invitation_page(request, service, secret, status_of(error), error=error, name=name)
    return set_session(request, redirect("/"), session)
