"""Recognising a file's records among the items that a project already has."""

import hashlib
import json
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence

from sqlalchemy import Connection, bindparam, select

from skimcoat.app.services.items import ChosenBy, Status
from skimcoat.app.services.projects import Project
from skimcoat.app.store.database import AnyRow
from skimcoat.app.store.tables import items
from skimcoat.models.structures import Json

_LOOKUP_SIZE = 900
_COPIES = select(*(column for column in items.c if column.name not in ("tokens", "tags", "extra"))).where(
    items.c.project_id == bindparam("project"), items.c.fingerprint.in_(bindparam("wanted", expanding=True))
)


def fingerprint(tokens: Sequence[str]) -> int:
    """63 bits, so that it is a positive BIGINT. Databases hold these: the hash must never change."""
    return int.from_bytes(hashlib.blake2b("\0".join(tokens).encode(), digest_size=8).digest()) >> 1


def find_copies(connection: Connection, project: Project, fingerprints: Iterable[int]) -> list[AnyRow]:
    wanted = list(set(fingerprints)) if project.items or project.aside else []
    copies: list[AnyRow] = []
    for start in range(0, len(wanted), _LOOKUP_SIZE):
        copies += connection.execute(
            _COPIES, {"project": project.id, "wanted": wanted[start : start + _LOOKUP_SIZE]}
        )
    return sorted(copies, key=lambda copy: copy.position)


class Matcher:
    """Pairs records with items that have the same tokens.

    An item is paired once, so a sentence that a file repeats more often than the project holds it is added.
    """

    def __init__(self, copies: Iterable[AnyRow], *, test: bool) -> None:
        self._waiting: dict[tuple[object, ...], deque[AnyRow]] = defaultdict(deque)
        self._paired: set[int] = set()
        for copy in copies:
            for key in _keys_of_item(copy, test):
                self._waiting[copy.fingerprint, *key].append(copy)

    def match(
        self, mark: int, item_id: str | int | None, source_id: str | int | None, label: Json
    ) -> AnyRow | None:
        if not self._waiting:
            return None
        for key in (("item", item_id), *_keys_of_record(source_id, label)):
            candidates = self._waiting.get((mark, *key))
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


def _keys_of_record(source_id: str | int | None, label: Json) -> Iterator[tuple[object, ...]]:
    """Best match first. Labelled sentences whose ids differ are a corpus repeating itself, not duplicates."""
    if source_id is not None:
        yield "id", str(source_id)
    if label is None:
        yield ("any",)
        return
    yield "label", json.dumps(label), False
    if source_id is None:
        yield "label", json.dumps(label), True
    yield ("unlabelled",)
