"""A project's round: freeze the labels, fit and rank elsewhere, then publish in one transaction."""

import time
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from math import ceil
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, and_, delete, insert, literal_column, or_, select, update

from skimcoat.app.services import projects
from skimcoat.app.services.errors import NotFound
from skimcoat.app.services.items import FRESH, Side, Status, sentence_of, sentences_of, visible
from skimcoat.app.services.projects import Project
from skimcoat.app.store import tables
from skimcoat.app.store.database import AnyRow, Database
from skimcoat.app.store.tables import items, models, queue, rounds
from skimcoat.models.corpus import Corpus
from skimcoat.models.files import dump_model
from skimcoat.models.protocols import Model, Task, suggest
from skimcoat.models.structures import Json, Label, Sentence
from skimcoat.selection.rounds import Method, Pick, run_round

_BATCHES_AHEAD = 3
_SUGGESTION_SHARD = 64
_LOOKUP_SIZE = 5000
_SENTENCE = select(items.c.id, items.c.tokens, items.c.tags)


@dataclass(frozen=True)
class Frozen:
    """Everything that a round reads, as it stood at one revision."""

    project: Project
    labelled: list[Sentence]
    labels: list[Label]
    pool: Sequence[AnyRow]
    unranked: Sequence[AnyRow]
    """Items that will be served without being picked: the front of the queue, and the next at random."""
    batches: int


class Computed(NamedTuple):
    model_file: bytes
    queue: list[dict[str, Any]]


def due_projects(connection: Connection) -> list[int]:
    table = tables.projects
    due = or_(table.c.revision >= table.c.due_revision, table.c.requests > table.c.requests_met)
    return list(connection.scalars(select(table.c.id).where(due)))


def run_project_round(database: Database, project_id: int, executor: Executor, most_attempts: int) -> None:
    """A failure is recorded and raised. After `most_attempts` of them the round waits for the next batch."""
    started = time.time()
    with database.write() as connection:
        project = projects.reload(connection, project_id)
        if project.attempts >= most_attempts:
            error = project.error or f"The worker stopped {project.attempts} times during this round."
            _close(connection, project, error=error)
            return
        projects.change(connection, project, attempts=project.attempts + 1, training_since=started)
    try:
        rng = np.random.default_rng([project.id, project.round])
        with database.read() as connection:
            frozen = freeze(connection, projects.reload(connection, project_id), rng)
        trainable = frozen.labelled or not frozen.project.method.learner.needs_labels
        computed = compute(frozen, rng, executor) if trainable else None
        with database.write() as connection:
            if computed:
                _publish(connection, frozen, computed, time.time() - started)
            else:
                _withdraw(connection, frozen.project)
            _close(connection, frozen.project, error=None)
    except Exception as error:
        with database.write() as connection:
            projects.change(
                connection, project, training_since=None, error=f"{type(error).__name__}: {error}"
            )
        raise


def freeze(connection: Connection, project: Project, rng: np.random.Generator) -> Frozen:
    method = project.method
    training = and_(visible(project), items.c.role == Side.TRAINING)
    labelled = connection.execute(
        _SENTENCE.add_columns(items.c.label)
        .where(training, items.c.status == Status.LABELLED)
        .order_by(items.c.id)
    ).all()
    batches = max(_BATCHES_AHEAD, ceil(method.learner.lookahead / project.batch_size))
    ahead = batches * project.batch_size
    unselected = max(project.select_after - project.labelled, 0) if labelled else ahead
    at_random = ceil(ahead * project.random_share) + min(unselected, ahead)
    # The selector never sees the head of the random order, or the random sample would lack its picks.
    selectable = and_(training, FRESH, items.c.lottery >= project.random_share)
    at_front = _SENTENCE.join(queue).where(queue.c.project_id == project.id, queue.c.priority_id > 0)
    next_at_random = _SENTENCE.where(training, FRESH).order_by(items.c.lottery).limit(at_random)
    return Frozen(
        project,
        sentences_of(labelled),
        [project.task.codec.read(item.label, item.tokens) for item in labelled],
        _window(connection, selectable, method, rng) if labelled else [],
        [*connection.execute(at_front), *connection.execute(next_at_random)],
        batches,
    )


def _window(
    connection: Connection, selectable: Any, method: Method, rng: np.random.Generator
) -> list[AnyRow]:
    """The whole pool, or a fresh random part of it where the model could not score it all in time."""
    size = method.learner.window
    ids = np.fromiter(
        connection.scalars(select(items.c.id).where(selectable).order_by(items.c.position)), int
    )
    if len(ids) > size:
        ids = ids[:size] if method.selector.in_order else np.sort(rng.choice(ids, size, replace=False))
    window: list[AnyRow] = []
    for start in range(0, len(ids), _LOOKUP_SIZE):
        part = items.c.id.in_(ids[start : start + _LOOKUP_SIZE].tolist())
        window += connection.execute(_SENTENCE.where(part).order_by(items.c.id))
    return window


def compute(frozen: Frozen, rng: np.random.Generator, executor: Executor) -> Computed:
    method = frozen.project.method
    corpus = Corpus.of([*frozen.labelled, *sentences_of(frozen.pool)])
    known = len(frozen.labelled)
    labelled = corpus.take(np.arange(known))
    model, picks = run_round(
        method,
        labelled,
        frozen.labels,
        corpus.take(np.arange(known, len(corpus))),
        batch_size=frozen.project.batch_size,
        batches=frozen.batches,
        rng=rng,
        executor=executor,
    )
    assert model is not None
    entries = _entries(frozen, picks)
    sentences = [sentence_of(item) for item, _, _ in entries]
    shards = [
        executor.submit(suggestions, method.task, model, sentences[start : start + _SUGGESTION_SHARD])
        for start in range(0, len(sentences), _SUGGESTION_SHARD)
    ]
    model_file = executor.submit(dump_model, method.task, method.learner, model, labelled, frozen.labels)
    suggested = (suggestion for shard in shards for suggestion in shard.result())
    rows = [
        {"item_id": item.id, "project_id": frozen.project.id, "rank": rank, "reasons": reasons, **suggestion}
        for (item, rank, reasons), suggestion in zip(entries, suggested, strict=True)
    ]
    return Computed(model_file.result(), rows)


def _entries(frozen: Frozen, picks: Sequence[Pick]) -> list[tuple[AnyRow, int | None, list[str]]]:
    """Each item to queue, with its rank and reasons."""
    ranked = [(frozen.pool[pick.index], rank, pick.reasons) for rank, pick in enumerate(picks)]
    picked = {item.id for item, _, _ in ranked}
    unranked = {item.id: item for item in frozen.unranked if item.id not in picked}
    return [*ranked, *((item, None, []) for item in unranked.values())]


def suggestions(task: Task, model: Model, sentences: Sequence[Sentence]) -> list[dict[str, Json]]:
    return [
        {"suggestion": None if label is None else task.codec.write(label), "hints": hints}
        for label, hints in suggest(model, Corpus.of(sentences))
    ]


def _publish(connection: Connection, frozen: Frozen, computed: Computed, seconds: float) -> None:
    project = frozen.project
    now = projects.reload(connection, project.id)
    if (now.round, now.renames, now.partial) != (project.round, project.renames, project.partial):
        return
    summary = insert(rounds).values(
        project_id=project.id,
        number=project.round + 1,
        revision=project.revision,
        model=project.model,
        selector=project.selector,
        items=len(frozen.labels),
        cost=sum(
            map(project.task.scorer.cost, frozen.labels, (sentence.tokens for sentence in frozen.labelled))
        ),
        seconds=seconds,
        published_at=time.time(),
    )
    round_id = connection.execute(summary.returning(rounds.c.id)).scalar_one()
    connection.execute(insert(models).values(round_id=round_id, content=computed.model_file))
    changed = _changed_since(connection, project)
    rows = _with_front(connection, project, [row for row in computed.queue if row["item_id"] not in changed])
    connection.execute(delete(queue).filter_by(project_id=project.id))
    still_fresh = select(items.c.id).where(FRESH, items.c.role == Side.TRAINING)
    for start in range(0, len(rows), _LOOKUP_SIZE):
        entries = {entry["item_id"]: entry for entry in rows[start : start + _LOOKUP_SIZE]}
        if kept := connection.scalars(still_fresh.where(items.c.id.in_(entries))).all():
            connection.execute(insert(queue), [entries[item] for item in kept])
    projects.change(connection, project, round=project.round + 1)


def _withdraw(connection: Connection, project: Project) -> None:
    """With nothing left to train on, the project is as it was before its first round."""
    if projects.reload(connection, project.id).round:
        connection.execute(delete(rounds).filter_by(project_id=project.id))
        connection.execute(
            delete(queue).where(queue.c.project_id == project.id, queue.c.priority_id.is_(None))
        )
        connection.execute(update(queue).filter_by(project_id=project.id).values(rank=None))
        projects.drop_suggestions(connection, project)
        projects.change(connection, project, round=0, scored_round=0)


def _changed_since(connection: Connection, frozen: Project) -> set[int]:
    """These include repaired items, whose tokens the round's suggestions no longer fit."""
    # SQLite uses a partial index only when the query spells out the same constant.
    since = items.c.label_revision > frozen.revision, items.c.label_revision > literal_column("0")
    return set(connection.scalars(select(items.c.id).where(items.c.project_id == frozen.id, *since)))


def _with_front(connection: Connection, project: Project, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The new queue, with the front as it is now. What a lead added during the round keeps its suggestion."""
    merged = {row["item_id"]: {**row, "priority_id": None} for row in rows}
    front = select(queue).where(queue.c.project_id == project.id, queue.c.priority_id > 0)
    for old in connection.execute(front):
        merged.setdefault(old.item_id, {**old._asdict(), "rank": None})["priority_id"] = old.priority_id
    return list(merged.values())


def _close(connection: Connection, frozen: Project, error: str | None) -> None:
    """The next round is due at the end of the batch in progress: a late round does not shift the batches."""
    now = projects.reload(connection, frozen.id)
    passed = max((frozen.revision - now.due_revision) // now.batch_size + 1, 0)
    due = now.due_revision + passed * now.batch_size
    projects.change(
        connection,
        now,
        due_revision=due,
        requests_met=frozen.requests,
        attempts=0,
        training_since=None,
        error=error,
    )


def current_round(connection: Connection, project: Project) -> AnyRow:
    if row := connection.execute(
        select(rounds).filter_by(project_id=project.id, number=project.round)
    ).first():
        return row
    raise NotFound("The project has no model yet. The first is trained after a batch of labels.")


def is_withdrawn(connection: Connection, published: AnyRow) -> bool:
    same = select(rounds.c.id).filter_by(id=published.id, published_at=published.published_at)
    return connection.scalar(same) is None


def model_file(connection: Connection, round_id: int) -> bytes:
    return bytes(connection.execute(select(models.c.content).filter_by(round_id=round_id)).scalar_one())
