"""Ways in and out: passwords, one-time links and invitations."""

import re
from urllib.parse import urlsplit

from fastapi import APIRouter, Request, Response

from skimcoat.app.services.accounts import people
from skimcoat.app.services.accounts.credentials import CredentialKind, User
from skimcoat.app.services.accounts.people import SHORTEST_PASSWORD, link_holder
from skimcoat.app.services.errors import Throttled, Unauthenticated
from skimcoat.app.services.projects import members
from skimcoat.app.web.access import Service, Turn, Visitor, base_url, cookie_of, signed_in, signed_out
from skimcoat.app.web.forms import Field
from skimcoat.app.web.hosts import client_address, is_loopback
from skimcoat.app.web.problems import status_of, with_wait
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
    request: Request, service: Service, _: Turn, name: Field = "", password: Field = "", next: Field = "/"
) -> Response:
    address, browser = client_address(request.scope), cookie_of(request, CredentialKind.BROWSER)
    try:
        cookies = people.sign_in(service.database, name, password, address, browser)
    except (Unauthenticated, Throttled) as error:
        page = render(request, "sign_in.html", status=status_of(error), error=error, name=name, next=next)
        return with_wait(page, error)
    return signed_in(request, redirect(_own_path(next)), cookies)


@router.get("/sign-in/{secret}")
def link_page(request: Request, service: Service, user: Visitor, secret: str) -> Response:
    """Mail scanners and chat previews fetch links, so using one takes a button. None can reach loopback."""
    if request.method == "GET" and _is_on_this_machine(request):
        return sign_in_by_link(request, service, user, secret)
    try:
        with service.database.read() as connection:
            holder = link_holder(connection, secret)
    except Unauthenticated as error:
        return _spent_link(request, user, error)
    return render(request, "sign_in_link.html", holder=holder)


def _is_on_this_machine(request: Request) -> bool:
    names = (client_address(request.scope), request.url.hostname, urlsplit(base_url(request)).hostname)
    return all(is_loopback(name or "") for name in names)


@router.post("/sign-in/{secret}")
def sign_in_by_link(request: Request, service: Service, user: Visitor, secret: str) -> Response:
    try:
        cookies = people.sign_in_by_link(service.database, secret)
    except Unauthenticated as error:
        return _spent_link(request, user, error)
    return signed_in(request, redirect("/"), cookies)


def _spent_link(request: Request, user: User | None, error: Unauthenticated) -> Response:
    return redirect("/") if user else render(request, "sign_in.html", status=401, error=error, next="/")


@router.post("/sign-out")
def sign_out(request: Request, service: Service) -> Response:
    people.sign_out(service.database, cookie_of(request, CredentialKind.SESSION))
    return signed_out(request, redirect("/sign-in"))


def _invitation_page(
    request: Request, service: Service, secret: str, status: int = 200, **values: object
) -> Response:
    with service.database.read() as connection:
        invitation = members.get_invitation(connection, secret)
    shortest = SHORTEST_PASSWORD
    return render(request, "join.html", None, status, invitation=invitation, shortest=shortest, **values)


@router.get("/join/{secret}")
def join_page(request: Request, service: Service, _: Visitor, secret: str) -> Response:
    return _invitation_page(request, service, secret)


@router.post("/join/{secret}")
def join(
    request: Request,
    service: Service,
    user: Visitor,
    _: Turn,
    secret: str,
    name: Field = "",
    password: Field = "",
) -> Response:
    if user:
        members.join(service.database, secret, user)
        return redirect("/")
    try:
        cookies = members.join_as_newcomer(service.database, secret, name, password)
    except InputError as error:
        return _invitation_page(request, service, secret, status_of(error), error=error, name=name)
    return signed_in(request, redirect("/"), cookies)
