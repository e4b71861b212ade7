"""Hwa's selectors from the model's parameters (Hwa 2004): label where an estimate could be far off."""

import numpy as np

from skimcoat.models.capabilities import LEVELS
from skimcoat.models.corpus import Corpus
from skimcoat.selection.measures import denoised
from skimcoat.selection.selector import Floats, Measures, Ranking
from skimcoat.selection.selectors.novelty import TupleSelector

_Z = 1.6448536269514722
"""Of a 90% interval."""
_BOUNDARY_SPREAD = 0.1


class QuadConfidence(TupleSelector):
    """The mean width of the interval over the four levels."""

    name = "confidence"
    summary = "Items whose estimates rest on the fewest labels."

    def rank(self, pool: Corpus, measures: Measures) -> Ranking:
        low, high = _wilson_intervals(measures)
        return Ranking(denoised((high - low).mean(axis=0)))


class Hybrid(TupleSelector):
    """The mean, over the four levels, of the mass of N(0.5, 0.1²) inside the interval."""

    name = "hybrid"
    summary = "Items whose estimates could fall on either side of one half."

    def rank(self, pool: Corpus, measures: Measures) -> Ranking:
        from scipy.special import ndtr

        low, high = ndtr((np.array(_wilson_intervals(measures)) - 0.5) / _BOUNDARY_SPREAD)
        return Ranking(denoised((high - low).mean(axis=0)))


def _wilson_intervals(measures: Measures) -> tuple[Floats, Floats]:
    """[levels, items] the bounds of the chance of noun attachment. With no count they are 0 and 1."""
    seen, nouns = (np.array([sum(measures[name].T[level]) for level in LEVELS]) for name in ("seen", "nouns"))
    centre = nouns + _Z**2 / 2
    reach = _Z * np.sqrt(nouns * (seen - nouns) / np.maximum(seen, 1) + _Z**2 / 4)
    return (centre - reach) / (seen + _Z**2), (centre + reach) / (seen + _Z**2)
