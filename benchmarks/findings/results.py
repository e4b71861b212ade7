"""What a finished study holds, and the figures that are read from it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from corpora import Data
from intervals import RESAMPLES, Estimate, score_difference, with_percentiles

from skimcoat.models.scoring import score
from skimcoat.selection.studies.runs import Run
from skimcoat.selection.studies.savings import Curves, cost_to_reach, reference_score
from skimcoat.selection.studies.study import Plan, Study
from skimcoat.selection.studies.summary import curves_of

SMALL_SHARE = 0.05
"""A lead is small if so many more labels give the baseline as much."""
COST_STEPS = 20


class Drawn(NamedTuple):
    name: str
    data: Data
    draws: Sequence[Mapping[str, np.ndarray]]


@dataclass(frozen=True)
class Curve:
    """One selector's runs."""

    study: Study
    runs: Sequence[Run]

    @cached_property
    def points(self) -> Curves:
        return curves_of(self.study, self.runs)

    @cached_property
    def sizes(self) -> list[int]:
        """The labelled items at each checkpoint: a round whose results are kept item by item."""
        return [self.study.sizes[round_] for round_ in self.study.checkpoints]

    @cached_property
    def costs(self) -> np.ndarray:
        """[runs, checkpoints]"""
        return self.points.costs[:, self.study.checkpoints]

    @cached_property
    def _tallies(self) -> np.ndarray:
        """[runs, checkpoints, test items, 2]"""
        return np.array([run.tallies for run in self.runs])

    def tallies_at_sizes(self, sizes: Sequence[int]) -> np.ndarray:
        """[runs, test items, 2] added up over the sizes."""
        return self._tallies[:, list(map(self.sizes.index, sizes))].sum(axis=1)

    def tallies_at_costs(self, costs: np.ndarray) -> np.ndarray:
        """[runs, test items, 2] added up over the costs, with straight lines between a run's checkpoints."""
        checkpoints = np.eye(len(self.sizes))
        weights = [[np.interp(costs, run, each).sum() for each in checkpoints] for run in self.costs]
        return np.einsum("rc,rcik->rik", weights, self._tallies)

    def resampled(self, bags: np.ndarray, repeats: np.ndarray) -> Iterator[Curves]:
        """For each row of [resamples, runs] run numbers, and of [resamples, test items] item counts.

        Items are kept only at checkpoints, so what they change in between is interpolated.
        """
        pooled = self._tallies.sum(axis=0)
        changes = score(np.tensordot(repeats, pooled, (1, 1))) - score(pooled.sum(axis=1))
        for bag, change in zip(bags, changes, strict=True):
            costs, scores = self.points.of(bag)
            yield Curves(costs, scores + np.interp(self.study.sizes, self.sizes, change))


@dataclass(frozen=True)
class Finished:
    name: str
    data: Data
    plan: Plan
    curves: Mapping[str, Curve]

    @property
    def baseline(self) -> Curve:
        return self.curves[self.plan.selectors[0]]

    @property
    def small_lead(self) -> float:
        """In points, from a straight line through the baseline's scores against the logarithm of the size."""
        scores = self.baseline.points.scores.mean(axis=0)[self.baseline.study.checkpoints]
        slope, _ = np.polyfit(np.log(self.baseline.sizes), scores, 1)
        return max(float(slope * np.log(1 + SMALL_SHARE)), 0)

    def sizes(self, first: str, second: str, start: float = 0, end: float = np.inf) -> list[int]:
        """The checkpoints of both selectors within the bounds, without the start that all selectors share.

        A miniature ends before some bounds, and then has its last checkpoint.
        """
        common = [size for size in self.curves[first].sizes[1:] if size in self.curves[second].sizes]
        return [size for size in common if min(start, common[-1]) <= size <= end]

    def tallies(self, first: str, second: str, sizes: Sequence[int]) -> list[np.ndarray]:
        return [self.curves[each].tallies_at_sizes(sizes) for each in (first, second)]

    def lead(self, first: str, second: str, sizes: Sequence[int] = ()) -> Estimate:
        """At equal numbers of items: by default all that both reach."""
        ours, theirs = self.tallies(first, second, sizes or self.sizes(first, second))
        return score_difference([ours], [theirs])

    def lead_at_equal_cost(self, first: str, second: str) -> Estimate:
        """At evenly spaced costs, over the range that every run of both covers."""
        pair = self.curves[first], self.curves[second]
        spent = [curve.costs for curve in pair]
        start, end = max(each[:, 0].max() for each in spent), min(each[:, -1].min() for each in spent)
        if end <= start:
            raise ValueError(
                f"In study {self.name}, one run ends at a cost below that at which another starts."
            )
        ours, theirs = (each.tallies_at_costs(np.linspace(start, end, COST_STEPS + 1)[1:]) for each in pair)
        return score_difference([ours], [theirs])

    @property
    def reference(self) -> float:
        """The score at which savings are read."""
        return reference_score(self.baseline.points, self._plateau)

    def saving(self, selector: str) -> Estimate:
        """In percent, with an interval from resampling both the runs and the test items.

        Minus infinity stands for a curve that never reaches the reference.
        """
        rng, runs, items = np.random.default_rng(0), self.plan.runs, len(self.data.test)
        bags = rng.integers(runs, size=(RESAMPLES, runs))
        repeats = rng.multinomial(items, np.full(items, 1 / items), RESAMPLES).astype(np.float64)
        pair = self.curves[selector], self.baseline
        resampled = map(self._percent_saved, *(each.resampled(bags, repeats) for each in pair))
        return with_percentiles(self._percent_saved(*(each.points for each in pair)), list(resampled))

    def _percent_saved(self, ours: Curves, baseline: Curves) -> float:
        reference = reference_score(baseline, self._plateau)
        return 100 * (1 - cost_to_reach(ours, reference) / cost_to_reach(baseline, reference))

    @property
    def _plateau(self) -> float:
        """As in a study's report: at the end of the pool all curves meet, so a saving is read before it."""
        study = self.baseline.study
        return study.task.scorer.plateau if study.sizes[-1] == study.pool_items else 0
