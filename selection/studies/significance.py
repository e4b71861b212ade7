"""The paired approximate randomisation test (Noreen 1989; Becker 2008, §3.3)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from skimcoat.models.scoring import score

SHUFFLES = 9999
_ROUNDING = 1e-9


def p_value(
    first: NDArray[Any], second: NDArray[Any], rng: np.random.Generator, shuffles: int = SHUFFLES
) -> float:
    """The chance of so large a difference in score, either way, if the two systems were interchangeable.

    Both are [items, 2] tallies. A shuffle swaps each item's two tallies on the toss of a coin. Items whose
    tallies differ in the same way are tossed together, by one binomial draw.
    """
    changes = second - first
    changes, repeats = np.unique(changes[changes.any(axis=1)], axis=0, return_counts=True)
    moved = rng.binomial(repeats, 0.5, (shuffles, len(repeats))).astype(np.float64) @ changes
    totals, other = first.sum(axis=0), second.sum(axis=0)
    observed = abs(score(totals) - score(other))
    as_large = np.abs(score(totals + moved) - score(other - moved)) >= observed - _ROUNDING
    return (int(as_large.sum()) + 1) / (shuffles + 1)
