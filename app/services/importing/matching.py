"""Recognising records among the items that a project already has."""

import json
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat

from sqlalchemy import Connection, bindparam, select

from skimcoat.app.services.importing.reading import Arrival
from skimcoat.app.services.items import STATE, ChosenBy, Status, visible
from skimcoat.app.services.projects import Project
from skimcoat.app.store.database import AnyRow
from skimcoat.app.store.tables import items

_LOOKUP_SIZE = 5000
_COPIES = select(*(column for column in STATE if column.name not in ("tokens", "tags"))).where(
    items.c.fingerprint.in_(bindparam("wanted", expanding=True))
)


def find_copies(connection: Connection, project: Project, fingerprints: Iterable[int]) -> list[AnyRow]:
    wanted = list(set(fingerprints)) if project.items + project.aside else []
    copies: list[AnyRow] = []
    for start in range(0, len(wanted), _LOOKUP_SIZE):
        copies += connection.execute(
            _COPIES.where(visible(project)), {"wanted": wanted[start : start + _LOOKUP_SIZE]}
        )
    return sorted(copies, key=lambda copy: copy.position)


class Matcher:
    """Pairs records with items that have the same tokens.

    An item is paired once, so a sentence that a file repeats more often than the project holds it is added.
    """

    def __init__(self, *, test: bool) -> None:
        self._test = test
        self._paired: set[int] = set()

    def pair(
        self, arrivals: Sequence[Arrival], copies: Iterable[AnyRow]
    ) -> Iterator[tuple[Arrival, AnyRow | None]]:
        waiting: dict[tuple[object, ...], deque[AnyRow]] = defaultdict(deque)
        for copy in copies:
            if copy.id not in self._paired:
                for key in _keys_of_item(copy, self._test):
                    waiting[copy.fingerprint, *key].append(copy)
        if not waiting:
            return zip(arrivals, repeat(None))
        # A changed label must not take the copy that a later record matches exactly.
        exact = [self._match(arrival, _keys_of_record(arrival), waiting) for arrival in arrivals]
        return (
            (arrival, copy or self._match(arrival, _keys_of_correction(arrival), waiting))
            for arrival, copy in zip(arrivals, exact, strict=True)
        )

    def pair_repaired(self, arrival: Arrival, repaired: Iterable[AnyRow]) -> AnyRow | None:
        """One of the items that once had the record's tokens."""
        for item in repaired:
            ids = {str(each.source_id) for each in (arrival, item) if each.source_id is not None}
            another = len(ids) > 1 and arrival.label is not None
            if not (item.id in self._paired or another or (self._test and item.chosen_by != ChosenBy.TEST)):
                self._paired.add(item.id)
                return item
        return None

    def _match(
        self,
        arrival: Arrival,
        keys: Iterable[tuple[object, ...]],
        waiting: dict[tuple[object, ...], deque[AnyRow]],
    ) -> AnyRow | None:
        for key in keys:
            candidates = waiting.get((arrival.fingerprint, *key))
            while candidates:
                if (copy := candidates.popleft()).id not in self._paired:
                    self._paired.add(copy.id)
                    return copy
        return None


def _keys_of_item(item: AnyRow, test: bool) -> Iterator[tuple[object, ...]]:
    named, unlabelled = item.source_id is not None, item.status in (Status.UNLABELLED, Status.ASIDE)
    if test and item.chosen_by != ChosenBy.TEST:
        # A test file is taken whole: a mere copy of one of its sentences does not stand in for it.
        if named and unlabelled:
            yield "id", str(item.source_id)
        return
    yield "item", item.id
    if named:
        yield "id", str(item.source_id)
    yield ("unlabelled",) if unlabelled else ("label", json.dumps(item.label), named)
    yield ("any",)
    if not named:
        yield ("unnamed",)


def _keys_of_correction(arrival: Arrival) -> Iterator[tuple[object, ...]]:
    yield ("unnamed",)
    if arrival.source_id is None:
        yield ("any",)


def _keys_of_record(arrival: Arrival) -> Iterator[tuple[object, ...]]:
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
