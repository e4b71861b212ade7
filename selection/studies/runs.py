"""One run of one selector: rounds in which the data's own labels stand in for the annotator."""

import io
import time
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from skimcoat.models.corpus import Corpus
from skimcoat.models.encoders import encoder_of
from skimcoat.models.protocols import Learner, Model
from skimcoat.models.scoring import score, tallies
from skimcoat.selection.coverage import assess
from skimcoat.selection.rounds import Method, choose_window, run_round
from skimcoat.selection.shortlist import shortlist
from skimcoat.selection.studies.study import CORRECTIONS, Split, Study


@dataclass
class Run:
    """As far as it has come."""

    chosen: list[int] = field(default_factory=list)
    """Indices in the study's corpus, in the order of labelling."""
    corrections: list[int] = field(default_factory=list)
    """For each of those, if that is the study's cost."""
    scores: list[float] = field(default_factory=list)
    coverages: list[float] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)
    """CPU time to fit and pick, for each round."""
    tallies: list[NDArray[np.int32]] = field(default_factory=list)
    """[test items, 2] for each checkpoint."""

    def to_bytes(self) -> bytes:
        np.savez_compressed(packed := io.BytesIO(), **vars(self))
        return packed.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes | None) -> "Run":
        if content is None:
            return cls()
        arrays = dict(np.load(io.BytesIO(content)))
        return cls(
            tallies=list(arrays.pop("tallies")), **{name: array.tolist() for name, array in arrays.items()}
        )


def advance(study: Study, selector: str, number: int, run: Run, seconds: float) -> None:
    """Play a round, and more until the time is up. Seeds follow from the round, so pauses change nothing."""
    deadline = time.monotonic() + seconds
    method, split = study.method(selector), study.split(number)
    method = replace(method, learner=study.with_pool(method.learner, number))
    scored = study.with_pool(study.scored(selector), number)
    selecting, scoring = study.corpus_for(method.learner), study.corpus_for(scored)
    test, gold = scoring.take(split.test), [study.labels[index] for index in split.test]
    run.chosen = run.chosen or split.initial.tolist()
    for round_ in range(len(run.scores), len(study.sizes)):
        started = time.process_time()
        rng = np.random.default_rng([study.plan.seed, number, 2, round_])
        wanted = study.sizes[round_ + 1] - len(run.chosen) if round_ + 1 < len(study.sizes) else 0
        pool = _pool(study, method, split, run.chosen, rng) if wanted else split.pool[:0]
        known = selecting.take(run.chosen), list(map(study.labels.__getitem__, run.chosen))
        if encoder_of(method.learner):
            pool = np.sort(pool[shortlist(method, *known, study.corpus.take(pool), wanted=wanted, rng=rng)])
        model, picks = run_round(
            method,
            *known,
            selecting.take(pool),
            batch_size=wanted,
            rng=rng,
            explain=False,
            window_size=study.plan.pool_size,
        )
        run.chosen += pool[[pick.index for pick in picks]].tolist()
        run.seconds.append(time.process_time() - started)
        if method.learner != scored:
            known = scoring.take(run.chosen[: len(known[1])]), known[1]
            model = scored.fit(study.task, *known)
        assert model is not None
        if study.cost_unit == CORRECTIONS:
            run.corrections = run.corrections or _initial_corrections(study, scored, split.initial.tolist())
            run.corrections += _corrections(study, scoring, model, run.chosen[len(run.corrections) :])
        predicted, coverage = assess(model, known[0], test)
        counts = tallies(study.task, gold, predicted)[:, :2]
        run.scores.append(float(score(counts.sum(axis=0))))
        run.coverages.append(coverage)
        if round_ in study.checkpoints:
            run.tallies.append(counts.astype(np.int32))
        if time.monotonic() > deadline:
            break


def _corrections(study: Study, corpus: Corpus, model: Model, indices: list[int]) -> list[int]:
    gold = map(study.labels.__getitem__, indices)
    return list(map(study.task.scorer.corrections, gold, model.predict(corpus.take(indices))))


def _initial_corrections(study: Study, learner: Learner, initial: list[int]) -> list[int]:
    """A project has suggestions from its second item on. Here a model is trained at each doubling."""
    corpus = study.corpus_for(learner)
    counts = [study.task.scorer.corrections(study.labels[initial[0]], None)]
    while (known := len(counts)) < len(initial):
        labels = [study.labels[index] for index in initial[:known]]
        model = learner.fit(study.task, corpus.take(initial[:known]), labels)
        counts += _corrections(study, corpus, model, initial[known : 2 * known])
    return counts


def _pool(
    study: Study, method: Method, split: Split, chosen: list[int], rng: np.random.Generator
) -> NDArray[np.int64]:
    rest = np.setdiff1d(split.pool, chosen, assume_unique=True)
    return choose_window(method, rest, study.plan.batch, rng, study.plan.pool_size or len(rest))
