"""The keys of each token's features."""

import numpy as np

from skimcoat.models.kernels.arrays import Ints, Keys, Longs
from skimcoat.models.kernels.compiled import kernel, step


@step
def _view(views: Keys, words: Ints, index: int, view: int) -> np.uint64:
    return np.uint64(views[words[index], view]) if 0 <= index < len(words) else np.uint64(1)


@kernel
def feature_keys(views: Keys, words: Ints, offsets: Longs, templates: Longs, kinds: Longs) -> Keys:
    """[words, views] keys, rows of offset, view, offset, view, and those that are wanted -> [tokens, kinds].

    The views' keys are well mixed already, so a weighted sum keeps them apart.
    """
    keys = np.empty((len(words), len(kinds)), np.uint64)
    for sentence in range(len(offsets) - 1):
        start = offsets[sentence]
        own = words[start : offsets[sentence + 1]]
        for index in range(len(own)):
            for column, kind in enumerate(kinds):
                first = _view(views, own, index + templates[kind, 0], templates[kind, 1])
                second = _view(views, own, index + templates[kind, 2], templates[kind, 3])
                keys[start + index, column] = (
                    first * np.uint64(0xBF58476D1CE4E5B9)
                    + second * np.uint64(0x94D049BB133111EB)
                    + np.uint64(kind) * np.uint64(0x9E3779B97F4A7C15)
                )
    return keys
