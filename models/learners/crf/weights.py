"""All that a CRF learns, and all that its file holds."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skimcoat.models.errors import InputError
from skimcoat.models.kernels.arrays import Ints, Keys, Longs
from skimcoat.models.kernels.lattice import LARGEST_WEIGHT
from skimcoat.models.learners.crf import MOST_TAGS
from skimcoat.models.learners.crf.features import EDITION
from skimcoat.models.learners.crf.lexicon import lexicon_of
from skimcoat.models.learners.stored import COUNTS, read_names, read_table
from skimcoat.models.learners.tagging import check_tags
from skimcoat.models.protocols import ModelState, TokenTask

MOST_WEIGHTS = 2**25
"""Features times tags."""


class Weights(NamedTuple):
    """A state is a tag, or the boundary, which is numbered last."""

    tags: Sequence[str]
    lexicon: str
    features: Keys
    """Their weights are the first rows of a [rows, tags] table. The lexicon's listings have the rest."""
    places: Ints
    """The flat indices at which that table is not 0. Model files fix this name."""
    values: NDArray[np.float32]
    transitions: NDArray[np.float32]
    """[states, states]"""
    words: Sequence[str]
    counts: Longs
    """[words]"""
    trigrams: Longs
    """Rows of three states that were seen in a row."""


def write_weights(weights: Weights) -> ModelState:
    facts = {
        "edition": EDITION,
        "tags": list(weights.tags),
        "words": list(weights.words),
        "lexicon": weights.lexicon,
    }
    arrays = {name: value for name, value in weights._asdict().items() if name not in facts}
    return ModelState(facts, arrays | {"counts": weights.counts[:, None]})


def read_weights(task: TokenTask, state: ModelState) -> Weights:
    if state.facts.get("edition") != EDITION:
        raise InputError("its features are not those of this release")
    tags, words, lexicon = read_names(state, "tags"), read_names(state, "words"), state.facts.get("lexicon")
    if not 0 < len(tags) <= MOST_TAGS:
        raise InputError(f"it has {len(tags):,} tags")
    check_tags(task, tags)
    if not isinstance(lexicon, str):
        raise InputError("its lexicon is not text")
    listings = lexicon_of(task, lexicon).listings if lexicon else []
    features, places = _vector(state, "features", np.uint64), _vector(state, "places", np.int32)
    size, states = (len(features) + len(listings)) * len(tags), len(tags) + 1
    if size > 2 * MOST_WEIGHTS or ((places < 0) | (places >= size)).any():
        raise InputError("its weights do not fit its features")
    values, transitions = (
        _bounded(state, "values", places.shape),
        _bounded(state, "transitions", (states,) * 2),
    )
    counts, trigrams = np.zeros(0, np.int64), np.zeros((0, 3), np.int64)
    if words:
        counts = read_table(state, "counts", [COUNTS])[:, 0]
        trigrams = read_table(state, "trigrams", [range(states)] * 3)
    if len(counts) != len(words):
        raise InputError("its counts do not fit its words")
    return Weights(tags, lexicon, features, places, values, transitions, words, counts, trigrams)


def _vector(state: ModelState, name: str, kind: type[np.integer]) -> NDArray[Any]:
    array = state.arrays.get(name)
    if array is None or array.dtype != kind or array.ndim != 1 or len(np.unique(array)) < len(array):
        raise InputError(f"its {name} are not a list of distinct whole numbers")
    return array


def _bounded(state: ModelState, name: str, shape: tuple[int, ...]) -> NDArray[np.float32]:
    array = state.arrays.get(name)
    if array is None or array.dtype != np.float32 or array.shape != shape:
        raise InputError(f"its {name} have the wrong shape")
    if not (np.abs(array) <= LARGEST_WEIGHT).all():
        raise InputError(f"its {name} hold a number out of range")
    return np.ascontiguousarray(array)
