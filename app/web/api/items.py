"""Listing items, and acting on all that match a filter."""

from collections import Counter
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field

from skimcoat.app.services.exchange import exports
from skimcoat.app.services.exchange.exports import ExportOptions
from skimcoat.app.services.listing import confidences
from skimcoat.app.services.listing.confidences import Confidences
from skimcoat.app.services.listing.filters import ItemFilter, matching_ids
from skimcoat.app.services.listing.item_pages import ItemPage, ItemQuery, SortedFilter, list_items, sorted_ids
from skimcoat.app.services.projects.members import Member
from skimcoat.app.services.review.triage import move_items
from skimcoat.app.services.training.coverage.priorities import Priority, put_items_first
from skimcoat.app.web.access import Lead, Parts, Reviewer, Service
from skimcoat.app.web.api.exports import notes_on
from skimcoat.app.web.downloads import sent, written
from skimcoat.models.errors import InputError, quoted

router = APIRouter(prefix="/projects/{project}", tags=["Items"])


class MovedItems(BaseModel):
    matched: int
    moved: int = Field(description="The rest were there already.")


class FilteredExport(ItemFilter):
    format: str = "jsonl"
    scheme: str | None = Field(None, description="How spans are written as tags. IOB2 by default.")


def check_each_once(request: Request) -> None:
    """Of a parameter that takes one value, all but the last would be ignored."""
    for name, times in Counter(name for name, _ in request.query_params.multi_items()).items():
        if times > 1 and name != "id":
            raise InputError(f"{quoted(name)} is given {times} times, and takes one value.")


@router.get("/items")
def get_items(
    request: Request, service: Service, reviewer: Reviewer, query: Annotated[ItemQuery, Query()]
) -> ItemPage:
    """List the items that meet every condition, 50 at a time or up to 1,000 with `limit`.

    `meta.KEY=VALUE` filters by a metadata field. Send `next` as `after` until it is null: unlike `offset`,
    that misses nothing when earlier items leave the filter.
    """
    check_each_once(request)
    return list_items(service.database, reviewer.project, query)


@router.get("/confidences")
def get_confidences(service: Service, reviewer: Reviewer) -> Confidences:
    """Show which round's model rated the items, and whether a rating is running."""
    with service.database.read() as connection:
        return confidences.get_confidences(connection, reviewer.project)


@router.post("/confidences", status_code=202)
def rate_items(service: Service, reviewer: Reviewer) -> Confidences:
    """Have the current model rate every item in the background. Poll until `running` is false."""
    confidences.request_rating(service.database, reviewer.project)
    return get_confidences(service, reviewer)


@router.delete("/confidences", status_code=204)
def stop_rating(service: Service, reviewer: Reviewer) -> None:
    """Stop the rating. The items rated so far keep their confidences."""
    confidences.stop_rating(service.database, reviewer.project)


@router.post("/selection/front", status_code=201)
def queue_first(service: Service, lead: Lead, wanted: SortedFilter) -> Priority:
    """Put the first 1,000 matches that are still in the pool at the front of the queue. For leads."""
    ids = sorted_ids(service.database, lead.project, wanted)
    return put_items_first(service.database, service.predictor, lead, ids)


@router.post("/selection/aside")
def set_matches_aside(service: Service, reviewer: Reviewer, wanted: ItemFilter) -> MovedItems:
    """Set up to 100,000 matches aside. The filter needs a condition."""
    if wanted.empty:
        raise InputError("This filter has no condition, so it would set every item aside. Give one.")
    return _move(service, reviewer, wanted, aside=True)


@router.post("/selection/return")
def return_matches(service: Service, reviewer: Reviewer, wanted: ItemFilter) -> MovedItems:
    """Bring back up to 100,000 matches that are set aside."""
    return _move(service, reviewer, wanted, aside=False)


def _move(service: Parts, reviewer: Member, wanted: ItemFilter, *, aside: bool) -> MovedItems:
    with service.database.read() as connection:
        ids = matching_ids(connection, reviewer.project, wanted)
    return MovedItems(matched=len(ids), moved=move_items(service.database, reviewer, ids, aside=aside))


@router.get("/selection/export", response_class=Response)
def export_matches(
    request: Request, service: Service, lead: Lead, wanted: Annotated[FilteredExport, Query()]
) -> Response:
    """Download the matches in import order, labelled or not.

    A format that cannot mark evaluation items leaves them out, unless the filter has a `role`. For leads.
    """
    check_each_once(request)
    with service.database.read() as connection:
        ids = matching_ids(connection, lead.project, wanted)
    options = ExportOptions(format=wanted.format, scheme=wanted.scheme, role=wanted.role)
    file, facts = written(
        lambda file: exports.write_items(service.database, lead.project, ids, options, file)
    )
    return sent(file, facts.filename, notes_on(facts))
