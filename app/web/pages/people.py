"""Every account, for administrators."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from skimcoat.app.services.accounts.people import add_user, deactivate_user, list_users, reset_user
from skimcoat.app.web.access import Administrator, Service, base_url
from skimcoat.app.web.forms import Field
from skimcoat.app.web.problems import status_of
from skimcoat.app.web.rendering import redirect, render
from skimcoat.models.errors import InputError

router = APIRouter(prefix="/people")


def _page(request: Request, service: Service, status: int = 200, **values: object) -> Response:
    return render(request, "people.html", None, status, people=list_users(service.database), **values)


@router.get("")
def people_page(request: Request, service: Service, _: Administrator) -> Response:
    return _page(request, service)


@router.post("")
def add_person(
    request: Request,
    service: Service,
    _: Administrator,
    name: Field = "",
    admin: Annotated[bool, Form()] = False,
) -> Response:
    try:
        path = add_user(service.database, name, admin=admin)
    except InputError as error:
        return _page(request, service, status_of(error), error=error)
    return _page(request, service, link=base_url(request) + path, name=name)


@router.post("/reset")
def reset_person(request: Request, service: Service, _: Administrator, name: Field) -> Response:
    return _page(request, service, link=base_url(request) + reset_user(service.database, name), name=name)


@router.post("/deactivate")
def deactivate_person(service: Service, user: Administrator, name: Field) -> Response:
    deactivate_user(service.database, name, by=user)
    return redirect("/people")
