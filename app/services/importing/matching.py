"""Recognising records among the items that a project already has."""

import json
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator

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
        self, arrivals: Iterable[Arrival], copies: Iterable[AnyRow]
    ) -> Iterator[tuple[Arrival, AnyRow | None]]:
        waiting: dict[tuple[object, ...], deque[AnyRow]] = defaultdict(deque)
        for copy in copies:
            if copy.id not in self._paired:
                for key in _keys_of_item(copy, self._test):
                    waiting[copy.fingerprint, *key].append(copy)
        for arrival in arrivals:
            yield arrival, self._match(arrival, waiting) if waiting else None

    def _match(self, arrival: Arrival, waiting: dict[tuple[object, ...], deque[AnyRow]]) -> AnyRow | None:
        for key in _keys_of_record(arrival):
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
