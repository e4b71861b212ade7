"""The coverage page, and the items of its events."""

from collections.abc import Sequence
from functools import partial
from math import ceil
from typing import Annotated, Any

from fastapi import APIRouter, Form, Query, Request, Response

from skimcoat.app.services.training.coverage import priorities, reports
from skimcoat.app.services.training.coverage.priorities import Wish
from skimcoat.app.services.training.coverage.reports import Measured
from skimcoat.app.web.access import Id, Lead, Service
from skimcoat.app.web.forms import Done, FormModel
from skimcoat.app.web.rendering import project_url, render
from skimcoat.selection.coverage.findings import FEW, Figure

_MOST_POINTS = 200

router = APIRouter(prefix="/projects/{project}/coverage")


@router.get("")
def coverage(request: Request, service: Service, lead: Lead) -> Response:
    with service.database.read() as connection:
        covered = reports.get_coverage(connection, lead.project)
        front = priorities.list_priorities(connection, lead.project)
    page = "coverage/state.html" if "hx-request" in request.headers else "coverage/index.html"
    return render(
        request,
        page,
        lead,
        covered=covered,
        front=front,
        curves=partial(_curves, covered.history),
        usual_count=priorities.USUAL_COUNT,
        few=FEW,
    )


def _curves(history: Sequence[Measured], figures: Sequence[Figure]) -> list[dict[str, Any]]:
    """The last round at each size, thinned to what a chart can show."""
    at_size = {point.items: point for point in history}
    points = [at_size[size] for size in sorted(at_size)]
    points = [*points[: -1 : ceil(len(points) / _MOST_POINTS)], points[-1]]
    sizes = [point.items for point in points]
    return [
        {"name": each.name, "x": sizes, "y": [point.percents[each.name] for point in points]}
        for each in figures
    ]


@router.get("/events/{event}")
def event_items(
    request: Request, service: Service, lead: Lead, event: str, offset: Annotated[int, Query(ge=0)] = 0
) -> Response:
    with service.database.read() as connection:
        found = priorities.event_items(connection, lead.project, event, offset)
    return render(
        request,
        "coverage/event.html",
        lead,
        found=found,
        offset=offset,
        page_size=priorities.PAGE_SIZE,
        usual_count=priorities.USUAL_COUNT,
        largest_count=priorities.LARGEST_COUNT,
    )


class PriorityForm(Wish, FormModel):
    pass


@router.post("/priorities")
def add_priority(service: Service, lead: Lead, wish: Annotated[PriorityForm, Form()]) -> Response:
    priorities.put_first(service.database, service.predictor, lead.project, wish)
    return Done(f"{project_url(lead.project)}/coverage#front")


@router.post("/priorities/{number}/withdraw")
def withdraw_priority(service: Service, lead: Lead, number: Id) -> Response:
    priorities.withdraw_priority(service.database, lead.project, number)
    return Done(f"{project_url(lead.project)}/coverage#front")
