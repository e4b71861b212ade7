"""What a handler is given: the service's parts, and who is asking."""

from collections.abc import AsyncIterator, Callable
from concurrent.futures import Executor
from dataclasses import dataclass, field
from typing import Annotated, Any

from fastapi import Depends, Path, Request, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from sqlalchemy import Connection

from skimcoat.app.services.accounts import credentials
from skimcoat.app.services.accounts.credentials import LIFETIMES, Cookies, CredentialKind, User
from skimcoat.app.services.errors import Forbidden, Unauthenticated
from skimcoat.app.services.exchange.imports.state import Limits
from skimcoat.app.services.projects import members
from skimcoat.app.services.projects.members import Member, Role
from skimcoat.app.services.training.predictions import Predictor
from skimcoat.app.settings import Settings
from skimcoat.app.store.database import Database
from skimcoat.app.web.hosts import client_address
from skimcoat.app.web.turns import Turns

API = "/api/v1"
LARGEST_ID = 2**63 - 1

Id = Annotated[int, Path(ge=0, le=LARGEST_ID)]
Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


@dataclass(frozen=True)
class Parts:
    settings: Settings
    database: Database
    predictor: Predictor
    parser: Predictor
    """For the editor alone, so that a long /predict does not hold up an annotator."""
    new_executor: Callable[[], Executor]
    """For a request that trains a model, and must not hold up either of those."""
    turns: Turns = field(default_factory=Turns)

    @property
    def limits(self) -> Limits:
        return Limits.of(self.settings)


async def _parts(request: Request) -> Parts:
    parts: Parts = request.app.state.parts
    return parts


Service = Annotated[Parts, Depends(_parts)]


def _regular(request: Request, service: Service) -> int | None:
    if not (secret := cookie_of(request, CredentialKind.BROWSER)):
        return None
    with service.database.read() as connection:
        user = credentials.holder(connection, CredentialKind.BROWSER, secret)
    return user.id if user else None


async def _turn(
    request: Request, service: Service, regular: Annotated[int | None, Depends(_regular)]
) -> AsyncIterator[None]:
    async with service.turns.take(client_address(request.scope), regular):
        yield


Turn = Annotated[None, Depends(_turn, scope="function")]
"""Every handler that hashes a password takes one."""


def _cookie_name(request: Request, kind: str) -> str:
    """Cookies do not tell ports apart, so two installations on one host would sign each other's users out."""
    return f"skimcoat_{kind}_{request.url.port}" if request.url.port else f"skimcoat_{kind}"


def cookie_of(request: Request, kind: str) -> str:
    return request.cookies.get(_cookie_name(request, kind), "")


def signed_in(request: Request, response: Response, cookies: Cookies) -> Response:
    session, browser = CredentialKind.SESSION, CredentialKind.BROWSER
    set_cookie(request, response, session, cookies.session, LIFETIMES[session])
    set_cookie(request, response, browser, cookies.browser, LIFETIMES[browser], "/sign-in")
    return response


def signed_out(request: Request, response: Response) -> Response:
    set_cookie(request, response, CredentialKind.SESSION, "", 0)
    return response


def set_cookie(
    request: Request, response: Response, kind: str, secret: str, seconds: int, path: str = "/"
) -> None:
    response.set_cookie(
        _cookie_name(request, kind),
        secret,
        max_age=seconds,
        path=path,
        httponly=True,
        samesite="lax",
        secure=request.scope["scheme"] == "https" or base_url(request).startswith("https:"),
    )


def base_url(request: Request) -> str:
    return str(request.app.state.parts.settings.public_url or request.base_url).rstrip("/")


def _identify(
    connection: Connection, request: Request, bearer: HTTPAuthorizationCredentials | None
) -> User | None:
    if bearer:
        user = credentials.holder(connection, CredentialKind.TOKEN, bearer.credentials)
    else:
        session = cookie_of(request, CredentialKind.SESSION)
        user = credentials.holder(connection, CredentialKind.SESSION, session) if session else None
    # An editor names its annotator, so that its waiting labels never go out under whoever signs in next.
    if user and request.headers.get("skimcoat-user") not in (None, user.name.encode().hex()):
        user = None
    request.state.user = user
    return user


def required_user(user: User | None, bearer: HTTPAuthorizationCredentials | None) -> User:
    if user:
        return user
    if bearer:
        raise Unauthenticated(
            "This token is unknown or was revoked. Make one with: skimcoat token create NAME"
        )
    raise Unauthenticated("Sign in, or send the header 'Authorization: Bearer TOKEN'.")


def visitor(request: Request, service: Service, bearer: Bearer) -> User | None:
    with service.database.read() as connection:
        return _identify(connection, request, bearer)


Visitor = Annotated[User | None, Depends(visitor)]


async def _user(user: Visitor, bearer: Bearer) -> User:
    return required_user(user, bearer)


SignedIn = Annotated[User, Depends(_user)]


async def _in_browser(user: SignedIn) -> User:
    if user.by_token:
        raise Forbidden("A token cannot manage passwords, tokens or accounts. Sign in with a browser.")
    return user


InBrowser = Depends(_in_browser)
"""For pages that give a way in, which would outlive the token that asked for it."""


async def _administrator(user: SignedIn) -> User:
    if not user.admin:
        raise Forbidden("Only an administrator can do this.")
    return user


Administrator = Annotated[User, Depends(_administrator)]


def _member(needed: Role) -> Any:
    def member(project: str, request: Request, service: Service, bearer: Bearer) -> Member:
        with service.database.read() as connection:
            user = required_user(_identify(connection, request, bearer), bearer)
            found = members.authorise(connection, user, project, needed)
        request.state.project = found.project
        return found

    return Depends(member)


Annotator = Annotated[Member, _member(Role.ANNOTATOR)]
Reviewer = Annotated[Member, _member(Role.REVIEWER)]
Lead = Annotated[Member, _member(Role.LEAD)]
