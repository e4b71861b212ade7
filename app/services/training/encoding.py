"""The job that encodes, ahead of the rounds, what they will need: first what they need first."""

import time
from collections.abc import Iterable
from concurrent.futures import Executor
from contextlib import suppress
from functools import lru_cache
from itertools import chain, zip_longest
from typing import NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, Connection, delete, insert, select, update

from skimcoat.app.services.corpus.encodings import (
    EncoderFailed,
    Encodings,
    drop_other_encodings,
    drop_unneeded_encodings,
    is_encoded,
)
from skimcoat.app.services.corpus.items import FRESH, Side, Status, trainable, visible
from skimcoat.app.services.errors import NotFound
from skimcoat.app.services.jobs import JobKind, note_progress, reset_attempts
from skimcoat.app.services.projects.encoders import encoder_in_use, note_encoder_failure
from skimcoat.app.services.projects.project import Project, load_project, request_round
from skimcoat.app.services.queue.checks.known_answers import learnable
from skimcoat.app.services.training.encoder_list import load_encoder
from skimcoat.app.services.training.rounds import as_corpora, batches_ahead, freeze, unranked_items
from skimcoat.app.services.training.shortlists import method_key
from skimcoat.app.store.database import Database, rows_among
from skimcoat.app.store.tables import items, projects, shortlists
from skimcoat.models.corpus import Corpus
from skimcoat.models.encoders import Encoder, Tokens, encoder_of
from skimcoat.models.errors import InputError
from skimcoat.models.learners import get_learner
from skimcoat.models.tasks import get_task
from skimcoat.selection.shortlist import shortlists_of

_RETRY_SECONDS = 3600
_USED_UP = 1 / 8
"""The share of a shortlist after which the next is picked. What is left is the less useful part."""
_FEWEST_NEW_LABELS = 50
"""Early on, the next is picked when the labels have doubled, if that is at least so many more."""


class _State(NamedTuple):
    """A row of `shortlists`."""

    method: str
    last_round: int
    requests: int
    labelled: int
    failed_at: float | None
    error: str | None
    item_ids: list[int] | None


def projects_due_encoding(connection: Connection) -> list[int]:
    """It follows every round and every request for one, and finds little to do after most."""
    query = select(
        *projects.c["id", "task", "model", "selector"],
        *shortlists.c["method", "failed_at"],
        (projects.c.requests != shortlists.c.requests).label("asked"),
        (projects.c.last_round != shortlists.c.last_round).label("published"),
    ).outerjoin(shortlists)
    return [
        row.id
        for row in connection.execute(query)
        if (row.method or _has_encoder(row.task, row.model))
        and (
            row.method != method_key(row.model, row.selector)
            or row.asked
            or (time.time() > row.failed_at + _RETRY_SECONDS if row.failed_at else row.published)
        )
    ]


@lru_cache(maxsize=1024)
def _has_encoder(task: str, model: str) -> bool:
    with suppress(InputError):
        return bool(encoder_of(get_learner(get_task(task), model)))
    # Its plugin is gone, which its rounds report.
    return False


def encode_ahead(database: Database, project_id: int, encoding: Executor, computing: Executor) -> None:
    with database.write() as connection:
        project = load_project(connection, project_id)
        if not (name := encoder_of(project.method.learner)):
            connection.execute(delete(shortlists).filter_by(project_id=project_id))
            drop_other_encodings(connection, project)
            return
        state = _begin(connection, project)
        if state.item_ids is None or state.error:
            note_progress(connection, project_id, JobKind.ENCODING, "downloading or loading the encoder")
    try:
        encoder = load_encoder(database, encoding, name)
        _Job(Encodings(database, encoding, project_id, encoder), encoder, state, computing).run()
    except EncoderFailed as failure:
        with database.write() as connection:
            if load_project(connection, project_id).model == project.model:
                give_up_encoding(connection, project_id, str(failure))


def give_up_encoding(connection: Connection, project_id: int, error: str) -> None:
    _begin(connection, load_project(connection, project_id))
    note_encoder_failure(connection, project_id, error)


def _begin(connection: Connection, project: Project) -> _State:
    """A new model or selector starts afresh."""
    method = method_key(project.model, project.selector)
    known = select(*shortlists.c[_State._fields]).filter_by(project_id=project.id, method=method)
    if row := connection.execute(known).first():
        return _State._make(row)
    state = _State(method, -1, -1, 0, None, None, None)
    connection.execute(delete(shortlists).filter_by(project_id=project.id))
    connection.execute(insert(shortlists).values(project_id=project.id, **state._asdict()))
    return state


class _Job:
    def __init__(self, encodings: Encodings, encoder: Encoder, state: _State, computing: Executor) -> None:
        self._encodings, self._encoder, self._computing = encodings, encoder, computing
        self._database, self._state = encodings.database, state
        with self._database.read() as connection:
            self._project = self._unchanged(connection)
        self._ahead = batches_ahead(self._project) * self._project.batch_size

    def run(self) -> None:
        project, own_requests = self._project, 0
        if self._state.item_ids is None:
            with self._database.write() as connection:
                drop_other_encodings(connection, project)
        self._store("labelled items", self._missing(trainable(project)))
        listed, labelled = self._shortlist()
        if listed is not None:
            with self._database.read() as connection:
                unranked = list(unranked_items(connection, project, any_labelled=True))
            self._store(
                "the next items", self._missing_among([*listed[: self._ahead], *unranked]), spare=True
            )
        with self._database.write() as connection:
            now = self._unchanged(connection)
            self._note(connection, item_ids=listed, labelled=labelled, error=None, failed_at=None)
            # A round that began once there was a shortlist may well have the encoder.
            on_its_way = now.training and self._state.item_ids is not None and not self._state.error
            if (
                listed is not None
                and not on_its_way
                and encoder_in_use(connection, now) != self._encoder.digest
            ):
                request_round(connection, project.id)
                own_requests = load_project(connection, project.id).requests - now.requests
        evaluated = visible(project) & (items.c.role == Side.EVALUATION) & (items.c.status == Status.LABELLED)
        self._store("evaluation items", self._missing(evaluated))
        self._store("the shortlist", self._missing_among(listed or ()), spare=True)
        with self._database.write() as connection:
            self._unchanged(connection)
            drop_unneeded_encodings(connection, project.id, listed or ())
            self._note(connection, last_round=project.last_round, requests=project.requests + own_requests)

    def _shortlist(self) -> tuple[list[int] | None, int]:
        """Its items, and the number that were labelled when it was picked. None without labels."""
        project, state = self._project, self._state
        rng = np.random.default_rng([project.id, project.last_round, 1])
        with self._database.read() as connection:
            if not connection.scalar(select(items.c.id).where(learnable(project)).limit(1)):
                return None, 0
            if state.item_ids is not None and not self._is_outdated(connection, state.item_ids):
                return state.item_ids, state.labelled
            frozen = freeze(connection, project, rng, with_encoder=False)
        self._report("picking a shortlist", 0, 0)
        known, *pools = as_corpora(
            [Corpus.of(frozen.labelled.values()), *(pool.corpus for pool in frozen.pools.values())]
        )
        picks = shortlists_of(
            frozen.method, known, frozen.labels, pools, wanted=self._ahead, rng=rng, executor=self._computing
        )
        listed = (
            np.array(pool.ids, np.int64)[each].tolist()
            for pool, each in zip(frozen.pools.values(), picks, strict=True)
        )
        # The best of each assignment are encoded first.
        return list(dict.fromkeys(filter(None, chain(*zip_longest(*listed))))), project.labelled

    def _is_outdated(self, connection: Connection, listed: list[int]) -> bool:
        """A request for a round may follow an import, whose items are to have their chance."""
        project, state = self._project, self._state
        left = sum(1 for _ in rows_among(connection, select(items.c.id).where(FRESH), items.c.id, listed))
        return (
            project.requests != state.requests
            or left < (1 - _USED_UP) * len(listed)
            or project.labelled >= state.labelled + max(state.labelled, _FEWEST_NEW_LABELS)
        )

    def _missing(self, condition: ColumnElement[bool]) -> set[Tokens]:
        with self._database.read() as connection:
            query = select(items.c.tokens).where(condition, ~is_encoded(self._encoder))
            return set(map(tuple, connection.scalars(query)))

    def _missing_among(self, ids: Iterable[int]) -> set[Tokens]:
        with self._database.read() as connection:
            query = select(items.c.tokens).where(~is_encoded(self._encoder))
            return {tuple(tokens) for (tokens,) in rows_among(connection, query, items.c.id, ids)}

    def _store(self, what: str, sentences: set[Tokens], *, spare: bool = False) -> None:
        self._encodings.store(
            sentences, lambda done, total: self._report(f"encoding {what}", done, total), spare=spare
        )

    def _report(self, stage: str, done: int, total: int) -> None:
        with self._database.write() as connection:
            self._unchanged(connection)
            note_progress(connection, self._project.id, JobKind.ENCODING, stage, done, total)
            if done:
                reset_attempts(connection, self._project.id, JobKind.ENCODING)

    def _unchanged(self, connection: Connection) -> Project:
        now = load_project(connection, self._encodings.project_id)
        if method_key(now.model, now.selector) != self._state.method:
            raise NotFound("The project has another model or selector now.")
        return now

    def _note(self, connection: Connection, **values: object) -> None:
        connection.execute(update(shortlists).filter_by(project_id=self._project.id).values(**values))
