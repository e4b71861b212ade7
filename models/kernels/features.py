"""The keys of each token's features."""

import numpy as np
from numpy.typing import NDArray

from skimcoat.models.kernels.compiled import kernel, step
from skimcoat.models.kernels.keys import Keys


@step
def _view(views: Keys, words: NDArray[np.int32], place: int, view: int) -> np.uint64:
    return np.uint64(views[words[place], view]) if 0 <= place < len(words) else np.uint64(1)


@kernel
def feature_keys(
    views: Keys, words: NDArray[np.int32], offsets: NDArray[np.int64], templates: NDArray[np.int64]
) -> Keys:
    """[words, views] keys and rows of offset, view, offset, view -> [tokens, templates].

    The views' keys are well mixed already, so a weighted sum keeps them apart.
    """
    keys = np.empty((len(words), len(templates)), np.uint64)
    for sentence in range(len(offsets) - 1):
        start = offsets[sentence]
        own = words[start : offsets[sentence + 1]]
        for place in range(len(own)):
            for kind in range(len(templates)):
                first = _view(views, own, place + templates[kind, 0], templates[kind, 1])
                second = _view(views, own, place + templates[kind, 2], templates[kind, 3])
                keys[start + place, kind] = (
                    first * np.uint64(0xBF58476D1CE4E5B9)
                    + second * np.uint64(0x94D049BB133111EB)
                    + np.uint64(kind) * np.uint64(0x9E3779B97F4A7C15)
                )
    return keys
