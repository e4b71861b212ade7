"""Where words occur. An import stores its tokens as arrays, so that a search reads no item's row."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, insert, select, update

from skimcoat.app.services.finding.arrays import Numbers, first_array, joined, pack, unpack
from skimcoat.app.services.projects import Project
from skimcoat.app.store.database import AnyRow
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


def reindex_words(connection: Connection, item: AnyRow, words: Sequence[str] | None) -> None:
    """For an item that a repair has changed or added, or with None for one that is gone."""
    blocks = select(word_blocks.c.id, word_blocks.c.import_id, word_blocks.c.arrays).order_by(
        word_blocks.c.id.desc()
    )
    for age, block in enumerate(connection.execute(blocks.filter_by(project_id=item.project_id)).all()):
        if block.import_id != item.import_id:
            continue
        ids = first_array(block.arrays)
        # A new item has the highest id, so it can only join the last block.
        if item.id in ids or (age == 0 and item.id > ids.max(initial=0)):
            return _rewrite(connection, block.id, item.id, words)
    return index_words(connection, item.project_id, item.import_id, [item.id], [words or ()])


def _rewrite(connection: Connection, block_id: int, item_id: int, words: Sequence[str] | None) -> None:
    """The words go at the end of the block's vocabulary, which may hold a word twice."""
    block = connection.execute(select(word_blocks).filter_by(id=block_id)).one()
    ids, offsets, tokens = unpack(block.arrays)
    start, end = np.searchsorted(ids, [item_id, item_id + 1])
    own = np.arange(len(words or ())) + block.spelled.count(0) - 1
    entries, lengths = int(words is not None), np.diff(offsets)
    arrays = [
        joined((ids[:start], np.full(entries, item_id), ids[end:])),
        np.cumsum(joined((offsets[:1], lengths[:start], np.full(entries, len(own)), lengths[end:]))),
        joined((tokens[: offsets[start]], own, tokens[offsets[end] :])),
    ]
    added = "".join(f"{word}\0" for word in words or ())
    vocabularies = {"spelled": block.spelled + _spelled(added), "folded": block.folded + _folded(added)}
    connection.execute(update(word_blocks).filter_by(id=block_id).values(arrays=pack(arrays), **vocabularies))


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
