"""Projects and their settings."""

import hashlib
import time
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection, bindparam, case, delete, insert, select, update

from skimcoat.app.services import pairing, reserve
from skimcoat.app.services.errors import Conflict, NotFound
from skimcoat.app.services.label_sets import LabelsFrom, check_names
from skimcoat.app.services.text import Text, read_name
from skimcoat.app.store.database import Database, is_reading
from skimcoat.app.store.tables import items, leases, projects, queue
from skimcoat.models.errors import InputError, quoted
from skimcoat.models.protocols import Task
from skimcoat.models.tasks import get_task
from skimcoat.selection.rounds import Method, configure

OVERLAP_DRAWS = 2**20
"""Overlap is drawn from the low end of an item's fingerprint, and the reserve from the high end."""


class Configuration(BaseModel):
    """What a lead can set, when creating a project or later."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    labels: list[Text] | None = Field(None, description="Left out, the set is learned from imported files.")
    guidelines: Text = ""
    partial: bool | None = Field(
        None, description="Take unlabelled and partial brackets. Left out at creation, it follows the model."
    )
    model: Text | None = Field(None, description="NAME or NAME:key=value,…; the task's best by default.")
    selector: Text | None = None
    resource: Text = Field("", description="Text for a model that takes some, such as a parser's head rules.")
    batch_size: int = Field(50, ge=1, le=10_000, description="Labels between rounds.")
    overlap: int = Field(1, ge=1, le=100, description="People for each item.")
    overlap_share: float = Field(1, ge=0, le=1, description="The share of items that get that many people.")
    evaluation_share: float = Field(0.1, ge=0, lt=1, description="Of the pool, reserved at import.")
    random_share: float = Field(0, ge=0, le=1, description="Of training items, chosen at random.")
    select_after: int = Field(0, ge=0, le=10**9, description="Labels before selection begins.")


class NewProject(Configuration):
    name: str
    task: str


@dataclass(frozen=True)
class Project:
    """A row of the `projects` table, which says what each field holds."""

    id: int
    name: str
    task: Task
    created_at: float
    labels: list[str]
    labels_from: LabelsFrom
    renames: dict[str, str]
    guidelines: str
    partial: bool
    model: str
    selector: str
    resource: str
    batch_size: int
    overlap: int
    overlap_share: float
    evaluation_share: float
    random_share: float
    select_after: int
    items: int
    labelled: int
    disputed: int
    aside: int
    test_items: int
    served: int
    revision: int
    importing: int
    round: int
    scored_round: int
    curve_revision: int
    due_revision: int
    requests: int
    requests_met: int
    attempts: int
    training_since: float | None
    error: str | None

    @classmethod
    def of(cls, row: Any) -> "Project":
        return cls(**{**row._asdict(), "task": get_task(row.task, row.partial)})

    @property
    def method(self) -> Method:
        return _configured(self.task.public_name, self.model, self.selector, self.resource)

    @property
    def unit_names(self) -> list[str]:
        """What can be searched for."""
        return self.task.codec.searchable_names(self.labels)

    @property
    def key(self) -> str:
        """Tells this project's exports from those of any other, whose items may have the same ids."""
        return hashlib.sha256(f"{self.id} {self.created_at!r}".encode()).hexdigest()[:12]

    @property
    def reserved_share(self) -> float:
        """A test set takes the place of items reserved from the pool."""
        return 0 if self.test_items else self.evaluation_share

    def overlap_of(self, fingerprint: int) -> int:
        """How many people label an item."""
        return self.overlap if fingerprint % OVERLAP_DRAWS < self.overlap_share * OVERLAP_DRAWS else 1

    @property
    def until_round(self) -> int:
        return max(self.due_revision - self.revision, 0)

    @property
    def training(self) -> bool:
        """Whether a round is due or running."""
        return not self.until_round or self.requests > self.requests_met


@lru_cache
def _configured(task: str, model: str, selector: str, resource: str) -> Method:
    return configure(get_task(task), model, selector, resource)


_BY_NAME = select(projects).where(projects.c.name == bindparam("name"))
_BY_ID = select(projects).where(projects.c.id == bindparam("id"))
_LOCKED = _BY_ID.with_for_update()
_CHANGE = update(projects).where(projects.c.id == bindparam("project"))


def find_project(connection: Connection, name: str) -> Project | None:
    row = connection.execute(_BY_NAME, {"name": name}).first()
    return Project.of(row) if row else None


def reload(connection: Connection, project_id: int) -> Project:
    """The project as it is now. In a writing transaction, nobody else changes it until the end."""
    row = connection.execute(_BY_ID if is_reading(connection) else _LOCKED, {"id": project_id}).first()
    if row is None:
        raise NotFound("The project was deleted.")
    return Project.of(row)


def change(connection: Connection, project: Project, **values: Any) -> None:
    connection.execute(_CHANGE, {"project": project.id, **values})


def create_project(database: Database, new: NewProject) -> Project:
    name, task = read_name(new.name, "project"), get_task(new.task)
    values = (
        new.model_dump()
        | pairing.settled(task.public_name, new.partial, new.model, new.selector, new.resource)
        | _label_set(task, new.labels or ())
    )
    values |= {"name": name, "created_at": time.time(), "due_revision": new.batch_size}
    with database.write() as connection:
        if find_project(connection, name):
            raise Conflict(f"There is already a project called {quoted(name)}.")
        project = Project.of(connection.execute(insert(projects).values(values).returning(projects)).one())
        _check_resource(project)
        return project


def configure_project(database: Database, project: Project, wanted: Configuration) -> Project:
    """Changes the settings that `wanted` was given, and leaves the rest."""
    with database.write() as connection:
        project = reload(connection, project.id)
        values = wanted.model_dump(exclude_unset=True)
        values |= pairing.resettled(project.task.public_name, vars(project), values)
        if "labels" in values:
            values |= _changed_label_set(connection, project, values["labels"] or ())
        if "batch_size" in values:
            values["due_revision"] = project.due_revision - project.batch_size + wanted.batch_size
        change(connection, project, **values)
        changed = reload(connection, project.id)
        _check_resource(changed)
        if changed.partial != project.partial:
            _change_form(connection, changed)
        if changed.reserved_share != project.reserved_share:
            reserve.redraw(connection, project.id, changed.reserved_share)
        if changed.overlap < project.overlap or changed.overlap_share < project.overlap_share:
            close_spare_places(connection, changed)
        if project.renames.keys() & (set(changed.labels) ^ set(project.labels)):
            restart_curve(connection, project.id)
        if _ranking_settings(changed) != _ranking_settings(project):
            request_round(connection, project.id)
        return reload(connection, project.id)


def request_round(connection: Connection, project_id: int) -> None:
    """Make a round due now, if there is a model to train or withdraw, and count the next batch from here."""
    project = reload(connection, project_id)
    if project.labelled or project.round or not project.method.learner.needs_labels:
        due = project.revision + project.batch_size
        change(connection, project, requests=project.requests + 1, attempts=0, due_revision=due)


def restart_curve(connection: Connection, project_id: int) -> None:
    """Leave every round so far off the curve, a running one too, and ask for a new one."""
    project = reload(connection, project_id)
    change(connection, project, revision=project.revision + 1, curve_revision=project.revision + 1)
    request_round(connection, project_id)


def drop_suggestions(connection: Connection, project: Project) -> None:
    """Those that wait in the queue, and those of leases, which the next holder would inherit."""
    for table in (queue, leases):
        connection.execute(update(table).filter_by(project_id=project.id).values(suggestion=None, hints=None))


def retrain(database: Database, project: Project) -> None:
    with database.write() as connection:
        request_round(connection, project.id)


def delete_project(database: Database, project: Project) -> None:
    with database.write() as connection:
        connection.execute(delete(projects).where(projects.c.id == project.id))


def close_spare_places(connection: Connection, project: Project) -> None:
    """Items that were begun under a larger overlap wait for no more people than the present one."""
    wanted = case(
        (items.c.fingerprint % OVERLAP_DRAWS < project.overlap_share * OVERLAP_DRAWS, project.overlap),
        else_=1,
    )
    places = items.c.vacancies - (items.c.overlap - wanted)
    connection.execute(
        update(items)
        .where(items.c.project_id == project.id, items.c.overlap > wanted)
        .values(overlap=wanted, vacancies=places)
    )


def _ranking_settings(project: Project) -> tuple[object, ...]:
    return project.model, project.selector, project.resource, project.random_share, project.select_after


def _change_form(connection: Connection, project: Project) -> None:
    """The two forms of a task have different scores, and the complete one refuses partial suggestions."""
    if not project.partial:
        pairing.check_all_complete(connection, project.id, project.task)
        drop_suggestions(connection, project)
    restart_curve(connection, project.id)


def _check_resource(project: Project) -> None:
    """A suggestion with a label from outside the set could not be accepted."""
    if project.labels_from != LabelsFrom.ANNOTATORS:
        try:
            check_names(sorted(project.method.learner.resource_names()), project.labels)
        except InputError as error:
            raise InputError(f"The model's resource does not fit the labels. {error}") from None


def _label_set(task: Task, names: Iterable[str]) -> dict[str, Any]:
    labels = task.codec.read_label_set(names)
    return {"labels": labels, "labels_from": LabelsFrom.LEAD if labels else LabelsFrom.ANNOTATORS}


def _changed_label_set(connection: Connection, project: Project, names: Iterable[str]) -> dict[str, Any]:
    task = project.task
    values = _label_set(task, names)
    if values["labels"] == project.labels:
        return {"labels": project.labels}
    if removed := set(project.labels).difference(values["labels"]):
        labelled = select(items.c.id, items.c.tokens, items.c.label).where(
            items.c.project_id == project.id, items.c.label.is_not(None)
        )
        for item in connection.execute(labelled):
            if used := removed.intersection(task.codec.names(task.codec.read(item.label, item.tokens))):
                raise Conflict(f"The label {quoted(min(used))} cannot be removed: item {item.id} uses it.")
    return values
