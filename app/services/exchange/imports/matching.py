"""Recognising records among the items that a project already has."""

import json
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import repeat

from sqlalchemy import Connection

from skimcoat.app.services.corpus.items import ITEMS, ChosenBy, Item, Status, visible
from skimcoat.app.services.exchange.imports.reading import Arrival
from skimcoat.app.services.projects.project import Project
from skimcoat.app.store.database import rows_among
from skimcoat.app.store.tables import items

_Key = tuple[object, ...]


def items_with(connection: Connection, project: Project, fingerprints: Iterable[int]) -> list[Item]:
    """In import order."""
    wanted = fingerprints if project.items + project.aside else ()
    found = map(
        Item._make, rows_among(connection, ITEMS.where(visible(project)), items.c.fingerprint, wanted)
    )
    return sorted(found, key=lambda item: item.position)


class Matcher:
    """Pairs records with items that have the same tokens. `ids` are those that files have given each item.

    An item is paired once, or once for each of its ids, so a sentence that a file repeats more often than
    the project holds it is added.
    """

    def __init__(self, *, test: bool) -> None:
        self._test = test
        self._paired: set[int] = set()
        self._paired_ids: set[tuple[int, str]] = set()

    def pair(
        self, arrivals: Sequence[Arrival], present: Iterable[Item], ids: Mapping[int, set[str]]
    ) -> Iterator[tuple[Arrival, Item | None]]:
        waiting: dict[_Key, deque[Item]] = defaultdict(deque)
        for item in present:
            for key in _keys_of_item(item, ids[item.id], self._test):
                waiting[item.fingerprint, *key].append(item)
        if not waiting:
            return zip(arrivals, repeat(None))
        # A changed label must not take the item that a later record matches exactly.
        exact = [self._match(arrival, _keys_of_record(arrival), waiting) for arrival in arrivals]
        return (
            (arrival, item or self._match(arrival, _keys_of_other_label(arrival), waiting))
            for arrival, item in zip(arrivals, exact, strict=True)
        )

    def pair_repaired(
        self, arrival: Arrival, repaired: Iterable[Item], ids: Mapping[int, set[str]]
    ) -> Item | None:
        """One of the items that once had the record's tokens."""
        for item in repaired:
            named = arrival.label is not None and arrival.source_id is not None and ids[item.id]
            another = named and str(arrival.source_id) not in ids[item.id]
            if not (item.id in self._paired or another or (self._test and item.chosen_by != ChosenBy.TEST)):
                self._paired.add(item.id)
                return item
        return None

    def _match(self, arrival: Arrival, keys: Iterable[_Key], waiting: dict[_Key, deque[Item]]) -> Item | None:
        for key in keys:
            candidates = waiting.get((arrival.fingerprint, *key))
            while candidates:
                item = candidates.popleft()
                under_id = item.id, str(arrival.source_id)
                if under_id not in self._paired_ids if key[0] == "id" else item.id not in self._paired:
                    self._paired.add(item.id)
                    self._paired_ids.add(under_id)
                    return item
        return None


def _keys_of_item(item: Item, ids: set[str], test: bool) -> Iterator[_Key]:
    unlabelled = item.status in (Status.UNLABELLED, Status.ASIDE)
    # A test file is taken whole: a mere copy of one of its sentences does not stand in for it.
    mere_copy = test and item.chosen_by != ChosenBy.TEST
    if unlabelled or not mere_copy:
        yield from (("id", source_id) for source_id in ids)
    if not mere_copy:
        yield "item", item.id
        yield ("unlabelled",) if unlabelled else ("label", json.dumps(item.label), bool(ids))
        yield ("any",)
        if not ids:
            yield ("unnamed",)


def _keys_of_other_label(arrival: Arrival) -> Iterator[_Key]:
    yield ("unnamed",)
    if arrival.source_id is None:
        yield ("any",)


def _keys_of_record(arrival: Arrival) -> Iterator[_Key]:
    """Best match first. Labelled sentences whose ids differ are a corpus repeating itself, not duplicates."""
    yield "item", arrival.item_id
    if arrival.source_id is not None:
        yield "id", str(arrival.source_id)
    if arrival.label is None:
        yield ("any",)
        return
    yield "label", json.dumps(arrival.label), False
    if arrival.source_id is None:
        yield "label", json.dumps(arrival.label), True
    yield ("unlabelled",)
