"""What each selector picked: its key words, its lengths, and what it has in common with the others."""

from collections import Counter
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from skimcoat.selection.studies.conduct import Results
from skimcoat.selection.studies.study import Study

_MAX_WORDS = 8
_LENGTH_BANDS = (1, 6, 11, 16, 21, 31, 41)


class Profile(BaseModel):
    """Percentages of the picks, over all runs."""

    words: dict[str, float]
    lengths: dict[str, float]
    mean_length: float
    overlap: dict[str, float] = {}


class Picks(BaseModel):
    items: int
    """Picks counted in each run: half the pool at most, since in the end all selectors take everything."""
    word_name: str | None
    pool: Profile
    selectors: dict[str, Profile]


def describe_picks(study: Study, results: Results) -> Picks:
    first = study.plan.initial
    last = min(study.sizes[-1], first + max((study.pool_items - first) // 2, 1))
    picked = {name: np.array([run.chosen[first:last] for run in runs]) for name, runs in results.items()}
    pool = np.arange(study.training_items)
    counts = Counter(study.task.key_words.of_items(study.corpus, pool))
    words = [word for word, _ in counts.most_common(_MAX_WORDS)]
    profiles = {name: _profile(study, indices.ravel(), words) for name, indices in picked.items()}
    for name, profile in profiles.items():
        profile.overlap = {
            other: 100 * float(np.mean(list(map(np.isin, picked[name], picked[other])))) for other in picked
        }
    word_name = study.task.key_words.name if words else None
    return Picks(
        items=last - first, word_name=word_name, pool=_profile(study, pool, words), selectors=profiles
    )


def _profile(study: Study, indices: NDArray[np.int64], words: list[str]) -> Profile:
    counts = Counter(study.task.key_words.of_items(study.corpus, indices))
    lengths = study.corpus.lengths[indices]
    bands = [*(f"{start}–{end - 1}" for start, end in pairwise(_LENGTH_BANDS)), f"{_LENGTH_BANDS[-1]}+"]
    shares = 100 * np.histogram(lengths, [*_LENGTH_BANDS, np.inf])[0] / len(indices)
    return Profile(
        words={word: 100 * counts[word] / len(indices) for word in words},
        lengths=dict(zip(bands, shares.tolist(), strict=True)) if np.ptp(study.corpus.lengths) else {},
        mean_length=float(lengths.mean()),
    )
