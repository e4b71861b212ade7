"""A project's row, and asking for its next round."""

import hashlib
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property, lru_cache
from typing import Any

from sqlalchemy import Connection, bindparam, insert, select, update
from sqlalchemy.exc import TimeoutError as PoolTimeout

from skimcoat.app.services.errors import Conflict, NotFound
from skimcoat.app.services.jobs import JobKind, reset_attempts
from skimcoat.app.services.projects.label_details import Details, completed, for_label_set
from skimcoat.app.services.projects.label_history import LabelHistory
from skimcoat.app.services.projects.label_sets import LabelsFrom
from skimcoat.app.services.projects.methods import resource_for, task_of
from skimcoat.app.services.projects.texts import Texts, store_texts, texts_of
from skimcoat.app.store import prepared
from skimcoat.app.store.database import BUSY_SECONDS, Database, is_reading
from skimcoat.app.store.pauses import look_later
from skimcoat.app.store.tables import projects
from skimcoat.models.errors import quoted
from skimcoat.models.protocols import Task
from skimcoat.models.text.tokeniser import Tokeniser
from skimcoat.selection.rounds import Method, configure

OVERLAP_DRAWS = 2**20
"""Overlap is drawn from the low end of an item's fingerprint, and the reserve from the high end."""

EARLY_ROUNDS = (5, 10, 20, 35)
"""A project's first batch also has a round at each of these numbers of labels."""


class Held(StrEnum):
    """Why nobody but one long write may use a project for now. See `holds`."""

    PREPARING = "preparing"
    """A change is being checked or staged, and does not count yet."""
    SETTLING = "settling"
    """A change counts, and some items do not show it yet."""
    HIDDEN = "hidden"
    """The project is not whole: it is being made from an archive, or deleted."""


class StillHeld(PoolTimeout):
    """Like a busy database, this is no fault of the request's, and worth another try."""


@dataclass(frozen=True)
class Project:
    """A row of the `projects` table, which says what each field holds, with its `Texts`."""

    id: int
    name: str
    task: Task
    created_at: float
    labels: list[str]
    labels_from: LabelsFrom
    label_details: dict[str, Details]
    label_history: LabelHistory
    guidelines: str
    partial: bool
    multiple: bool
    lemmas: bool
    features: bool
    model: str
    selector: str
    resource: str
    batch_size: int
    overlap: int
    overlap_share: float
    evaluation_share: float
    random_share: float
    select_after: int
    keep_hyphens: bool
    keep_apostrophes: bool
    abbreviations: list[str]
    editor_fields: list[str]
    document_order: bool
    language: str
    licence: str
    authors: list[str]
    citation: str
    dev_share: float
    test_share: float
    has_known_items: bool
    check_share: float
    practice: bool
    pass_mark: float
    items: int
    labelled: int
    disputed: int
    aside: int
    test_items: int
    served: int
    documents_served: int
    served_assigned: int
    assignments: int
    revision: int
    importing: int
    held: str
    round: int
    last_round: int
    scored_round: int
    due_revision: int
    requests: int
    requests_met: int
    live_stamp: int

    @classmethod
    def of(cls, connection: Connection, row: Sequence[Any]) -> "Project":
        """From a row that begins with the columns of `projects`."""
        values = dict(zip(_COLUMNS, row, strict=False))
        values["guidelines"], values["resource"] = texts_of(
            connection, values["id"], values.pop("texts_digest")
        )
        values["task"] = task_of(values)
        values["label_history"] = LabelHistory.of(values["label_history"])
        return cls(**values)

    @property
    def method(self) -> Method:
        return _configured(self.task, self.model, self.selector, self.resource)

    @cached_property
    def details(self) -> dict[str, Details]:
        """Of each label in the set. `label_details` has former labels too, and none after an upgrade."""
        return completed(self.labels, self.label_details)

    @property
    def tokeniser(self) -> Tokeniser:
        return Tokeniser.of(self.keep_hyphens, self.keep_apostrophes, self.abbreviations)

    @property
    def why_no_model(self) -> str:
        if self.training and self.labelled > self.test_items:
            return "The project has no model yet. The first is being trained, so try again in a moment."
        return "The project has no model yet. The first is trained after a batch of labels."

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
    def own_labels(self) -> int:
        """Labelled items, without those of a test set."""
        return self.labelled - self.test_items

    @property
    def until_round(self) -> int:
        return max(self.due_revision - self.revision, 0)

    @property
    def training(self) -> bool:
        """Whether a round is due or running."""
        return not self.until_round or self.requests > self.requests_met


@lru_cache
def _configured(task: Task, model: str, selector: str, resource: str) -> Method:
    return configure(task, model, selector, resource_for(task, model, resource))


# As keywords, names that are not interned would each be compared with every field's.
_COLUMNS = [sys.intern(str(column.key)) for column in projects.c]
NOT_HIDDEN = projects.c.held != Held.HIDDEN
_BY_NAME = select(projects).where(projects.c.name == bindparam("name"))
_BY_ID = select(projects).where(projects.c.id == bindparam("id"))
_LOCKED = _BY_ID.with_for_update()
_UPDATE = update(projects).where(projects.c.id == bindparam("project"))


def find_project(connection: Connection, name: str) -> Project | None:
    row = connection.execute(_BY_NAME, {"name": name}).first()
    return Project.of(connection, row) if row else None


def load_project(connection: Connection, project_id: int) -> Project:
    """The project as it is now. In a writing transaction, nobody else changes it until the end."""
    query, deadline = _BY_ID if is_reading(connection) else _LOCKED, time.monotonic() + BUSY_SECONDS
    while row := prepared.first(connection, query, {"id": project_id}):
        if not row.held or connection.get_execution_options().get("holder_of") == project_id:
            return Project.of(connection, row)
        if row.held == Held.HIDDEN:
            break
        # As for the row's lock on PostgreSQL: what the transaction has read before may change meanwhile.
        if time.monotonic() > deadline or not look_later(connection):
            raise StillHeld(f"A large change to the project {quoted(row.name)} is still being stored.")
    raise NotFound("The project was deleted.")


def insert_project(connection: Connection, values: Mapping[str, Any]) -> Project:
    check_name_is_free(connection, values["name"])
    texts = Texts().changed_by(values)
    added = insert(projects).values(_with_digest(values, texts)).returning(projects.c.id)
    store_texts(connection, project_id := connection.execute(added).scalar_one(), texts)
    return load_project(connection, project_id)


def _with_digest(values: Mapping[str, Any], texts: Texts) -> dict[str, Any]:
    kept = {name: value for name, value in values.items() if name not in Texts._fields}
    return kept | {"texts_digest": texts.digest}


def check_name_is_free(connection: Connection, name: str) -> None:
    if find_project(connection, name):
        raise Conflict(f"There is already a project called {quoted(name)}. Give this one another name.")


def wait_while_hidden(connection: Connection, name: str) -> None:
    """A project that is not whole is about to be finished or removed, though its process may have died."""
    deadline = time.monotonic() + BUSY_SECONDS
    while (project := find_project(connection, name)) and project.held == Held.HIDDEN:
        if time.monotonic() > deadline or not look_later(connection):
            return


def update_project(connection: Connection, project: Project, **values: Any) -> None:
    if "labels" in values and "label_details" not in values:
        now = load_project(connection, project.id)
        values["label_details"] = for_label_set(values["labels"], now.details, now.label_details)
    if not values.keys().isdisjoint(Texts._fields):
        texts = Texts().changed_by(vars(load_project(connection, project.id)) | values)
        store_texts(connection, project.id, texts)
        values = _with_digest(values, texts)
    prepared.run(connection, _UPDATE, {"project": project.id, **values})


def labels_to_next_round(labels: int, batch_size: int) -> int:
    """For a project that has this many labels, counted from now."""
    return next((early - labels for early in EARLY_ROUNDS if labels < early < batch_size), batch_size)


def request_round(connection: Connection, project_id: int) -> None:
    """Makes a round due, unless the project is empty. The next batch counts from here."""
    project = load_project(connection, project_id)
    if project.items or project.round or not project.method.learner.needs_labels:
        due = project.revision + labels_to_next_round(project.own_labels, project.batch_size)
        update_project(connection, project, requests=project.requests + 1, due_revision=due)
        reset_attempts(connection, project.id, JobKind.ROUND)


def request_update(connection: Connection, project: Project) -> None:
    """Makes the next items' suggestions due, after a change that neither labels nor serves an item."""
    connection.execute(update(projects).filter_by(id=project.id).values(live_stamp=projects.c.live_stamp - 1))


def retrain(database: Database, project: Project) -> None:
    with database.write() as connection:
        request_round(connection, project.id)
