"""What the CRF sees of a token: views of its word and of its neighbours, none tied to one language."""

import unicodedata
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from skimcoat.models.corpus import Corpus, Vocabulary
from skimcoat.models.kernels.arrays import Keys, Longs
from skimcoat.models.kernels.features import feature_keys
from skimcoat.models.kernels.keys import spell
from skimcoat.models.learners.spelling import code_points, per_vocabulary

EDITION = 1
"""Model files hold the features' keys, so any change to a view or a template needs a new edition."""
_AFFIXES = 4
_LONG_SHAPE = 6

View = IntEnum(
    "View",
    "NONE WORD LOWER SHAPE LONG_SHAPE END1 END2 END3 END4 START1 START2 START3 START4",
    start=0,
)

_OWN = [(0, view, 0, View.NONE) for view in View]
_NEIGHBOURS = [
    *((offset, View.LOWER, 0, View.NONE) for offset in (-2, -1, 1, 2)),
    *((offset, view, 0, View.NONE) for offset in (-1, 1) for view in (View.END2, View.START2)),
    *((offset, view, 0, view) for offset in (-1, 1) for view in (View.LOWER, View.SHAPE)),
    *((offset, View.LOWER, 0, View.SHAPE) for offset in (-1, 1)),
]
TEMPLATES = np.array(_OWN + _NEIGHBOURS, np.int64)
"""Rows of two views, each after the offset of its word."""
CONTEXT = slice(len(_OWN), None)
"""The templates that look at other words."""


def token_keys(corpus: Corpus) -> Keys:
    """[tokens, templates]"""
    return feature_keys(
        views(corpus.vocabulary), corpus.ids, corpus.offsets, TEMPLATES, np.arange(len(TEMPLATES))
    )


@per_vocabulary
def views(vocabulary: Vocabulary) -> Keys:
    """[words, views]"""
    letters, lengths = code_points(vocabulary.words)
    lowered, lowered_lengths = code_points(list(map(str.lower, vocabulary.words)))
    lower, ends = _keys(lowered, lowered_lengths, _AFFIXES)
    starts = _keys(lowered[::-1].copy(), lowered_lengths[::-1].copy(), _AFFIXES)[1][::-1]
    nothing, whole = np.zeros(len(lengths), np.uint64), _keys(letters, lengths)[0]
    return np.column_stack([nothing, whole, lower, *_shapes(letters, lengths), ends, starts])


def _shapes(letters: NDArray[np.uint32], lengths: Longs) -> list[Keys]:
    """[words] keys of the letters' classes: with each run cut to one, and of the first few."""
    alphabet = np.flatnonzero(np.bincount(letters, minlength=1))
    table = np.zeros(alphabet.max(initial=0) + 1, np.int32)
    table[alphabet] = [ord(name) if (name := _letter_class(chr(code))) else -1 for code in alphabet.tolist()]
    classes, words = table.take(letters), np.arange(len(lengths)).repeat(lengths)
    classes, words = classes[classes >= 0].astype(np.uint32), words[classes >= 0]
    sizes = np.bincount(words, minlength=len(lengths))
    indices = np.arange(len(words)) - (np.cumsum(sizes) - sizes).repeat(sizes)
    return [
        _keys(classes[kept], np.bincount(words[kept], minlength=len(lengths)))[0]
        for kept in ((indices == 0) | (classes != np.roll(classes, 1)), indices < _LONG_SHAPE)
    ]


def _keys(letters: NDArray[np.uint32], lengths: Longs, endings: int = 0) -> tuple[Keys, Keys]:
    letters.flags.writeable = False  # numba would compile the kernel again for a writable array
    return spell(letters, lengths, np.zeros(len(lengths), np.bool_), endings)


def _letter_class(letter: str) -> str:
    """A letter without case stands for its script, which tells katakana from kanji. Marks are left out."""
    category = unicodedata.category(letter)
    if category == "Lo":
        return chr(0xE000 + sum(unicodedata.name(letter, "?").split()[0].encode()))
    return {"Lu": "X", "Lt": "X", "Ll": "x", "Nd": "d", "Mn": "", "Mc": ""}.get(category, letter)
