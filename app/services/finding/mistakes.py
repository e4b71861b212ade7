"""The list of likely mistakes, and a reviewer's verdict on each."""

from enum import StrEnum

from pydantic import BaseModel, Field
from sqlalchemy import Connection, delete, insert, select, update

from skimcoat.app.services import projects
from skimcoat.app.services.errors import Conflict, NotFound
from skimcoat.app.services.finding import changes
from skimcoat.app.services.finding.amendments import amend, histories_of
from skimcoat.app.services.finding.changes import Change, ChangeKind
from skimcoat.app.services.finding.concordance import NamedUnit, units_of
from skimcoat.app.services.finding.lines import ITEMS, Line, line_of
from skimcoat.app.services.label_sets import check_names
from skimcoat.app.services.members import Member
from skimcoat.app.services.projects import Project
from skimcoat.app.services.resolution import Kind, Opinion
from skimcoat.app.store.database import AnyRow, Database
from skimcoat.app.store.tables import checks, items, suspects
from skimcoat.models.errors import quoted
from skimcoat.models.patches import Patch


class State(StrEnum):
    OPEN = "open"
    ACCEPTED = "accepted"
    RIGHT = "right"


class Mistake(Line):
    id: int
    state: State
    found: list[NamedUnit] = Field(description="The units in doubt. None, where a span may be missing.")
    proposed: list[NamedUnit] = Field(description="What accepting puts in their place.")
    score: float = Field(description="From 0 to 1. It ranks the list, and is no probability.")
    reasons: list[str]


class Mistakes(BaseModel):
    running: bool = False
    error: str | None = None
    finished_at: float | None = Field(None, description="Null until a search has ended.")
    checked: int = Field(0, description="The labelled items that it went through.")
    predicted: int = Field(0, description="Of those, the ones that the model judged. 0 while it is too weak.")
    total: int = 0
    suspects: list[Mistake] = []


_SUSPECTS = ITEMS.add_columns(
    suspects.c.id.label("number"),
    (suspects.c.label_revision != items.c.label_revision).label("relabelled"),
    *(suspects.c[name] for name in ("state", "score", "edit", "reasons")),
).join_from(suspects, items)


def request_check(database: Database, project: Project) -> None:
    with database.write() as connection:
        if not projects.reload(connection, project.id).labelled:
            raise Conflict("There are no labels to check yet. Label or import some items first.")
        if not _request_again(connection, project):
            connection.execute(insert(checks).values(project_id=project.id, requests=1))


def look_again(connection: Connection, project: Project) -> None:
    """After a change to the label set, whose old names the proposals hold."""
    connection.execute(delete(suspects).filter_by(project_id=project.id, state=State.OPEN))
    _request_again(connection, project)


def _request_again(connection: Connection, project: Project) -> bool:
    again = update(checks).filter_by(project_id=project.id)
    return bool(
        connection.execute(again.values(requests=checks.c.requests + 1, attempts=0, error=None)).rowcount
    )


def list_mistakes(connection: Connection, project: Project, offset: int, limit: int) -> Mistakes:
    """Without those that have been decided, or corrected by other means."""
    check = connection.execute(select(checks).filter_by(project_id=project.id)).first()
    if check is None:
        return Mistakes()
    query = _SUSPECTS.where(suspects.c.project_id == project.id, suspects.c.state == State.OPEN)
    rows = connection.execute(query.order_by(suspects.c.score.desc(), suspects.c.id))
    waiting = [row for row in rows if _still_fits(project, row)]
    return Mistakes(
        **check._asdict(),
        running=check.requests > check.requests_met,
        total=len(waiting),
        suspects=list(map(_mistake, waiting[offset : offset + limit])),
    )


def accept(database: Database, member: Member, number: int) -> Change:
    with database.write() as connection:
        project = projects.reload(connection, member.project.id)
        row, task = _suspect(connection, project, number), project.task
        edit = Patch.from_json(row.edit)
        fits = _still_fits(project, row)
        patched = (
            task.codec.patched(task.codec.read(row.label, row.tokens), row.tokens, edit) if fits else None
        )
        if patched is None:
            raise Conflict(f"Item {row.id} has been changed since, so the proposal no longer fits it.")
        check_names((unit.name for unit in edit.proposed), project.labels)
        label = task.codec.write(patched)
        ruling = Opinion(member.user.id, Kind.RULING, label)
        amendment = amend(project, row, histories_of(connection, [row.id])[row.id], [ruling])
        old, new = (" + ".join(unit.name for unit in units) or "no label" for units in edit)
        words = quoted(" ".join(row.tokens[slice(*edit.extent)]))
        summary = f"Likely mistake: {words} changed from {old} to {new}"
        change = changes.record(connection, member, [amendment], kind=ChangeKind.FIX, summary=summary)
        connection.execute(
            update(suspects).filter_by(id=number).values(state=State.ACCEPTED, change_id=change.id)
        )
        return change


def call_right(database: Database, project: Project, number: int, right: bool) -> Mistake:
    with database.write() as connection:
        if _suspect(connection, projects.reload(connection, project.id), number).state == State.ACCEPTED:
            raise Conflict("This proposal has been accepted. Undo that among the changes.")
        connection.execute(
            update(suspects).filter_by(id=number).values(state=State.RIGHT if right else State.OPEN)
        )
        return get_mistake(connection, project, number)


def reopen_accepted(connection: Connection, project: Project, change_id: int) -> None:
    accepted = update(suspects).filter_by(project_id=project.id, change_id=change_id)
    connection.execute(accepted.values(state=State.OPEN, change_id=None))


def get_mistake(connection: Connection, project: Project, number: int) -> Mistake:
    return _mistake(_suspect(connection, project, number))


def _suspect(connection: Connection, project: Project, number: int) -> AnyRow:
    query = _SUSPECTS.where(suspects.c.project_id == project.id, suspects.c.id == number)
    if row := connection.execute(query).first():
        return row
    raise NotFound(f"There is no suspect {number}. A later search may have replaced the list: load it again.")


def _still_fits(project: Project, row: AnyRow) -> bool:
    return not row.relabelled or (
        row.label is not None and Patch.from_json(row.edit).fits(units_of(project.task, row))
    )


def _mistake(row: AnyRow) -> Mistake:
    edit = Patch.from_json(row.edit)
    return Mistake(
        **line_of(row, *edit.extent),
        id=row.number,
        state=row.state,
        found=list(map(NamedUnit.of, edit.found)),
        proposed=list(map(NamedUnit.of, edit.proposed)),
        score=row.score,
        reasons=row.reasons,
    )
