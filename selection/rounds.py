"""One round: fit, measure the pool in shards, pick. The service and studies both run this."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from itertools import chain
from operator import add
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skimcoat.models.corpus import Corpus
from skimcoat.models.learners import get_learner, or_default
from skimcoat.models.protocols import Learner, Model, Task
from skimcoat.models.structures import Label
from skimcoat.models.tasks import task_for
from skimcoat.selection.batches import pick_batches
from skimcoat.selection.disagreement import Disagreement, Favoured, disagreement_reason
from skimcoat.selection.selector import Measures, Selector, Training
from skimcoat.selection.selectors import default_selector, get_selector
from skimcoat.selection.selectors.baselines import Unguided

_SHARDS_IN_WINDOW = 8
"""A shard's size follows from the learner alone, so that picks do not depend on the number of workers."""


@dataclass(frozen=True)
class Method:
    task: Task
    """In the form that suits the learner."""
    learner: Learner
    selector: Selector


class Pick(NamedTuple):
    index: int  # type: ignore[assignment]
    """The item's index in the pool."""
    reasons: list[str]


class Pool(NamedTuple):
    items: Corpus
    bystanders: int = 0
    """So many of the last items are never picked. They get reasons all the same, and follow the picks.

    A pool that has any must fit the learner's window.
    """


class Round(NamedTuple):
    model: Model | None
    """None while there is nothing to learn from."""
    picks: list[Pick]
    """Batch after batch, each best first."""


def configure(task: Task, model: str | None, selector: str | None, resource: str = "") -> Method:
    """Refuses a model or a selector that cannot work here. None, "" and "default" mean the task's default."""
    learner = get_learner(task, model).with_resource(resource)
    task = task_for(task, learner)
    return Method(task, learner, get_selector(learner, or_default(selector, default_selector(task, learner))))


def run_round(
    method: Method,
    labelled: Corpus,
    labels: Sequence[Label],
    pool: Corpus,
    *,
    batch_size: int,
    batches: int = 1,
    rng: np.random.Generator,
    executor: Executor | None = None,
    explain: bool = True,
    previous: Model | None = None,
    window_size: int | None = None,
) -> Round:
    """Train on the labelled items and pick `batches` batches from the pool, or as many items as it has.

    The executor, if any, does all the work, and makes no difference to the result.
    Without `explain`, the picks have no reasons. Training may go on from `previous`, an earlier model.
    `window_size` is the most items that are scored, in place of the learner's window.
    """
    model, [picks] = rank_pools(
        method,
        labelled,
        labels,
        [Pool(pool)],
        batch_size=batch_size,
        batches=batches,
        rng=rng,
        executor=executor,
        explain=explain,
        previous=previous,
        window_size=window_size,
    )
    return Round(model, picks)


def rank_pools(
    method: Method,
    labelled: Corpus,
    labels: Sequence[Label],
    pools: Sequence[Pool],
    *,
    batch_size: int,
    batches: int = 1,
    rng: np.random.Generator,
    executor: Executor | None = None,
    explain: bool = True,
    previous: Model | None = None,
    window_size: int | None = None,
) -> tuple[Model | None, list[list[Pick]]]:
    """`run_round` with one model for several pools, each of which is ranked by itself."""
    run: Callable[..., Any] = executor.map if executor else map
    model, judge, selector = None, None, method.selector
    fit_rng = rng.spawn(1)
    if len(labelled):
        [(model, judge)] = run(partial(_fit, method, labelled, labels, previous), fit_rng)
    else:
        selector = (selector.opener() or Unguided()) if selector.needs else selector
        if not method.learner.needs_labels:
            [model] = run(partial(method.learner.fit, method.task, labelled), [labels])
    size = shard_size(method.learner)

    def rank(whole: Corpus, bystanders: int) -> list[Pick]:
        window_rng, measure_rng, pick_rng = rng.spawn(3)
        if not len(whole):
            return []
        pool, window, measures = whole, np.arange(len(whole)), []
        contradicted: list[Measures] = []
        if selector.needs:
            if not bystanders:
                window = choose_window(method, window, batch_size * batches, window_rng, window_size)
            if len(window) < len(pool):
                pool = pool.take(window)
            shards = _shards(pool, size)
            measures = list(run(partial(selector.measure, judge), shards, measure_rng.spawn(len(shards))))
            if model is not None and pool.outside and selector.disagreement:
                contradicted = list(
                    run(Disagreement.of(method.task, model, labelled, labels).measure, shards)
                )
        pick = partial(
            _pick,
            selector,
            Pool(pool, bystanders),
            window,
            measures,
            contradicted,
            batch_size,
            batches,
            explain,
        )
        [picks] = run(pick, [pick_rng])
        if not (explain and selector.diagnoses):
            return list(picks)
        picked = _shards(whole.take([pick.index for pick in picks]), max(size // 2, 1))
        found = chain.from_iterable(run(partial(_diagnose, selector, judge), picked))
        return [
            Pick(index, first[:1] + more + first[1:])
            for (index, first), more in zip(picks, found, strict=True)
        ]

    return model, [rank(*pool) for pool in pools]


def shard_size(learner: Learner) -> int:
    return max(learner.window // _SHARDS_IN_WINDOW, 1)


def choose_window(
    method: Method, pool: NDArray[np.int64], wanted: int, rng: np.random.Generator, size: int | None = None
) -> NDArray[np.int64]:
    """The part of a pool, given as ids or indices in its order, from which a round picks `wanted` items.

    All of it up to `size`, by default what the model can score in time. Beyond that a fresh random part,
    or its start for a selector that goes in order.
    """
    size = max(size or method.learner.window, wanted)
    if len(pool) <= size or method.selector.in_order:
        return pool[:size]
    return np.sort(rng.choice(pool, size, replace=False))


def _fit(
    method: Method,
    labelled: Corpus,
    labels: Sequence[Label],
    previous: Model | None,
    rng: np.random.Generator,
) -> tuple[Model, Any]:
    """A committee's members start afresh, or they would all be alike."""
    learner = method.learner if previous is None else method.learner.continuing(previous)
    model = learner.fit(method.task, labelled, labels)
    return model, method.selector.prepare(Training(method.task, method.learner, labelled, labels, model), rng)


def _diagnose(selector: Selector, judge: Any, shard: Corpus) -> list[list[str]]:
    return [selector.diagnose(judge, sentence) for sentence in shard]


def _shards(pool: Corpus, size: int) -> list[Corpus]:
    return [pool.between(start, start + size) for start in range(0, len(pool), size)]


def _pick(
    selector: Selector,
    candidates: Pool,
    window: NDArray[np.int64],
    shards: Sequence[Measures],
    contradicted: Sequence[Measures],
    batch_size: int,
    batches: int,
    explain: bool,
    rng: np.random.Generator,
) -> list[Pick]:
    pool, eligible = candidates.items, len(candidates.items) - candidates.bystanders
    measures, contradictions = _joined(shards), _joined(contradicted)
    strata = selector.strata(pool) if selector.balance else np.zeros(len(pool), np.int64)
    ranking = selector.rank(pool, measures)
    ranking = Favoured(ranking, contradictions) if contradictions else ranking
    bystanders = eligible + np.argsort(-ranking.scores[eligible:], kind="stable")
    picks = pick_batches(ranking, strata[:eligible], batch_size, batches, rng) + bystanders.tolist()
    reasons = selector.explain(pool, measures, picks) if explain else [[] for _ in picks]
    if explain and contradictions:
        first = (disagreement_reason(pool[pick], contradictions, pick) for pick in picks)
        reasons = list(map(add, first, reasons))
    return list(map(Pick, window[picks].tolist(), reasons))


def _joined(shards: Sequence[Measures]) -> Measures:
    return {name: np.concatenate([shard[name] for shard in shards]) for name in (shards[0] if shards else ())}
