"""All that a CRF learns, and all that its file holds."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skimcoat.models.errors import InputError
from skimcoat.models.kernels.arrays import Ints, Keys, Longs, Singles
from skimcoat.models.kernels.lattice import LARGEST_WEIGHT
from skimcoat.models.learners.crf import MOST_TAGS
from skimcoat.models.learners.crf.features import EDITION
from skimcoat.models.learners.crf.inputs import DenseSources
from skimcoat.models.learners.crf.lexicon import lexicon_of
from skimcoat.models.learners.stored import COUNTS, read_array, read_names, read_table
from skimcoat.models.learners.tagging import check_tags
from skimcoat.models.protocols import ModelState, TokenTask

MOST_WEIGHTS = 2**25
"""Features times tags."""
_DENSE_EDITION = EDITION + 1
"""That of a model with dense features, which a release that lacks them must not open."""


class Weights(NamedTuple):
    """A state is a tag, or the boundary, which is numbered last."""

    tags: Sequence[str]
    lexicon: str
    features: Keys
    """Their weights are the first rows of a [rows, tags] table. The lexicon's listings have the rest."""
    places: Ints
    """The flat indices at which that table is not 0. Model files fix this name."""
    values: Singles
    transitions: Singles
    """[states, states]"""
    dense: Singles
    """[tags, the sources' values]"""
    sources: DenseSources
    words: Sequence[str]
    counts: Longs
    """[words]"""
    trigrams: Longs
    """Rows of three states that were seen in a row."""


def write_weights(weights: Weights) -> ModelState:
    facts = {
        "edition": _DENSE_EDITION if weights.sources.values else EDITION,
        "tags": list(weights.tags),
        "words": list(weights.words),
        "lexicon": weights.lexicon,
    }
    names = ["features", "places", "values", "transitions", "trigrams"]
    arrays = {name: getattr(weights, name) for name in names + ["dense"] * bool(weights.sources.values)}
    return ModelState(facts, arrays | {"counts": weights.counts[:, None]} | weights.sources.arrays())


def read_weights(task: TokenTask, state: ModelState, encoded: bool) -> Weights:
    sources = DenseSources.read(state, encoded)
    if state.facts.get("edition") != (_DENSE_EDITION if sources.values else EDITION):
        raise InputError("its features are not those of this release")
    tags, words, lexicon = read_names(state, "tags"), read_names(state, "words"), state.facts.get("lexicon")
    if not 0 < len(tags) <= MOST_TAGS:
        raise InputError(f"it has {len(tags):,} tags")
    check_tags(task, tags)
    if not isinstance(lexicon, str):
        raise InputError("its lexicon is not text")
    listings = lexicon_of(task, lexicon).listings if lexicon else []
    features, places = _distinct(state, "features", np.uint64), _distinct(state, "places", np.int32)
    size, states = (len(features) + len(listings)) * len(tags), len(tags) + 1
    if size > 2 * MOST_WEIGHTS or ((places < 0) | (places >= size)).any():
        raise InputError("its weights do not fit its features")
    values = read_array(state, "values", np.float32, places.shape, LARGEST_WEIGHT)
    transitions = read_array(state, "transitions", np.float32, (states, states), LARGEST_WEIGHT)
    dense = np.zeros((len(tags), 0), np.float32)
    if sources.values:
        dense = read_array(state, "dense", np.float32, (len(tags), sources.values), LARGEST_WEIGHT)
    counts, trigrams = np.zeros(0, np.int64), np.zeros((0, 3), np.int64)
    if words:
        counts = read_table(state, "counts", [COUNTS])[:, 0]
        trigrams = read_table(state, "trigrams", [range(states)] * 3)
    if len(counts) != len(words):
        raise InputError("its counts do not fit its words")
    return Weights(
        tags, lexicon, features, places, values, transitions, dense, sources, words, counts, trigrams
    )


def _distinct(state: ModelState, name: str, kind: type[np.integer]) -> NDArray[Any]:
    array = read_array(state, name, kind, (None,))
    if not np.diff(np.sort(array)).all():
        raise InputError(f"its {name} repeat")
    return array
