"""Figures with 95% intervals."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

RESAMPLES = 1000


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def mean_of_runs(values: Sequence[float]) -> Estimate:
    """Student's interval."""
    return _around(float(np.mean(values)), np.var(values, ddof=1) / len(values), len(values) - 1)


def resampling_runs(figure: Callable[[np.ndarray], float], runs: int) -> Estimate:
    """`figure` takes the numbers of some runs, which may repeat."""
    bags = np.random.default_rng(0).integers(runs, size=(RESAMPLES, runs))
    return with_percentiles(figure(np.arange(runs)), list(map(figure, bags)))


def with_percentiles(value: float, resampled: Sequence[float]) -> Estimate:
    low, high = np.percentile(resampled, [2.5, 97.5], method="nearest")
    return Estimate(value, min(float(low), value), max(float(high), value))


def score_difference(added: Sequence[np.ndarray], subtracted: Sequence[np.ndarray]) -> Estimate:
    """Scores less other scores, each from [runs, test items, 2] tallies of the same runs and items.

    Runs and items are both samples, so the variance has a term for each, and one for their interaction, as in
    a two-way analysis of variance. The degrees of freedom are Satterthwaite's, with the items taken as many.
    """
    shares = sum(map(_score_shares, added)) - sum(map(_score_shares, subtracted))
    (runs, items), mean = shares.shape, shares.mean()
    by_run, by_item = shares.mean(axis=1), shares.mean(axis=0)
    residuals = shares - by_run[:, None] - by_item + mean
    interaction = (residuals**2).sum() / ((runs - 1) * (items - 1)) / shares.size
    of_runs, of_items = by_run.var(ddof=1) / runs, by_item.var(ddof=1) / items
    variance = interaction + max(of_runs - interaction, 0) + max(of_items - interaction, 0)
    return _around(float(mean), variance, (runs - 1) * (variance / of_runs) ** 2 if of_runs else items - 1)


def _score_shares(tallies: np.ndarray) -> np.ndarray:
    """[runs, test items] values whose mean is the score, and which vary as it would (the delta method)."""
    right, total = tallies[..., 0], tallies[..., 1]
    ratio = right.sum() / total.sum()
    return 100 * (ratio + (right - ratio * total) / total.mean())


def _around(value: float, variance: float, degrees_of_freedom: float) -> Estimate:
    margin = float(stdtrit(degrees_of_freedom, 0.975) * np.sqrt(variance))
    return Estimate(value, value - margin, value + margin)
