"""Logistic regression over binary features."""

import numpy as np
from numpy.typing import NDArray

from skimcoat.models.kernels.arrays import Floats, Ints, Longs
from skimcoat.models.kernels.compiled import kernel

_INITIAL_SQUARES = 0.1


@kernel
def regress(
    features: Ints,
    answers: NDArray[np.bool_],
    repeats: Longs,
    order: Longs,
    rate: float,
) -> Floats:
    """[rows, kinds] numbers of features -> their weights, and a last 0 that serves the number -1.

    One step of AdaGrad (Duchi et al. 2011) for each row in `order`, which slows to a halt in its second half.
    """
    weights = np.zeros(features.max() + 2)
    squares = np.full(len(weights), _INITIAL_SQUARES)
    for turn, row in enumerate(order):
        odds = 0.0
        for kind in range(features.shape[1]):
            odds += weights[features[row, kind]]
        error = repeats[row] * (1 / (1 + np.exp(-odds)) - answers[row])
        change = error * rate * min(1.0, 2 * (1 - turn / len(order)))
        for kind in range(features.shape[1]):
            feature = features[row, kind]
            squares[feature] += error * error
            weights[feature] -= change / np.sqrt(squares[feature])
    return weights
