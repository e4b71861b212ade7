"""The list of likely mistakes, and a reviewer's verdict on each."""

from dataclasses import replace
from enum import StrEnum
from typing import NamedTuple

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, Connection, delete, insert, select, update

from skimcoat.app.services.corpus.items import ITEMS, Item
from skimcoat.app.services.errors import Conflict, NotFound
from skimcoat.app.services.jobs import JobKind, forget_job, job_state
from skimcoat.app.services.ledger.changes import Change
from skimcoat.app.services.projects.holds import long_write
from skimcoat.app.services.projects.label_sets import check_names
from skimcoat.app.services.projects.members import Member
from skimcoat.app.services.projects.project import Project, load_project
from skimcoat.app.services.review.fixes import record_fix
from skimcoat.app.services.review.previews import NamedUnit, Snippet, covered_words
from skimcoat.app.store.database import Database
from skimcoat.app.store.tables import checks, items, suspects
from skimcoat.models.errors import InputError, quoted
from skimcoat.models.patches import Patch
from skimcoat.models.protocols import Task
from skimcoat.models.structures import Json, Label


class Verdict(StrEnum):
    OPEN = "open"
    ACCEPTED = "accepted"
    RIGHT = "right"


class Mistake(Snippet):
    id: int
    state: Verdict
    found: list[NamedUnit] = Field(description="The units in doubt. None, where a span may be missing.")
    proposed: list[NamedUnit] = Field(description="What accepting puts in their place.")
    change: tuple[str, str] = Field(description="What it finds and what it proposes, in words.")
    score: float = Field(description="From 0 to 1. It ranks the list, and is no probability.")
    reasons: list[str]

    @property
    def words(self) -> list[int]:
        return covered_words(self.found + self.proposed)


class Mistakes(BaseModel):
    running: bool = False
    error: str | None = None
    finished_at: float | None = Field(None, description="Null until a search has ended.")
    checked: int = Field(0, description="The labelled items that it went through.")
    predicted: int = Field(0, description="Of those, the ones that the model judged. 0 while it is too weak.")
    total: int = 0
    suspects: list[Mistake] = []


class _Suspect(NamedTuple):
    id: int
    label_revision: int
    state: str
    score: float
    edit: Json
    reasons: list[str]
    item: Item

    @property
    def patch(self) -> Patch:
        return Patch.from_json(self.edit)

    def still_fits(self, task: Task) -> bool:
        relabelled = self.label_revision != self.item.label_revision
        return not relabelled or accepted_label(task, self.item, self.patch) is not None

    def shown(self, task: Task) -> Mistake:
        found, proposed = (list(map(NamedUnit.of, units)) for units in self.patch)
        facts = {name: getattr(self, name) for name in ("id", "state", "score", "reasons")}
        facts["change"] = task.renderer.describe(self.item.tokens, self.patch)
        return Mistake.of(self.item, *self.patch.extent, found=found, proposed=proposed, **facts)


def accepted_label(task: Task, item: Item, patch: Patch) -> Label | None:
    """What a proposal would make of the item's label. None if it does not fit, or could not be saved."""
    if item.label is None:
        return None
    label = task.codec.patched(task.codec.read(item.label, item.tokens), item.tokens, patch)
    try:
        if label is not None:
            task.codec.check_complete(label, item.tokens)
    except InputError:
        return None
    return label


def _suspects(connection: Connection, project: Project, which: ColumnElement[bool]) -> list[_Suspect]:
    """Likeliest first."""
    own = suspects.c[_Suspect._fields[:-1]]
    query = (
        ITEMS.add_columns(*own).join_from(items, suspects).where(suspects.c.project_id == project.id, which)
    )
    rows = connection.execute(query.order_by(suspects.c.score.desc(), suspects.c.id))
    return [_Suspect._make((*row[-len(own) :], Item._make(row[: -len(own)]))) for row in rows]


def request_check(database: Database, project: Project) -> None:
    with database.write() as connection:
        if not load_project(connection, project.id).labelled:
            raise Conflict("There are no labels to check yet. Label or import some items first.")
        if not _request_again(connection, project):
            connection.execute(insert(checks).values(project_id=project.id, requests=1))


def look_again(connection: Connection, project: Project) -> None:
    """After a change to the label set, whose old names the proposals hold."""
    connection.execute(delete(suspects).filter_by(project_id=project.id, state=Verdict.OPEN))
    _request_again(connection, project)


def _request_again(connection: Connection, project: Project) -> bool:
    forget_job(connection, project.id, JobKind.MISTAKES)
    again = update(checks).filter_by(project_id=project.id).values(requests=checks.c.requests + 1)
    return bool(connection.execute(again).rowcount)


def list_mistakes(connection: Connection, project: Project, offset: int, limit: int) -> Mistakes:
    """Without those that have been decided, or corrected by other means."""
    check = connection.execute(select(checks).filter_by(project_id=project.id)).first()
    if check is None:
        return Mistakes()
    waiting = [
        each
        for each in _suspects(connection, project, suspects.c.state == Verdict.OPEN)
        if each.still_fits(project.task)
    ]
    return Mistakes(
        **check._asdict(),
        running=check.requests > check.requests_met,
        error=job_state(connection, project.id, JobKind.MISTAKES).error,
        total=len(waiting),
        suspects=[each.shown(project.task) for each in waiting[offset : offset + limit]],
    )


def accept(database: Database, member: Member, number: int) -> Change:
    with long_write(database) as write:
        connection, project = write.connection, write.lock(member.project.id)
        member = replace(member, project=project)
        suspect = _suspect(connection, project, number)
        item, patch = suspect.item, suspect.patch
        if accepted_label(project.task, item, patch) is None:
            raise Conflict(f"Item {item.id} has been changed since, so the proposal no longer fits it.")
        check_names((unit.name for unit in patch.proposed), project.labels)
        old, new = project.task.renderer.describe(item.tokens, patch)
        words = quoted(" ".join(item.tokens[slice(*patch.extent)]))
        change = record_fix(
            write, member, {item.id: [patch]}, f"Likely mistake: {words} changed from {old} to {new}"
        )
        connection.execute(
            update(suspects).filter_by(id=number).values(state=Verdict.ACCEPTED, change_id=change.id)
        )
        return change


def call_right(database: Database, project: Project, number: int, right: bool) -> Mistake:
    with database.write() as connection:
        if _suspect(connection, load_project(connection, project.id), number).state == Verdict.ACCEPTED:
            raise Conflict("This proposal has been accepted. Undo that among the changes.")
        connection.execute(
            update(suspects).filter_by(id=number).values(state=Verdict.RIGHT if right else Verdict.OPEN)
        )
        return get_mistake(connection, project, number)


def reopen_accepted(connection: Connection, project: Project, change_id: int) -> None:
    accepted = update(suspects).filter_by(project_id=project.id, change_id=change_id)
    connection.execute(accepted.values(state=Verdict.OPEN, change_id=None))


def get_mistake(connection: Connection, project: Project, number: int) -> Mistake:
    return _suspect(connection, project, number).shown(project.task)


def _suspect(connection: Connection, project: Project, number: int) -> _Suspect:
    if found := _suspects(connection, project, suspects.c.id == number):
        return found[0]
    raise NotFound(f"There is no suspect {number}. A later search may have replaced the list: load it again.")
