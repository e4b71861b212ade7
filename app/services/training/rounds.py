"""A project's round: freeze the labels, fit and rank elsewhere, then publish in one transaction."""

import time
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, pairwise
from math import ceil
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, delete, func, insert, or_, select, update

from skimcoat.app.library.training import treebank_column
from skimcoat.app.services.corpus.encodings import EncoderFailed, Encodings
from skimcoat.app.services.corpus.items import FRESH, Side, relabelled_since, sentence_of, trainable
from skimcoat.app.services.corpus.outside import savable_names, with_outside
from skimcoat.app.services.jobs import JobKind, forget_job
from skimcoat.app.services.projects.announcements import Event, announce
from skimcoat.app.services.projects.project import (
    Project,
    labels_to_next_round,
    load_project,
    request_round,
    request_update,
    update_project,
)
from skimcoat.app.services.queue.checks.known_answers import learnable
from skimcoat.app.services.queue.checks.preparation import checks_to_prepare, store_prepared
from skimcoat.app.services.queue.next_items import Order, first_items
from skimcoat.app.services.queue.reach import open_assignments
from skimcoat.app.services.queue.suggestions import drop_suggestions, written
from skimcoat.app.services.training.opening import opening_ranking, store_opening
from skimcoat.app.services.training.pool_text import Pooled, load_pools, sentences_of
from skimcoat.app.services.training.pools import summarise_pool, with_project_pool
from skimcoat.app.services.training.published import choose_curve_rounds, model_file
from skimcoat.app.services.training.scopes import (
    Rankings,
    choose_windows,
    ranking_of,
    selectable_items,
    store_rankings,
    topped_up,
)
from skimcoat.app.services.training.shortlists import ready_shortlist
from skimcoat.app.services.training.sizes import items_to_load
from skimcoat.app.services.training.sources import store_combiner
from skimcoat.app.store.database import AnySelect, Database, read_columns, rows_among
from skimcoat.app.store.tables import items, models, projects, queue, rounds
from skimcoat.models.combining import Combiner
from skimcoat.models.combining.training import train_combiner
from skimcoat.models.corpus import Corpus
from skimcoat.models.encoders import Encoder, encoder_of
from skimcoat.models.files import LabelColumn, dump_model, load_model
from skimcoat.models.options import spec_name, spec_of
from skimcoat.models.outside import Serving, suggest_with_sources
from skimcoat.models.protocols import Model, Task
from skimcoat.models.structures import Json, Label, Sentence
from skimcoat.selection.rounds import Method, Pool, rank_pools
from skimcoat.selection.shortlist import stand_in

_BATCHES_AHEAD = 3
_SUGGESTION_SHARD = 64
_SENTENCE = select(items.c.id, items.c.tokens, items.c.tags)


@dataclass(frozen=True)
class Frozen:
    """Everything that a round reads, as it stood at one revision. Sentences are by their items' ids."""

    project: Project
    method: Method
    """The project's, or its stand-in while the encoder is not ready."""
    encoder: Encoder | None
    labelled: dict[int, Sentence]
    labels: list[Label]
    pools: dict[int, Pooled]
    """By assignment, and under 0 the unassigned items."""
    unranked: dict[int, Sentence]
    """Items that will be served without being picked: the front of the queue, and the next at random."""
    batches: int
    label_column: LabelColumn | None
    checks: dict[int, Sentence]
    """They need reasons and suggestions like those of the items that they are mixed in with."""
    check_versions: dict[int, int]

    @property
    def model(self) -> str:
        own = encoder_of(self.method.learner) == encoder_of(self.project.method.learner)
        return self.project.model if own else spec_of(self.method.learner)

    @property
    def selector(self) -> str:
        own = self.method.selector == self.project.method.selector
        return self.project.selector if own else spec_of(self.method.selector)

    @property
    def digest(self) -> str:
        return self.encoder.digest if self.encoder else ""


class Computed(NamedTuple):
    model_file: bytes
    queue: list[dict[str, Any]]
    rankings: Rankings
    checks: dict[int, dict[str, Json]]
    combiner: Combiner | None
    cost: int
    """Of labelling what the model was trained on, in the task's unit."""


def projects_due_a_round(connection: Connection) -> list[int]:
    due = or_(projects.c.revision >= projects.c.due_revision, projects.c.requests > projects.c.requests_met)
    return list(connection.scalars(select(projects.c.id).where(due)))


def run_project_round(database: Database, project_id: int, executor: Executor, encoding: Executor) -> None:
    started = time.time()
    summarise_pool(database, project_id, executor)
    with database.read() as connection:
        project = load_project(connection, project_id)
        rng = np.random.default_rng([project.id, project.last_round])
        frozen = freeze(connection, project, rng)
        earlier = _earlier_model(connection, frozen)
    computed, encodings = None, Encodings(database, encoding, project_id, frozen.encoder)
    if frozen.labelled or not frozen.method.learner.needs_labels:
        try:
            computed = compute(frozen, earlier, encodings, rng, executor)
        except EncoderFailed:
            # The round stays due, and goes without the encoder next time.
            return
    opening = {} if computed else opening_ranking(database, project, rng, executor)
    with database.write() as connection:
        if computed:
            publish(connection, frozen, computed, time.time() - started)
        else:
            withdraw_model(connection, load_project(connection, project_id))
            store_opening(connection, project, opening)
        store_prepared(connection, project, frozen.check_versions, computed.checks if computed else {})
        _close(connection, project)
        forget_job(connection, project_id, JobKind.ROUND)


def give_up_round(connection: Connection, project_id: int, _error: str) -> None:
    """The last ranking stays, and the next batch tries again."""
    _close(connection, load_project(connection, project_id))


def freeze(
    connection: Connection, project: Project, rng: np.random.Generator, *, with_encoder: bool = True
) -> Frozen:
    labelled = _rows(connection, _SENTENCE.add_columns(items.c.label).where(learnable(project)))
    batches, unranked = batches_ahead(project), unranked_items(connection, project, bool(labelled))
    method, encoder, wanted = stand_in(project.method), None, batches * project.batch_size
    pools = {0: np.zeros(0, np.int64)}
    if labelled or (not method.learner.needs_labels and method.selector.opener()):
        pools = selectable_items(connection, project, wanted)
        every = np.concatenate(list(pools.values()))
        if labelled and with_encoder and (ready := ready_shortlist(connection, project, every, unranked)):
            method, (encoder, listed) = project.method, ready
            least = wanted if project.assignments else 0
            pools = {number: topped_up(ids, listed, least, rng) for number, ids in pools.items()}
        window = items_to_load(connection, project, method.learner.window)
        pools = choose_windows(method, pools, wanted, rng, window)
    helped, checks = partial(with_outside, connection, project), checks_to_prepare(connection, project, rng)
    return Frozen(
        project,
        replace(method, learner=with_project_pool(connection, project, method.learner)),
        encoder,
        helped(_sentences(labelled)),
        [project.task.codec.read(label, tokens) for _, tokens, _, label in labelled],
        load_pools(connection, project, pools),
        helped(unranked),
        batches,
        label_column_of(connection, project),
        helped(sentences_of(connection, list(checks))),
        checks,
    )


def batches_ahead(project: Project) -> int:
    return max(_BATCHES_AHEAD, ceil(project.method.learner.lookahead / project.batch_size))


def unranked_items(connection: Connection, project: Project, any_labelled: bool) -> dict[int, Sentence]:
    ahead = batches_ahead(project) * project.batch_size
    unselected = max(project.select_after - project.labelled, 0) if any_labelled else ahead
    at_random = ceil(ahead * project.random_share) + min(unselected, ahead)
    at_front = _SENTENCE.join(queue).where(queue.c.project_id == project.id, queue.c.priority_id > 0)
    at_front = at_front.order_by(queue.c.priority_id.desc(), queue.c.item_id).limit(ahead)
    sampled = []
    for numbers in open_assignments(connection, project):
        found: list[int] = []
        for number in numbers:
            if len(found) < at_random:
                found += first_items(connection, project, number, Order.AT_RANDOM, at_random)
        sampled += found
    return _sentences(connection.execute(at_front)) | sentences_of(connection, sampled)


def _earlier_model(connection: Connection, frozen: Frozen) -> bytes | None:
    """The published round's file, if this round can go on from it.

    A round that was asked for starts afresh: new settings, an import or an undo may be behind it.
    """
    project, learner = frozen.project, frozen.method.learner
    tokens = sum(len(sentence.tokens) for sentence in frozen.labelled.values())
    if (
        not learner.continues
        or tokens < learner.least_tokens_to_continue
        or project.requests > project.requests_met
    ):
        return None
    alike = select(rounds.c.id, rounds.c.trained_on).filter_by(
        project_id=project.id,
        number=project.round,
        task=project.task.name,
        model=frozen.model,
        encoder=frozen.digest,
        names_version=project.label_history.version,
    )
    last = connection.execute(alike).first()
    if last is None or last.trained_on is None or not frozen.labelled.keys() >= set(last.trained_on):
        return None
    return model_file(connection, last.id)


def label_column_of(connection: Connection, project: Project) -> LabelColumn | None:
    """The first labelled item of an import speaks for the rest."""
    firsts = select(func.min(items.c.id)).where(trainable(project)).group_by(items.c.import_id)
    extras = select(items.c.extra).where(items.c.id.in_(firsts)).order_by(items.c.position)
    return treebank_column(connection.scalars(extras).all())


def _sentences(rows: Iterable[Sequence[Any]]) -> dict[int, Sentence]:
    return {row[0]: sentence_of(row[1], row[2]) for row in rows}


def _rows(connection: Connection, query: AnySelect) -> list[tuple[Any, ...]]:
    return list(zip(*read_columns(connection, query.order_by(items.c.id)), strict=True))


def as_corpora(parts: Sequence[Corpus], encodings: Encodings | None = None) -> list[Corpus]:
    """Over one vocabulary."""
    corpus = Corpus.joined(*parts)
    corpus = encodings.added_to(corpus) if encodings else corpus
    return [corpus.between(*bounds) for bounds in pairwise(accumulate(map(len, parts), initial=0))]


def compute(
    frozen: Frozen, earlier: bytes | None, encodings: Encodings, rng: np.random.Generator, executor: Executor
) -> Computed:
    method, checks = frozen.method, frozen.checks
    # A reason may say how often the pool has a word, so checks get theirs within the largest.
    host, pools = max(frozen.pools, key=lambda number: len(frozen.pools[number].ids)), dict(frozen.pools)
    if checks:
        pools[host] = Pooled(
            [*pools[host].ids, *checks], pools[host].corpus.joined(Corpus.of(checks.values()))
        )
    parts = [Corpus.of(frozen.labelled.values()), *(pool.corpus for pool in pools.values())]
    labelled, *corpora = as_corpora(parts, encodings)
    model, picks = rank_pools(
        method,
        labelled,
        frozen.labels,
        [Pool(each, len(checks) * (number == host)) for number, each in zip(pools, corpora, strict=True)],
        batch_size=frozen.project.batch_size,
        batches=frozen.batches,
        rng=rng,
        executor=executor,
        previous=executor.submit(load_model, earlier).result().model if earlier else None,
    )
    assert model is not None
    content = executor.submit(
        dump_model,
        method.task,
        method.learner,
        model,
        labelled,
        frozen.labels,
        frozen.label_column,
        frozen.digest,
    )
    serving = Serving(names := savable_names(frozen.project))
    if labelled.outside:
        serving = Serving(
            names, train_combiner(method.task, method.learner, labelled, frozen.labels, names, executor.map)
        )
    ranked = {number: ranking_of(pools[number].ids, each) for number, each in zip(pools, picks, strict=True)}
    queued = {
        pool.ids[pick.index]: pool.corpus[pick.index]
        for pool, picked in zip(pools.values(), picks, strict=True)
        for pick in picked
    } | frozen.unranked
    sentences = list(queued.values())
    runs = (
        sentences[start : start + _SUGGESTION_SHARD] for start in range(0, len(sentences), _SUGGESTION_SHARD)
    )
    shards = [
        executor.submit(suggestions, method.task, model, encodings.added_to(Corpus.of(part)), serving)
        for part in runs
    ]
    suggested = dict(zip(queued, (each for shard in shards for each in shard.result()), strict=True))
    prepared = {item: ranked[host].pop(item) | suggested.pop(item) for item in checks}
    rows: list[dict[str, Any]] = [
        {"item_id": item, "project_id": frozen.project.id, "rank": None, "reasons": []}
        | ranked[0].get(item, {})
        | suggestion
        for item, suggestion in suggested.items()
    ]
    cost = sum(
        map(method.task.scorer.cost, frozen.labels, (each.tokens for each in frozen.labelled.values()))
    )
    return Computed(content.result(), rows, ranked, prepared, serving.combiner, cost)


def suggestions(task: Task, model: Model, corpus: Corpus, serving: Serving) -> list[dict[str, Json]]:
    return [written(task, each)._asdict() for each in suggest_with_sources(task, model, corpus, serving)]


def publish(connection: Connection, frozen: Frozen, computed: Computed, seconds: float) -> None:
    project, now = frozen.project, load_project(connection, frozen.project.id)
    if (now.last_round, now.label_history, now.task) != (
        project.last_round,
        project.label_history,
        project.task,
    ):
        request_round(connection, project.id)
        return
    number = project.last_round + 1
    summary = insert(rounds).values(
        project_id=project.id,
        number=number,
        revision=project.revision,
        names_version=project.label_history.version,
        task=project.task.name,
        model=frozen.model,
        selector=frozen.selector,
        encoder=frozen.digest,
        items=len(frozen.labels),
        trained_on=list(frozen.labelled),
        cost=computed.cost,
        seconds=seconds,
        published_at=time.time(),
    )
    round_id = connection.execute(summary.returning(rounds.c.id)).scalar_one()
    connection.execute(insert(models).values(round_id=round_id, content=computed.model_file))
    _replace_queue(connection, project, computed.queue)
    store_rankings(connection, project, computed.rankings)
    store_combiner(connection, project, computed.combiner)
    update_project(connection, project, round=number, last_round=number)
    facts = {"round": number, "model": spec_name(frozen.model), "items": len(frozen.labels)}
    announce(connection, now, Event.ROUND_FINISHED, facts)
    if now.requests > project.requests_met:
        choose_curve_rounds(connection, now)


def _replace_queue(connection: Connection, frozen: Project, rows: Iterable[dict[str, Any]]) -> None:
    """The front stays as it is now: what a lead added during the round keeps its suggestion."""
    # These include repaired items, whose tokens the round's suggestions no longer fit.
    changed = set(
        connection.scalars(
            select(items.c.id).filter_by(project_id=frozen.id).where(relabelled_since(frozen.revision))
        )
    )
    merged = {row["item_id"]: {**row, "priority_id": None} for row in rows if row["item_id"] not in changed}
    front = select(queue).where(queue.c.project_id == frozen.id, queue.c.priority_id > 0)
    for old in connection.execute(front):
        merged.setdefault(old.item_id, {**old._asdict(), "rank": None})["priority_id"] = old.priority_id
    connection.execute(delete(queue).filter_by(project_id=frozen.id))
    still_fresh = select(items.c.id).where(FRESH, items.c.role == Side.TRAINING)
    if kept := [merged[item] for (item,) in rows_among(connection, still_fresh, items.c.id, merged)]:
        connection.execute(insert(queue), kept)


def withdraw_model(connection: Connection, project: Project) -> None:
    """No model is in use until the next round. The rounds stay, in case their labels come back."""
    if project.round:
        connection.execute(
            delete(queue).where(queue.c.project_id == project.id, queue.c.priority_id.is_(None))
        )
        connection.execute(update(queue).filter_by(project_id=project.id).values(rank=None))
        drop_suggestions(connection, project)
        update_project(connection, project, round=0)
        choose_curve_rounds(connection, project)


def _close(connection: Connection, frozen: Project) -> None:
    """The next round is due at the end of the batch in progress: a late round does not shift the batches."""
    now = load_project(connection, frozen.id)
    due = now.due_revision
    while due <= frozen.revision:
        labels = max(frozen.own_labels - (frozen.revision - due), 0)
        left_of_first_batch = now.batch_size - labels if labels < now.batch_size else now.batch_size
        due += min(labels_to_next_round(labels, now.batch_size), left_of_first_batch)
    update_project(connection, now, due_revision=due, requests_met=frozen.requests)
    # The round's suggestions lack the labels that came while it ran.
    request_update(connection, now)
