"""The review queue, and an item's own page."""

from typing import Annotated, Any, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Query, Request, Response
from pydantic import BaseModel, Field

from skimcoat.app.services.corpus.items import Status
from skimcoat.app.services.errors import Conflict, Forbidden
from skimcoat.app.services.ledger.timing import Seconds
from skimcoat.app.services.projects.members import Member, Role
from skimcoat.app.services.queue.remarks import LONGEST_COMMENT
from skimcoat.app.services.review import history, queue, triage
from skimcoat.app.services.review.queue import (
    Cause,
    Choices,
    differences_of,
    get_queue,
    list_aside,
    starting_label,
)
from skimcoat.app.services.review.triage import Note
from skimcoat.app.services.text import Text
from skimcoat.app.web.access import LARGEST_ID, Id, Reviewer, Service
from skimcoat.app.web.rendering import project_url, redirect, render

_LISTED = 8
_TRIAGE = {"dismiss": triage.dismiss, "aside": triage.set_item_aside, "return": triage.return_item}

router = APIRouter(prefix="/projects/{project}")


class Place(BaseModel):
    """Where in the queue a reviewer is."""

    cause: Cause | None = None
    after: int = Field(0, ge=0, le=LARGEST_ID)
    done: int | None = None


class Verdict(BaseModel):
    action: Literal["choose", "dismiss", "aside", "return"]
    seen: int = Field(ge=0)
    choices: list[int] = []
    comment: Text = Field("", max_length=LONGEST_COMMENT)
    seconds: Seconds = None
    cause: Cause | None = None


def _queue_url(reviewer: Member, place: Place) -> str:
    return f"{project_url(reviewer.project)}/review?{urlencode(place.model_dump(exclude_defaults=True))}"


@router.get("/review")
def queue_page(
    request: Request, service: Service, reviewer: Reviewer, place: Annotated[Place, Query()]
) -> Response:
    project = reviewer.project
    with service.database.read() as connection:
        queue = get_queue(connection, project, place.cause, place.after, _LISTED)
        if place.after and not queue.items:
            queue = get_queue(connection, project, place.cause, 0, _LISTED)
        aside = list_aside(connection, project)
    if "hx-request" in request.headers:
        # An empty queue asks whether it still is.
        return Response(status_code=204, headers={"HX-Refresh": "true"} if queue.items else None)
    return render(request, "review/queue.html", reviewer, 200, queue=queue, place=place, aside=aside)


@router.post("/review/{item}")
def decide_in_queue(
    request: Request, service: Service, reviewer: Reviewer, item: Id, verdict: Annotated[Verdict, Form()]
) -> Response:
    onwards = _queue_url(reviewer, Place(cause=verdict.cause, after=item, done=item))
    return _decide(request, service, reviewer, item, verdict) or redirect(onwards)


@router.get("/items/{item}")
def item_page(request: Request, service: Service, reviewer: Reviewer, item: Id) -> Response:
    return _item_page(request, service, reviewer, item)


@router.post("/items/{item}")
def decide_on_item(
    request: Request, service: Service, reviewer: Reviewer, item: Id, verdict: Annotated[Verdict, Form()]
) -> Response:
    here = f"{project_url(reviewer.project)}/items/{item}"
    return _decide(request, service, reviewer, item, verdict) or redirect(here)


def ruling_page(
    request: Request,
    service: Service,
    member: Member,
    item_id: int,
    config: dict[str, Any],
    queue: Place | None,
) -> Response:
    """The editor on one item. It leads on to the queue if it was opened from there, or else to the item."""
    if not member.role.covers(Role.REVIEWER):
        raise Forbidden("Only a reviewer or a lead can open an item by its id.")
    with service.database.read() as connection:
        item = history.get_history(connection, member.project, item_id)
    back = onwards = f"{project_url(member.project)}/items/{item.id}"
    if item.status is Status.ASIDE:
        return redirect(back)
    if queue:
        back = _queue_url(member, Place(cause=queue.cause, after=item.id - 1))
        onwards = _queue_url(member, Place(cause=queue.cause, after=item.id, done=item.id))
    shown = item.model_dump(include={"id", "version", "tokens", "tags", "text", "chosen_by"})
    ruling = {
        "item": shown | {"suggestion": None, "hints": {}, "reasons": [item.why], "revision": 0},
        "label": starting_label(item),
        "seen": item.seen,
        "back": back,
        "onwards": onwards,
    }
    config = config | {"ruling": ruling}
    return render(
        request,
        "label.html",
        member,
        config=config,
        item=item,
        differences=differences_of(member.project, item),
    )


def _decide(
    request: Request, service: Service, reviewer: Member, item: int, verdict: Verdict
) -> Response | None:
    """If someone else came first, the page that shows what they did."""
    try:
        if verdict.action == "choose":
            chosen = Choices(choices=verdict.choices, seen=verdict.seen, seconds=verdict.seconds)
            queue.choose(service.database, reviewer, item, chosen)
        else:
            note = Note(comment=verdict.comment, seen=verdict.seen)
            _TRIAGE[verdict.action](service.database, reviewer, item, note)
    except Conflict as error:
        return _item_page(request, service, reviewer, item, error)
    return None


def _item_page(
    request: Request, service: Service, reviewer: Member, item_id: int, error: Conflict | None = None
) -> Response:
    with service.database.read() as connection:
        item = history.get_history(connection, reviewer.project, item_id)
    status = 409 if error else 200
    return render(request, "review/item.html", reviewer, status, item=item, error=error)
