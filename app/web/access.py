"""What a handler is given: the service's parts, and who is asking."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Path, Request, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from sqlalchemy import Connection

from skimcoat.app.services import credentials, members
from skimcoat.app.services.credentials import LIFETIMES, Kind, User
from skimcoat.app.services.errors import Forbidden, Unauthenticated
from skimcoat.app.services.importing.jobs import Limits
from skimcoat.app.services.members import Member, Role
from skimcoat.app.services.predictions import Predictor
from skimcoat.app.settings import Settings
from skimcoat.app.store.database import Database

API = "/api/v1"
LARGEST_ID = 2**63 - 1

Id = Annotated[int, Path(ge=0, le=LARGEST_ID)]
_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


@dataclass(frozen=True)
class Parts:
    settings: Settings
    database: Database
    predictor: Predictor
    parser: Predictor
    """For the editor alone, so that a long /predict does not hold up an annotator."""

    @property
    def limits(self) -> Limits:
        return Limits.of(self.settings)


async def _parts(request: Request) -> Parts:
    parts: Parts = request.app.state.parts
    return parts


Service = Annotated[Parts, Depends(_parts)]


def _cookie_name(request: Request) -> str:
    """Cookies do not tell ports apart, so two installations on one host would sign each other's users out."""
    return f"skimcoat_session_{request.url.port}" if request.url.port else "skimcoat_session"


def session_of(request: Request) -> str | None:
    return request.cookies.get(_cookie_name(request))


def set_session(request: Request, response: Response, session: str | None) -> Response:
    """No session signs the browser out."""
    response.set_cookie(
        _cookie_name(request),
        session or "",
        max_age=LIFETIMES[Kind.SESSION] if session else 0,
        httponly=True,
        samesite="lax",
        secure=base_url(request).startswith("https:"),
    )
    return response


def base_url(request: Request) -> str:
    return str(request.app.state.parts.settings.public_url or request.base_url).rstrip("/")


def _identify(
    connection: Connection, request: Request, bearer: HTTPAuthorizationCredentials | None
) -> User | None:
    if bearer:
        user = credentials.holder(connection, Kind.TOKEN, bearer.credentials)
    else:
        session = session_of(request)
        user = credentials.holder(connection, Kind.SESSION, session) if session else None
    # An editor names its annotator, so that its waiting labels never go out under whoever signs in next.
    if user and request.headers.get("skimcoat-user") not in (None, user.name.encode().hex()):
        user = None
    request.state.user = user
    return user


def _required(user: User | None, bearer: HTTPAuthorizationCredentials | None) -> User:
    if user:
        return user
    if bearer:
        raise Unauthenticated(
            "This token is unknown or was revoked. Make one with: skimcoat token create NAME"
        )
    raise Unauthenticated("Sign in, or send the header 'Authorization: Bearer TOKEN'.")


def _visitor(request: Request, service: Service, bearer: _Bearer) -> User | None:
    with service.database.read() as connection:
        return _identify(connection, request, bearer)


Visitor = Annotated[User | None, Depends(_visitor)]


async def _user(user: Visitor, bearer: _Bearer) -> User:
    return _required(user, bearer)


SignedIn = Annotated[User, Depends(_user)]


async def _administrator(user: SignedIn) -> User:
    if not user.admin:
        raise Forbidden("Only an administrator can do this.")
    return user


Administrator = Annotated[User, Depends(_administrator)]


def _member(needed: Role) -> Any:
    def member(project: str, request: Request, service: Service, bearer: _Bearer) -> Member:
        with service.database.read() as connection:
            user = _required(_identify(connection, request, bearer), bearer)
            return members.authorise(connection, user, project, needed)

    return Depends(member)


Annotator = Annotated[Member, _member(Role.ANNOTATOR)]
Reviewer = Annotated[Member, _member(Role.REVIEWER)]
Lead = Annotated[Member, _member(Role.LEAD)]
