"""The annotator's calls. The editors use these too."""

import asyncio
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from skimcoat.app.services.corpus.documents import DocumentText
from skimcoat.app.services.corpus.items import missing_ids
from skimcoat.app.services.projects.members import Member
from skimcoat.app.services.queue import answers, leases, remarks, replies, suggestions
from skimcoat.app.services.queue.answers import Answer, OwnAnnotation, Saved, own_annotation
from skimcoat.app.services.queue.checks.practice import Feedback
from skimcoat.app.services.queue.item_views import show_document
from skimcoat.app.services.queue.leases import Leases
from skimcoat.app.services.queue.replies import OwnFlag
from skimcoat.app.services.queue.suggestions import NewestSuggestion
from skimcoat.app.services.review.repairs.fresh_items import expand_fresh_items
from skimcoat.app.services.text import Text
from skimcoat.app.services.training import parses
from skimcoat.app.services.training.parses import ParseRequest, ParseResult
from skimcoat.app.web.access import LARGEST_ID, Annotator, Id, Parts, Service, parts_of
from skimcoat.app.web.api.lists import Many, members_of
from skimcoat.app.web.problems import explain, status_of
from skimcoat.models.errors import InputError

MOST_AT_ONCE = 1000

router = APIRouter(prefix="/projects/{project}", tags=["Labelling"])


class LeaseRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    count: int = Field(1, ge=1, le=MOST_AT_ONCE)
    front_first: bool = Field(
        False, description="Items that a lead has put at the front come first, even before unfinished leases."
    )


class ItemAnswer(Answer):
    id: int = Field(ge=0, le=LARGEST_ID)


class Result(BaseModel):
    id: int | None
    status: int = Field(description="What this annotation would have been answered with alone.")
    revision: int | None = None
    changed: bool = False
    detail: str | None = None
    feedback: Feedback | None = Field(default=None, exclude_if=lambda value: value is None)


class Results(BaseModel):
    results: list[Result]


class Suggestions(BaseModel):
    suggestions: list[NewestSuggestion]


class Skip(BaseModel):
    reason: Text = Field("", max_length=remarks.LONGEST_COMMENT)


class Flag(BaseModel):
    comment: Text = Field("", max_length=remarks.LONGEST_COMMENT)


# These two calls are most of the load, so they take few dependencies. They are coroutines, since FastAPI
# checks a plain function's result on a second trip to a thread.
@router.post("/leases")
async def lease_items(request: Request, member: Annotator, wanted: LeaseRequest | None = None) -> Leases:
    """Hold the next `count` items (up to 1,000) for the caller, best first.

    Unfinished leases come first, are renewed, and count towards `count`. With `front_first`, items that a
    lead has queued go ahead of them.
    """
    return await asyncio.to_thread(_lease, parts_of(request), member, wanted or LeaseRequest())


def _lease(service: Parts, member: Member, wanted: LeaseRequest) -> Leases:
    expand = partial(expand_fresh_items, member=member, max_tokens=service.settings.max_tokens)
    leased = leases.lease_items(
        service.database, member, wanted.count, service.settings.lease_seconds, wanted.front_first, expand
    )
    parses.prepare_for(service.parser, member.project, leased)
    return leased


@router.get("/leases/suggestions")
def newest_suggestions(service: Service, member: Annotator) -> Suggestions:
    """Get the newest suggestions for the caller's unfinished leases. It renews no lease."""
    with service.database.read() as connection:
        return Suggestions(suggestions=suggestions.newest_suggestions(connection, member))


@router.put("/items/{item}/annotation")
async def annotate(request: Request, member: Annotator, item: Id, answer: Answer) -> Saved:
    """Save the caller's label. The same label again changes nothing, and another makes a new revision."""
    return await asyncio.to_thread(answers.annotate, parts_of(request).database, member, item, answer)


@router.get("/items/{item}/annotation")
def get_annotation(service: Service, member: Annotator, item: Id) -> OwnAnnotation:
    """Get the caller's own latest label. `overruled` says that another label counts."""
    return own_annotation(service.database, member, item)


@router.get("/items/{item}/document")
def get_document(service: Service, member: Annotator, item: Id) -> DocumentText:
    """Get the text around an item, up to 1,000 items or 100,000 characters each way.

    An annotator must have leased or labelled the item, or gets 403.
    """
    with service.database.read() as connection:
        return show_document(connection, member, item)


@router.get("/missing-items")
def list_missing_items(
    service: Service,
    member: Annotator,
    ids: Annotated[
        list[Annotated[int, Field(ge=0, le=LARGEST_ID)]], Query(alias="id", max_length=MOST_AT_ONCE)
    ] = [],  # noqa: B006
) -> list[int]:
    """List which of up to 1,000 ids are not items of the project, as after an erasure."""
    with service.database.read() as connection:
        return missing_ids(connection, member.project, ids)


@router.post("/annotations")
def annotate_many(service: Service, member: Annotator, body: Many) -> Results:
    """Save up to 1,000 labels, sent as a list of `{"id", "label"}` or as `{"annotations": […]}`.

    Each is saved or refused by itself.
    """
    values = members_of(body, "annotations", "items")
    if len(values) > MOST_AT_ONCE:
        raise InputError(f"{len(values):,} annotations in one request. Send {MOST_AT_ONCE:,} at most.")
    read = list(map(_read_answer, values))
    sound = [(answer.id, answer) for answer in read if isinstance(answer, ItemAnswer)]
    outcomes = iter(answers.annotate_many(service.database, member, sound))
    return Results(
        results=[
            _result(answer.id, next(outcomes)) if isinstance(answer, ItemAnswer) else answer
            for answer in read
        ]
    )


def _read_answer(value: dict[str, Any]) -> ItemAnswer | Result:
    try:
        return ItemAnswer.model_validate(value)
    except ValidationError as error:
        item = value.get("id")
        return Result(id=item if type(item) is int else None, status=422, detail=explain(error))


def _result(item: int, outcome: Saved | InputError) -> Result:
    if isinstance(outcome, Saved):
        return Result(status=200, **dict(outcome))
    return Result(id=item, status=status_of(outcome), detail=str(outcome))


@router.post("/items/{item}/parses")
def parse_item(service: Service, member: Annotator, item: Id, request: ParseRequest) -> ParseResult:
    """Parse the item again, keeping the given phrases (brackets) or cells (dependencies)."""
    return parses.parse_item(service.database, service.parser, member, item, request)


@router.post("/items/{item}/skip", status_code=204)
def skip_item(service: Service, member: Annotator, item: Id, body: Skip | None = None) -> None:
    """Give a leased item back, so that it goes to other people."""
    remarks.skip(service.database, member, item, body.reason if body else "")


@router.post("/items/{item}/flag", status_code=204)
def flag_item(service: Service, member: Annotator, item: Id, body: Flag) -> None:
    """Send an item to the review queue with a comment."""
    remarks.flag(service.database, member, item, body.comment)


@router.get("/flags")
def own_flags(
    service: Service,
    member: Annotator,
    unread: bool = False,
    before: Annotated[int | None, Query(ge=0, le=LARGEST_ID)] = None,
) -> list[OwnFlag]:
    """List the caller's flags and their replies, 50 at a time. `unread` keeps those with a new reply."""
    with service.database.read() as connection:
        return replies.own_flags(connection, member, unread=unread, before=before)


@router.post("/replies/{number}/read", status_code=204)
def mark_reply_read(service: Service, member: Annotator, number: Id) -> None:
    """Mark a reply to one of the caller's flags as read."""
    replies.mark_read(service.database, member, number)
