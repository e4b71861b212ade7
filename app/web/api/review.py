"""Agreement, the review queue, and an item's history."""

from typing import Annotated

from fastapi import APIRouter, Query

from skimcoat.app.services.queue import replies, second_opinions
from skimcoat.app.services.queue.answers import Saved
from skimcoat.app.services.queue.replies import NewReply
from skimcoat.app.services.queue.second_opinions import Asked, SecondOpinions
from skimcoat.app.services.review import agreement, history, queue, triage
from skimcoat.app.services.review.agreement import Agreement
from skimcoat.app.services.review.history import ItemHistory
from skimcoat.app.services.review.queue import Cause, Choices, Queue
from skimcoat.app.services.review.triage import Note
from skimcoat.app.web.access import LARGEST_ID, Id, Lead, Reviewer, Service

router = APIRouter(prefix="/projects/{project}", tags=["Agreement and review"])


@router.get("/agreement")
def get_agreement(service: Service, lead: Lead) -> Agreement:
    """Get agreement between annotators, and each person's pace.

    Kappa and alpha are at most 1, other figures are percentages, and an undefined one is null.
    """
    return agreement.get_agreement(service.database, lead.project)


@router.post("/second-opinions")
def ask_for_second_opinions(service: Service, lead: Lead, wanted: SecondOpinions) -> Asked:
    """Have a `share` (0 to 1) of the labelled items labelled again, blind, by someone else."""
    return second_opinions.ask_for_second_opinions(service.database, lead.project, wanted)


@router.delete("/second-opinions", status_code=204)
def withdraw_second_opinions(service: Service, lead: Lead) -> None:
    """Withdraw the second opinions that nobody has begun."""
    second_opinions.withdraw_second_opinions(service.database, lead.project)


@router.get("/review")
def get_queue(
    service: Service,
    reviewer: Reviewer,
    cause: Cause | None = None,
    after: Annotated[int, Query(ge=0, le=LARGEST_ID)] = 0,
    count: Annotated[int, Query(ge=1, le=100)] = 20,
) -> Queue:
    """List the review queue: `count` items (20, up to 100) after the id `after`.

    A `cause` is `disagreement`, `flag`, `skip` or `repair`.
    """
    with service.database.read() as connection:
        return queue.get_queue(connection, reviewer.project, cause, after, count)


@router.get("/items/{item}")
def get_history(service: Service, reviewer: Reviewer, item: Id) -> ItemHistory:
    """Get an item with every annotation and remark, and the reason why its label counts."""
    with service.database.read() as connection:
        return history.get_history(connection, reviewer.project, item)


@router.post("/items/{item}/choices")
def choose(service: Service, reviewer: Reviewer, item: Id, chosen: Choices) -> Saved:
    """Settle a dispute with an option's index, from 0, for each difference. This stores a ruling."""
    return queue.choose(service.database, reviewer, item, chosen)


@router.post("/flags/{number}/replies", status_code=204)
def reply_to_flag(service: Service, reviewer: Reviewer, number: Id, reply: NewReply) -> None:
    """Close a flag with a reply to its author. The flag's id is in the item's `remarks`."""
    replies.reply_to_flag(service.database, reviewer, number, reply)


@router.post("/items/{item}/dismiss", status_code=204)
def dismiss(service: Service, reviewer: Reviewer, item: Id, note: Note | None = None) -> None:
    """Close the item's flags and skips."""
    triage.dismiss(service.database, reviewer, item, note or Note())


@router.post("/items/{item}/aside", status_code=204)
def set_aside(service: Service, reviewer: Reviewer, item: Id, note: Note | None = None) -> None:
    """Set the item aside, so that it is not served, trained on, scored or exported."""
    triage.set_item_aside(service.database, reviewer, item, note or Note())


@router.post("/items/{item}/return", status_code=204)
def return_item(service: Service, reviewer: Reviewer, item: Id, note: Note | None = None) -> None:
    """Bring back an item that was set aside, and let those who skipped it have it again."""
    triage.return_item(service.database, reviewer, item, note or Note())
