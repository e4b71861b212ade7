"""The stored index of what items are filtered and sorted by. `listing/` fills it and reads it.

A facet gives items whole numbers: a position, a person's id, or the hash of a text. Whoever changes an item
notes it as stale, under the project's lock, and the worker later brings the item's block up to date.
"""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, Connection, and_, delete, insert, select

from skimcoat.app.services.corpus.arrays import IdSet, Numbers, joined, pack, views
from skimcoat.app.store import prepared
from skimcoat.app.store.database import binary_rows
from skimcoat.app.store.tables import item_facets, stale_items

BLOCK_SIZE = 2**15
"""Ids in a block. Databases hold blocks: it must never change."""
OFFSET = np.dtype("<u2")

_NOTE = insert(stale_items)


class Facet(StrEnum):
    POSITION = "position"
    STATUS = "status"
    ROLE = "role"
    SOURCE_ID = "source_id"
    DOCUMENT = "document"
    METADATA = "metadata"
    LABEL = "label"
    ANNOTATOR = "annotator"
    LOT = "lot"
    CONFIDENCE = "confidence"
    """The only one that no row gives, and so is never stale."""

    @property
    def parts(self) -> int:
        """Its values are spread over so many rows, of which a filter reads one."""
        return 8 if self is Facet.METADATA else 1


class Entries(NamedTuple):
    """Pairs of an item's id and a value. An item may have any number of values, each once."""

    items: Numbers
    values: Numbers

    @classmethod
    def of(cls, pairs: Iterable[tuple[int, int]]) -> "Entries":
        both = np.array(list(pairs), np.int64).reshape(-1, 2)
        return cls(both[:, 0], both[:, 1])

    @classmethod
    def joined(cls, parts: Iterable["Entries"]) -> "Entries":
        listed = list(parts)
        return cls(joined(part.items for part in listed), joined(part.values for part in listed))

    def only(self, kept: np.typing.NDArray[np.bool_]) -> "Entries":
        return Entries(self.items[kept], self.values[kept])

    def distinct(self) -> "Entries":
        ordered = _sorted(self)
        return ordered.only(
            (np.diff(ordered.items, prepend=0) != 0) | (np.diff(ordered.values, prepend=0) != 0)
        )

    def without(self, item_ids: Numbers) -> "Entries":
        return self.only(~IdSet(item_ids).holds(self.items)) if len(item_ids) else self


NO_ENTRIES = Entries.of(())


def by_block(item_ids: Iterable[int]) -> dict[int, list[int]]:
    blocks = defaultdict(list)
    for item in item_ids:
        blocks[item // BLOCK_SIZE].append(item)
    return blocks


def note_stale(connection: Connection, project_id: int, item_ids: Iterable[int]) -> None:
    """Never for items that an import has staged."""
    for block, own in by_block(item_ids).items():
        offsets = (np.array(own) % BLOCK_SIZE).astype(OFFSET).tobytes()
        row = {"project_id": project_id, "block": block, "offsets": offsets, "created_at": time.time()}
        prepared.run(connection, _NOTE, row)


def stale_ids(connection: Connection, which: ColumnElement[bool]) -> Numbers:
    """Ascending, from these rows of `stale_items`."""
    noted = defaultdict(list)
    for block, offsets in connection.execute(select(*stale_items.c["block", "offsets"]).where(which)):
        noted[block].append(offsets)
    return joined(
        block * BLOCK_SIZE + np.flatnonzero(np.bincount(np.frombuffer(b"".join(noted[block]), OFFSET)))
        for block in sorted(noted)
    )


def stored_entries(
    connection: Connection, project_id: int, facet: Facet, value: int | None, item_ids: Numbers | None
) -> Iterator[Entries]:
    """Block by block: those with the value, if one is given, in the blocks of these items, if any are."""
    query = select(*item_facets.c["block", "arrays"]).filter_by(project_id=project_id, facet=facet)
    if value is not None:
        query = query.filter_by(part=value % facet.parts)
    if item_ids is not None:
        query = query.where(_near(item_ids))
    return (_unpacked(block, arrays, value) for block, arrays in binary_rows(connection, query))


def replace_entries(
    connection: Connection, project_id: int, block: int, item_ids: Numbers, new: Mapping[Facet, Entries]
) -> None:
    """Gives these items of one block their `new` entries of those facets, in place of any that they had."""
    ours = and_(item_facets.c.project_id == project_id, item_facets.c.block == block)
    query = select(*item_facets.c["facet", "part", "arrays"]).where(ours, item_facets.c.facet.in_(new))
    stored = {(facet, part): arrays for facet, part, arrays in connection.execute(query)}
    replaced = IdSet(item_ids)
    for facet, entries in new.items():
        for part in range(facet.parts):
            before = stored.get((facet, part))
            old = _unpacked(block, before) if before else NO_ENTRIES
            outdated, added = replaced.holds(old.items), entries.only(entries.values % facet.parts == part)
            if all(map(np.array_equal, old.only(outdated), _sorted(added))):
                continue
            connection.execute(delete(item_facets).where(ours).filter_by(facet=facet, part=part))
            if len((merged := Entries.joined((old.only(~outdated), added))).items):
                key = {"project_id": project_id, "facet": facet, "part": part, "block": block}
                connection.execute(insert(item_facets), key | {"arrays": _packed(merged)})


def forget_items(connection: Connection, project_id: int, item_ids: Iterable[int]) -> None:
    """For items that are being deleted. The note keeps the worker from storing what it read before."""
    for block, own in by_block(item_ids).items():
        replace_entries(connection, project_id, block, np.array(own), dict.fromkeys(Facet, NO_ENTRIES))
        note_stale(connection, project_id, own)


def _near(item_ids: Numbers) -> ColumnElement[bool]:
    if len(item_ids) > BLOCK_SIZE:
        return item_facets.c.block.between(
            int(item_ids.min()) // BLOCK_SIZE, int(item_ids.max()) // BLOCK_SIZE
        )
    return item_facets.c.block.in_(np.unique(item_ids // BLOCK_SIZE).tolist())


def _sorted(entries: Entries) -> Entries:
    order = np.lexsort(entries)
    return Entries(entries.items[order], entries.values[order])


def _packed(entries: Entries) -> bytes:
    """The distinct values, how many items have each, and those items' offsets."""
    item_ids, values = _sorted(entries)
    return pack([*np.unique(values, return_counts=True), item_ids % BLOCK_SIZE])


def _unpacked(block: int, arrays: bytes, value: int | None = None) -> Entries:
    distinct, counts, offsets = views(arrays)
    if value is not None:
        found = np.flatnonzero(distinct == value)
        first, end = (found[0], found[0] + 1) if len(found) else (0, 0)
        offsets = offsets[counts[:first].sum() : counts[:end].sum()]
        distinct, counts = distinct[first:end], counts[first:end]
    values = distinct.astype(np.int64)
    item_ids = offsets.astype(np.int64) + block * BLOCK_SIZE
    return Entries(item_ids, values if len(values) == len(offsets) else np.repeat(values, counts))
