"""Where words occur. An import stores its tokens as arrays, so that a search reads no item's row."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, insert, select

from skimcoat.app.services.finding.arrays import Numbers, joined, pack, unpack
from skimcoat.app.services.projects import Project
from skimcoat.app.store.tables import word_blocks

_BLOCK_SIZE = 20_000


class Matches(NamedTuple):
    """Tokens are numbered through the whole project, in import order."""

    items: Numbers
    """[items] every id, ascending."""
    offsets: Numbers
    """[items] the number of the item's first token."""
    starts: dict[int, Numbers]
    """For each length in tokens, where the matches of that length start, ascending."""


def index_words(
    connection: Connection,
    project_id: int,
    import_id: int,
    added: Sequence[int],
    sentences: Sequence[Sequence[str]],
) -> None:
    """`sentences` are the tokens of the items `added`."""
    ids = np.array(added, np.int64)
    for start in range(0, len(ids), _BLOCK_SIZE):
        # As `Corpus.of` does, but without an object for each sentence, which would double the time.
        part = sentences[start : start + _BLOCK_SIZE]
        vocabulary: dict[str, int] = defaultdict(count().__next__)
        offsets = np.cumsum([0, *map(len, part)])
        tokens = np.fromiter(map(vocabulary.__getitem__, chain.from_iterable(part)), np.int32, offsets[-1])
        words = "\0".join(["", *vocabulary, ""])
        block = {
            "project_id": project_id,
            "import_id": import_id,
            "spelled": _spelled(words),
            "folded": _folded(words),
            "arrays": pack([ids[start : start + _BLOCK_SIZE], offsets, tokens]),
        }
        connection.execute(insert(word_blocks), block)


def find_words(connection: Connection, project: Project, text: str, match_case: bool) -> Matches:
    """Spaces part the words of a phrase. The whole text also matches one token that holds spaces."""
    column, normal = (word_blocks.c.spelled, _spelled) if match_case else (word_blocks.c.folded, _folded)
    readings = {
        len(words): list(map(normal, words)) for words in ([text.strip()], text.split()) if any(words)
    }
    query = select(column, word_blocks.c.arrays).filter_by(project_id=project.id).order_by(word_blocks.c.id)
    query = query.where(word_blocks.c.import_id != project.importing)
    ids, firsts, before = [], [], 0
    starts: dict[int, list[Numbers]] = {length: [] for length in readings}
    for vocabulary, content in connection.execute(query):
        block_ids, offsets, tokens = unpack(content)
        for length, words in readings.items():
            starts[length].append(before + _phrase_starts(vocabulary, offsets, tokens, words))
        ids.append(block_ids)
        firsts.append(before + offsets[:-1])
        before += len(tokens)
    return Matches(joined(ids), joined(firsts), {length: joined(found) for length, found in starts.items()})


def _phrase_starts(vocabulary: bytes, offsets: Numbers, tokens: Numbers, words: Sequence[bytes]) -> Numbers:
    starts = np.flatnonzero(_is_word(vocabulary, words[0])[tokens])
    starts = starts[starts + len(words) <= offsets[np.searchsorted(offsets, starts, "right")]]
    for place, word in enumerate(words[1:], 1):
        if len(starts):
            starts = starts[_is_word(vocabulary, word)[tokens[starts + place]]]
    return starts


def _is_word(vocabulary: bytes, word: bytes) -> NDArray[np.bool_]:
    flags = np.zeros(vocabulary.count(0), bool)
    for found in re.finditer(b"\0" + re.escape(word) + b"(?=\0)", vocabulary):
        flags[vocabulary.count(0, 0, found.start())] = True
    return flags


def _spelled(text: str) -> bytes:
    return unicodedata.normalize("NFC", text).encode()


def _folded(text: str) -> bytes:
    """By way of capitals, and without the dot of İ, so that Turkish words match in either case."""
    caseless = unicodedata.normalize("NFKD", text).upper().casefold()
    return _spelled(caseless.replace("i\N{COMBINING DOT ABOVE}", "i"))
