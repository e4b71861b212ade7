"""Giving items to a person or a group, handing them on, and taking them back."""

import time
from collections import defaultdict
from collections.abc import Iterable
from typing import Self

from pydantic import BaseModel, ConfigDict, model_validator
from sqlalchemy import Connection, delete, insert, select, update

from skimcoat.app.services.corpus.items import visible
from skimcoat.app.services.errors import Conflict
from skimcoat.app.services.projects.holds import PREPARING, LongWrite, long_write
from skimcoat.app.services.projects.members import Member
from skimcoat.app.services.projects.project import (
    Project,
    load_project,
    request_round,
    update_project,
)
from skimcoat.app.services.queue.assignment_progress import Assignment, get_assignment, no_assignment
from skimcoat.app.services.queue.groups import group_id, list_groups, member_id
from skimcoat.app.services.queue.leases import end_leases_out_of_reach
from skimcoat.app.services.queue.lots import assignments_by_lot, join_equal_lots, link_lots, split_lots
from skimcoat.app.services.queue.reach import open_assignments
from skimcoat.app.services.text import Text
from skimcoat.app.store.database import Database, rows_among
from skimcoat.app.store.tables import assignments, items, members, users
from skimcoat.models.errors import InputError

MOST_ASSIGNMENTS = 1000
LONGEST_NAME = 200


class Assignee(BaseModel):
    model_config = ConfigDict(extra="forbid")

    person: Text | None = None
    group: Text | None = None

    @model_validator(mode="after")
    def _is_one(self) -> Self:
        if (self.person is None) == (self.group is None):
            raise InputError("Name either a person or a group.")
        return self

    @staticmethod
    def parse(value: str) -> "Assignee":
        """From one of `assignee_options`."""
        kind, _, name = value.partition("/")
        if kind not in ("person", "group") or not name:
            raise InputError("Choose a person or a group.")
        return Assignee(**{kind: name})

    def columns(self, connection: Connection, project: Project) -> dict[str, int | None]:
        if self.person is not None:
            return {"user_id": member_id(connection, project, self.person), "group_id": None}
        return {"user_id": None, "group_id": group_id(connection, project, self.group or "")}


def assignee_options(connection: Connection, project: Project) -> list[tuple[str, str]]:
    """The value and the wording of each, for a menu."""
    people = select(users.c.name).join(members).where(members.c.project_id == project.id, users.c.active)
    return [
        *((f"group/{each.name}", f"{each.name} (group)") for each in list_groups(connection, project)),
        *((f"person/{name}", name) for name in connection.scalars(people.order_by(users.c.folded_name))),
    ]


def assign(
    database: Database, lead: Member, to: Assignee, item_ids: Iterable[int], name: str = ""
) -> Assignment:
    """Ids that are not the project's are passed over."""
    if len(name := name.strip()) > LONGEST_NAME:
        raise InputError(f"An assignment's name takes at most {LONGEST_NAME} characters.")
    item_ids = set(item_ids)
    with long_write(database) as write:
        connection, project = write.connection, write.lock(lead.project.id)
        if project.assignments >= MOST_ASSIGNMENTS:
            raise Conflict(
                f"A project has at most {MOST_ASSIGNMENTS:,} assignments. Take back finished ones."
            )
        assignee, by_lot = to.columns(connection, project), _by_lot(write, project, item_ids)
        theirs = set(
            connection.scalars(select(assignments.c.id).filter_by(project_id=project.id, **assignee))
        )
        present = assignments_by_lot(connection, project)
        if all(present[lot] & theirs for lot in by_lot):
            raise Conflict(f"These items are all assigned to {to.person or to.group} already.")
        own_lots = split_lots(write, project, by_lot)
        new = insert(assignments).values(project_id=project.id, name=name, created_at=time.time(), **assignee)
        number = connection.execute(new.returning(assignments.c.id)).scalar_one()
        link_lots(connection, project, own_lots, [number])
        update_project(connection, project, assignments=project.assignments + 1)
        end_leases_out_of_reach(connection, project := load_project(connection, project.id))
        if _is_open(connection, project, number):
            request_round(connection, project.id)
    return _progress(database, project, number)


def hand_on(database: Database, project: Project, number: int, to: Assignee) -> Assignment:
    """It keeps its items, its ranking and its place in the order of serving."""
    with database.write() as connection:
        project = load_project(connection, project.id)
        ours = update(assignments).filter_by(id=number, project_id=project.id)
        if not connection.execute(ours.values(to.columns(connection, project))).rowcount:
            raise no_assignment(number)
        end_leases_out_of_reach(connection, project)
    return _progress(database, project, number)


def take_back(database: Database, project: Project, number: int) -> None:
    """The labels stay. Items that are in no other assignment become unassigned."""
    with long_write(database) as write:
        connection, project = write.connection, write.lock(project.id)
        was_open = _is_open(connection, project, number)
        if not connection.execute(delete(assignments).filter_by(id=number, project_id=project.id)).rowcount:
            raise no_assignment(number)
        update_project(connection, project, assignments=project.assignments - 1)
        if was_open:
            request_round(connection, project.id)
        settle_lots(write)


def settle_lots(write: LongWrite) -> None:
    """It can be begun again."""
    project = load_project(write.connection, write.project_id)
    join_equal_lots(write, project)
    end_leases_out_of_reach(write.connection, project)


def _by_lot(write: LongWrite, project: Project, item_ids: Iterable[int]) -> dict[int, list[int]]:
    found = defaultdict(list)
    query = select(items.c.lot, items.c.id).where(visible(project), items.c.merged_into.is_(None))
    for part in write.parts(item_ids, PREPARING):
        for lot, item in rows_among(write.connection, query, items.c.id, part):
            found[lot].append(item)
    if not found:
        raise InputError("No item matches, so nothing was assigned.")
    return found


def _is_open(connection: Connection, project: Project, number: int) -> bool:
    return any(number in numbers for numbers in open_assignments(connection, project))


def _progress(database: Database, project: Project, number: int) -> Assignment:
    """Counting takes a while in a large assignment, so it holds up no writer."""
    with database.read() as connection:
        return get_assignment(connection, project, number)
