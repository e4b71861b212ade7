"""What the CRF sees of a token: views of its word and of its neighbours, none tied to one language."""

import re
import unicodedata
from collections.abc import Sequence
from enum import IntEnum
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from skimcoat.models.corpus import Corpus, Vocabulary
from skimcoat.models.kernels.features import feature_keys
from skimcoat.models.kernels.keys import Keys, spell

EDITION = 1
"""Model files hold the features' keys, so any change to a view or a template needs a new edition."""
_AFFIXES = 4
_RUNS = re.compile(r"(.)\1+", re.DOTALL)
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

_KEPT: WeakKeyDictionary[Vocabulary, Keys] = WeakKeyDictionary()


def token_keys(corpus: Corpus) -> Keys:
    """[tokens, templates]"""
    return feature_keys(views(corpus.vocabulary), corpus.ids, corpus.offsets, TEMPLATES)


def views(vocabulary: Vocabulary) -> Keys:
    """[words, views]"""
    if vocabulary not in _KEPT:
        words = vocabulary.words
        classes = {ord(letter): _letter_class(letter) for letter in set("".join(words))}
        shapes = [word.translate(classes) for word in words]
        short = {shape: _RUNS.sub(r"\1", shape) for shape in set(shapes)}
        lowered = [word.lower() for word in words]
        lower, ends = _keys(lowered, _AFFIXES)
        columns = [
            np.zeros(len(words), np.uint64),
            _keys(words)[0],
            lower,
            _keys([short[shape] for shape in shapes])[0],
            _keys([shape[:_LONG_SHAPE] for shape in shapes])[0],
            ends,
            _keys([word[_AFFIXES - 1 :: -1] for word in lowered], _AFFIXES)[1],
        ]
        _KEPT[vocabulary] = np.column_stack(columns)
    return _KEPT[vocabulary]


def _keys(texts: Sequence[str], endings: int = 0) -> tuple[Keys, Keys]:
    letters: NDArray[np.uint32] = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), "<u4")
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    return spell(letters, lengths, np.zeros(len(texts), np.bool_), endings)


def _letter_class(letter: str) -> str:
    """A letter without case stands for its script, which tells katakana from kanji. Marks are left out."""
    category = unicodedata.category(letter)
    if category == "Lo":
        return chr(0xE000 + sum(unicodedata.name(letter, "?").split()[0].encode()))
    return {"Lu": "X", "Lt": "X", "Ll": "x", "Nd": "d", "Mn": "", "Mc": ""}.get(category, letter)
