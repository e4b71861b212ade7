"""What a selector saves: 1 - its cost to reach a reference score / the baseline's cost to reach it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from skimcoat.selection.selector import Floats

_RESAMPLES = 1000


class Curves(NamedTuple):
    """Both are [runs, rounds]."""

    costs: Floats
    scores: Floats

    def of(self, runs: NDArray[np.int64]) -> "Curves":
        return Curves(self.costs[runs], self.scores[runs])


class Saving(BaseModel):
    """Percentages. None stands for a mean curve that never reaches the reference."""

    percent: float | None
    low: float | None = None
    high: float | None = None


def reference_score(baseline: Curves, margin: float) -> float:
    return float(baseline.scores[:, -1].mean() - margin)


def cost_to_reach(curves: Curves, reference: float) -> float:
    """Where the mean curve first gets there, on a straight line between rounds. Infinite if it never does."""
    costs, scores = curves.costs.mean(axis=0), curves.scores.mean(axis=0)
    reached = scores >= reference - 1e-9
    if not reached.any():
        return np.inf
    around = slice(max(int(reached.argmax()) - 1, 0), int(reached.argmax()) + 1)
    return float(np.interp(reference, scores[around], costs[around]))


def saving(curves: Curves, baseline: Curves, margin: float, rng: np.random.Generator) -> Saving:
    """With a 95% interval from resampling the runs, in pairs, where there are at least three."""
    runs = len(curves.scores)
    observed = _percent(curves, baseline, margin)
    if runs < 3:
        return Saving(percent=_finite(observed))
    resampled = [
        _percent(curves.of(bag), baseline.of(bag), margin)
        for bag in rng.integers(runs, size=(_RESAMPLES, runs))
    ]
    low, high = np.percentile(resampled, [2.5, 97.5], method="nearest")
    return Saving(
        percent=_finite(observed), low=_finite(min(low, observed)), high=_finite(max(high, observed))
    )


def _percent(curves: Curves, baseline: Curves, margin: float) -> float:
    reference = reference_score(baseline, margin)
    return 100 * (1 - cost_to_reach(curves, reference) / max(cost_to_reach(baseline, reference), 1))


def _finite(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
