"""Advice on when to stop: what doubling the labelled items would gain, and what a target score would take.

Everything is a pure function of a curve's sizes and tallies, so it serves a study's runs as well as a
project. The constants were chosen with `benchmarks/stopping.py --split dev`.
"""

import math
from collections.abc import Sequence
from enum import StrEnum
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skimcoat.models import scoring
from skimcoat.models.protocols import Task
from skimcoat.models.structures import Label

SMALLEST_STOP_SET, _LARGEST_STOP_SET = 100, 2000
WORTHWHILE = 1.0
"""The points that a doubling has to gain."""
LEAST_GROWTH = 1.25
"""Models closer in size than this say nothing about a doubling."""
FEWEST_TO_STOP = 500
"""A model of fewer items can be steady merely because it gives one answer to everything."""
LEAST_COVERAGE = 80.0
SURE = 0.75

_CHANGE_EXPONENT = 0.75  # predictions drift apart as this power of the doublings between two models
_GAIN_PER_CHANGE = 0.22
_GAIN_PER_CHANGE_ERROR = 0.09
_DECAY = 0.75  # a doubling gains this share of what the one before it gained
_DECAY_RANGE = (0.6, 1.0)
_ROUGHNESS = 0.4  # points by which a true curve strays from a smooth one
_RECENT_DOUBLINGS = 2
_RESAMPLES = 400
_DRAWS = 4000


class Verdict(StrEnum):
    GO_ON = "go_on"
    STOP = "stop"
    CANNOT_TELL = "cannot_tell"


class Estimate(NamedTuple):
    value: float
    error: float
    """The standard error."""

    def interval(self, level: float) -> tuple[float, float]:
        margin = NormalDist().inv_cdf((1 + level) / 2) * self.error
        return self.value - margin, self.value + margin


class Trend(NamedTuple):
    since: int
    """The size of the first model that it rests on."""
    slope: Estimate
    """Points for each doubling."""
    score: Estimate
    """Of the last model, smoothed."""
    gain: Estimate
    """Of the next doubling, if the curve goes on flattening."""


class Reach(NamedTuple):
    """The labelled items, in all, at which a target is met. Infinite for never."""

    low: float
    likely: float
    high: float
    chance: float
    """That it is met with the items that there are."""


def stop_set_size(window: int) -> int:
    """How many items two models are compared on, for a model that scores `window` items in a round."""
    return min(max(window // 10, SMALLEST_STOP_SET), _LARGEST_STOP_SET)


def changed(task: Task, earlier: Sequence[Label | None], later: Sequence[Label | None]) -> float | None:
    """How far two models' predictions differ, in points of the task's score. None if neither finds anything.

    Bloodgood and Vijay-Shanker (2009) use kappa, which spans and trees do not have.
    """
    counts = [
        task.scorer.tally(old, None) if new is None else task.scorer.tally(new, old)
        for old, new in zip(earlier, later, strict=True)
        if old is not None or new is not None
    ]
    totals = np.sum(counts, axis=0)
    return 100 - float(scoring.score(totals)) if counts and totals[1] else None


def reference(sizes: Sequence[int]) -> int | None:
    """The index of the model to compare the last with: nearest to half its size, whatever the batches."""
    earlier = [index for index, size in enumerate(sizes) if 0 < size * LEAST_GROWTH <= sizes[-1]]
    return min(earlier, key=lambda index: abs(math.log2(2 * sizes[index] / sizes[-1])), default=None)


def per_doubling(change: float, earlier_size: int, later_size: int) -> float:
    return min(change / math.pow(math.log2(later_size / earlier_size), _CHANGE_EXPONENT), 100)


def trend(sizes: Sequence[int], tallies: Sequence[NDArray[Any]], rng: np.random.Generator) -> Trend | None:
    """From each model's [items, counts] on the same items, by a paired Bayesian bootstrap over the items."""
    start = reference(sizes)
    if start is None:
        return None
    with np.errstate(divide="ignore"):  # a lexicon makes a model of no items
        doublings = np.log2(np.divide(sizes, sizes[-1]))
    recent = np.flatnonzero((doublings >= min(doublings[start], -_RECENT_DOUBLINGS)) & (doublings <= 0))
    scores = _resampled_scores(np.array([tallies[index][:, :2] for index in recent.tolist()]), rng)
    slope, _ = np.polyfit(doublings[recent], scores, 1)
    gain, score = np.polyfit((1 - _DECAY ** doublings[recent]) / (1 - _DECAY), scores, 1)
    estimates = (Estimate(float(draws.mean()), float(draws.std())) for draws in (slope, score, gain))
    return Trend(int(sizes[recent[0]]), *estimates)


def _resampled_scores(counts: NDArray[Any], rng: np.random.Generator) -> NDArray[np.float64]:
    """[models, items, 2] -> [models, resamples].

    As in `scoring.interval`, made-up half items keep a small sample from looking certain: here one that the
    models learn, and one that they unlearn.
    """
    models, items, _ = counts.shape
    size = max(float(counts[..., 1].mean()) / math.sqrt(items), 1)
    rising = np.column_stack([np.linspace(0, size, models), np.full(models, size)])
    counts = np.concatenate([counts, rising[:, None], rising[::-1, None]], axis=1)
    weights = rng.gamma(np.append(np.ones(items), [0.5, 0.5])[:, None], size=(items + 2, _RESAMPLES))
    return np.asarray(100 * (counts[..., 0] @ weights) / (counts[..., 1] @ weights))


def next_gain(change: float | None, recent: Trend | None) -> Estimate | None:
    """The points that a doubling would gain. Stability and the trend each count by their precision."""
    estimates = []
    if change is not None:
        estimates.append(Estimate(_GAIN_PER_CHANGE * change, max(_GAIN_PER_CHANGE_ERROR * change, 0.1)))
    if recent:
        roughness = _ROUGHNESS * max(recent.gain.value, 1)
        estimates.append(Estimate(recent.gain.value, math.hypot(recent.gain.error, roughness)))
    if not estimates:
        return None
    precision = sum(each.error**-2 for each in estimates)
    return Estimate(sum(each.value * each.error**-2 for each in estimates) / precision, precision**-0.5)


def leaning(gain: Estimate | None) -> Verdict:
    chance = NormalDist(*gain).cdf(WORTHWHILE) if gain else 0.5
    return Verdict.STOP if chance >= SURE else Verdict.GO_ON if chance <= 1 - SURE else Verdict.CANNOT_TELL


def verdict(size: int, gain: Estimate | None, coverage: float | None) -> Verdict:
    """Few items or poor coverage can only hold back a "stop"."""
    early = size < FEWEST_TO_STOP or (coverage is not None and coverage < LEAST_COVERAGE)
    found = leaning(gain)
    return Verdict.CANNOT_TELL if found is Verdict.STOP and early else found


def reach(target: float, size: int, most: int, score: Estimate, gain: Estimate) -> Reach:
    """An 80% interval, over power laws that start from `score` and first gain `gain`.

    The draws are the same on every call, so a page does not flicker.
    """
    rng = np.random.default_rng(0)
    now = rng.normal(score.value, math.hypot(score.error, _ROUGHNESS / 2), _DRAWS)
    first = np.maximum(rng.normal(*gain, _DRAWS), 1e-9)
    at_ceiling = 1 - first / np.maximum(100 - now, 1.01 * first)  # any slower decay would lead past 100
    decay = np.minimum(rng.uniform(*_DECAY_RANGE, _DRAWS), at_ceiling)
    left = 1 - np.maximum(target - now, 0) * (1 - decay) / first
    with np.errstate(divide="ignore", over="ignore"):
        needed = size * 2 ** (np.log(np.maximum(left, 0)) / np.log(decay))
    low, likely, high = np.quantile(needed, [0.1, 0.5, 0.9], method="nearest").tolist()
    return Reach(low, likely, high, float(np.mean(needed <= most)))
