"""Groups, and the items that are assigned to people and groups."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field

from skimcoat.app.services.listing.filters import ItemFilter, matching_ids
from skimcoat.app.services.queue import assignment_progress, assignments, groups
from skimcoat.app.services.queue.assignment_progress import Assignment
from skimcoat.app.services.queue.assignments import LONGEST_NAME, Assignee
from skimcoat.app.services.queue.groups import Group
from skimcoat.app.services.text import Text
from skimcoat.app.web.access import LARGEST_ID, Id, Lead, Service

_STUCK_AT_ONCE = 1000

router = APIRouter(prefix="/projects/{project}", tags=["Assignments"])


class GroupMembers(BaseModel):
    model_config = ConfigDict(extra="forbid")

    members: list[Text] = Field(max_length=10_000)


class NewAssignment(Assignee):
    filter: ItemFilter = Field(description="As for `GET /items`. An empty one takes every item.")
    name: Text = Field("", max_length=LONGEST_NAME)


class Stuck(BaseModel):
    total: int
    items: list[int]


@router.get("/groups")
def list_groups(service: Service, lead: Lead) -> list[Group]:
    """List the groups. For leads."""
    with service.database.read() as connection:
        return groups.list_groups(connection, lead.project)


@router.put("/groups/{group}")
def set_group(service: Service, lead: Lead, group: Text, body: GroupMembers) -> Group:
    """Create the group, or replace its members. For leads."""
    return groups.set_group(service.database, lead.project, group, body.members)


@router.delete("/groups/{group}", status_code=204)
def delete_group(service: Service, lead: Lead, group: Text) -> None:
    """Delete the group. It is 409 while the group has assignments. For leads."""
    groups.delete_group(service.database, lead.project, group)


@router.get("/assignments")
def list_assignments(service: Service, lead: Lead) -> list[Assignment]:
    """List the assignments with their progress, in the order of serving. For leads."""
    with service.database.read() as connection:
        return assignment_progress.list_assignments(connection, lead.project)


@router.post("/assignments", status_code=201)
def assign(service: Service, lead: Lead, new: NewAssignment) -> Assignment:
    """Give the items that match the filter now to a person or a group. 409 if all are theirs already.

    For leads.
    """
    with service.database.read() as connection:
        item_ids = matching_ids(connection, lead.project, new.filter)
    return assignments.assign(service.database, lead, new, item_ids, new.name)


@router.get("/assignments/{number}")
def get_assignment(service: Service, lead: Lead, number: Id) -> Assignment:
    """Get an assignment's progress. For leads."""
    with service.database.read() as connection:
        return assignment_progress.get_assignment(connection, lead.project, number)


@router.patch("/assignments/{number}")
def hand_on(service: Service, lead: Lead, number: Id, to: Assignee) -> Assignment:
    """Hand an assignment on to another person or group. For leads."""
    return assignments.hand_on(service.database, lead.project, number, to)


@router.delete("/assignments/{number}", status_code=204)
def take_back(service: Service, lead: Lead, number: Id) -> None:
    """Take an assignment back. Its labels stay. For leads."""
    assignments.take_back(service.database, lead.project, number)


@router.get("/assignments/{number}/stuck")
def stuck_items(
    service: Service, lead: Lead, number: Id, after: Annotated[int, Query(ge=0, le=LARGEST_ID)] = 0
) -> Stuck:
    """List the ids of items that need more people than they are assigned to, 1,000 at a time. For leads."""
    with service.database.read() as connection:
        stuck = assignment_progress.stuck_items(connection, lead.project, number)
    return Stuck(total=len(stuck), items=[item for item in stuck if item > after][:_STUCK_AT_ONCE])
