"""What models need to know of each word in a vocabulary, worked out once for all that share it."""

from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from skimcoat.models.corpus import Vocabulary

LONGEST_SUFFIX = 10


class Spelling(NamedTuple):
    keys: NDArray[np.uint64]
    """[words] the same for the same word in any vocabulary."""
    suffixes: NDArray[np.uint64]
    """[words, LONGEST_SUFFIX] keys, shortest first, and 0 past the word's length."""
    capitalised: NDArray[np.bool_]
    """[words]"""


_KEPT: WeakKeyDictionary[Vocabulary, Spelling] = WeakKeyDictionary()


def lettering(words: Sequence[str]) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """The words' code points end to end, and each word's length."""
    letters = np.frombuffer("".join(words).encode("utf-32-le", "surrogatepass"), "<u4")
    return letters, np.fromiter(map(len, words), np.int64, len(words))


def spelling(vocabulary: Vocabulary) -> Spelling:
    if vocabulary not in _KEPT:
        from skimcoat.models.kernels.keys import spell

        letters, lengths = lettering(vocabulary.words)
        capitalised, spelled = np.zeros(len(lengths), np.bool_), lengths > 0
        capitalised[spelled] = np.strings.istitle(
            letters[(np.cumsum(lengths) - lengths)[spelled]].view("<U1")
        )
        _KEPT[vocabulary] = Spelling(*spell(letters, lengths, capitalised, LONGEST_SUFFIX), capitalised)
    return _KEPT[vocabulary]
