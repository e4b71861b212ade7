"""Coverage, and the front of the queue. All are for leads."""

from typing import Annotated

from fastapi import APIRouter, Query

from skimcoat.app.services.training.coverage import priorities, reports
from skimcoat.app.services.training.coverage.priorities import EventItems, Priority, Wish
from skimcoat.app.services.training.coverage.reports import Coverage
from skimcoat.app.web.access import Id, Lead, Service

router = APIRouter(prefix="/projects/{project}/coverage", tags=["Coverage"])


@router.get("")
def get_coverage(service: Service, lead: Lead) -> Coverage:
    """Get what the model has and has not seen, as of the last round that was measured.

    Until the first, `coverage` is null and the lists are empty. `measuring` says that a later round is to
    come.
    """
    with service.database.read() as connection:
        return reports.get_coverage(connection, lead.project)


@router.get("/events/{event}")
def get_event(
    service: Service, lead: Lead, event: str, offset: Annotated[int, Query(ge=0)] = 0
) -> EventItems:
    """Get a missing or infrequent event, and 50 of its pool items."""
    with service.database.read() as connection:
        return priorities.event_items(connection, lead.project, event, offset)


@router.get("/priorities")
def list_priorities(service: Service, lead: Lead) -> list[Priority]:
    """List the requests at the front of the queue, in the order of serving."""
    with service.database.read() as connection:
        return priorities.list_priorities(connection, lead.project)


@router.post("/priorities", status_code=201)
def add_priority(service: Service, lead: Lead, wish: Wish) -> Priority:
    """Put `count` (5, up to 100) of an event's items at the front of the queue. 409 if none is free."""
    return priorities.put_first(service.database, service.predictor, lead.project, wish)


@router.delete("/priorities/{number}", status_code=204)
def withdraw_priority(service: Service, lead: Lead, number: Id) -> None:
    """Withdraw a request from the front of the queue."""
    priorities.withdraw_priority(service.database, lead.project, number)
