"""The two kinds of study. Each keeps its work in a folder as it goes, and resumes from there."""

import hashlib
import io
from collections import defaultdict
from collections.abc import Callable, Mapping
from concurrent.futures import Executor, as_completed
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from corpora import Data
from results import Curve, Drawn, Finished

from skimcoat.selection.studies.conduct import RunStore, conduct, run_keys, total_rounds
from skimcoat.selection.studies.runs import Run
from skimcoat.selection.studies.study import Plan, Study

ANY_VERSION = ""
"""Hours of work should outlive a new version number, which by itself changes no result."""
MINIATURE_RUNS = 3


@dataclass(frozen=True)
class Rounds:
    """Selectors compared round by round, as `skimcoat simulate` does. The first is the baseline."""

    name: str
    data: Data
    plan: Plan
    stops: Mapping[str, int] = field(default_factory=dict)
    """For the selectors whose claims need fewer rounds than the plan's, the items at which they stop."""

    @cached_property
    def _studies(self) -> list[Study]:
        """Seeds follow from the run and the round, so a selector that stops early is still paired."""
        by_end = defaultdict(list)
        for selector in self.plan.selectors:
            by_end[self.stops.get(selector, self.plan.until)].append(selector)
        plans = (
            self.plan.model_copy(update={"selectors": each, "until": end}) for end, each in by_end.items()
        )
        return [Study.of(self.data.task, plan, self.data.train, self.data.test) for plan in plans]

    @property
    def steps(self) -> int:
        return sum(map(total_rounds, self._studies))

    def steps_done(self, store: RunStore) -> int:
        return sum(len(run.scores) for curve in self.load(store).curves.values() for run in curve.runs)

    def conduct(self, store: RunStore, executor: Executor, workers: int) -> None:
        for study in self._studies:
            conduct(study, executor, workers, store, lambda rounds: None, ANY_VERSION)

    def load(self, store: RunStore) -> Finished:
        curves = {}
        for study in self._studies:
            keys = run_keys(study, ANY_VERSION)
            for selector in study.plan.selectors:
                runs = [Run.from_bytes(store.load(keys[selector, run])) for run in range(self.plan.runs)]
                curves[selector] = Curve(study, runs)
        return Finished(self.name, self.data, self.plan, curves)

    def miniature(self) -> "Rounds":
        sizes = {"initial": 30, "batch": 10, "until": 50, "pool_size": 20, "runs": MINIATURE_RUNS}
        plan, stops = self.plan.model_copy(update=sizes), dict.fromkeys(self.stops, 40)
        return replace(self, data=self.data.first(100, 15), plan=plan, stops=stops)


@dataclass(frozen=True)
class Draws:
    """A measurement with no selection, repeated on random draws of the training items."""

    name: str
    data: Data
    model: str
    measure: Callable[[Data, str, int], dict[str, np.ndarray]]
    """Takes the data, the model and a seed."""
    steps: int
    """The number of draws."""

    @cached_property
    def _keys(self) -> list[str]:
        content = repr((self.measure.__name__, self.model, self.data.train, self.data.test)).encode()
        return [f"{hashlib.sha256(content).hexdigest()[:32]}-{seed}" for seed in range(self.steps)]

    def steps_done(self, store: RunStore) -> int:
        return len(self.load(store).draws)

    def conduct(self, store: RunStore, executor: Executor, workers: int) -> None:
        running = {
            executor.submit(self.measure, self.data, self.model, seed): key
            for seed, key in enumerate(self._keys)
            if store.load(key) is None
        }
        for future in as_completed(running):
            np.savez_compressed(packed := io.BytesIO(), **future.result())
            store.save(running[future], packed.getvalue())

    def load(self, store: RunStore) -> Drawn:
        kept = filter(None, map(store.load, self._keys))
        return Drawn(self.name, self.data, [dict(np.load(io.BytesIO(content))) for content in kept])

    def miniature(self) -> "Draws":
        return replace(self, data=self.data.first(120, 15), steps=MINIATURE_RUNS)


Design = Rounds | Draws
