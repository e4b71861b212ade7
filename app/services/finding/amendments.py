"""Further annotations for an item, worked out before the project's lock is taken."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from skimcoat.app.services import comparisons
from skimcoat.app.services.finding.lines import in_parts
from skimcoat.app.services.items import Status
from skimcoat.app.services.projects import Project
from skimcoat.app.services.resolution import OWN_KINDS, Kind, Opinion, opinions_of, resolve
from skimcoat.app.store.database import AnyRow, AnySelect
from skimcoat.app.store.tables import annotations
from skimcoat.models.structures import Json

_UNWRITTEN = 0
"""Stands for the id of a change that is yet to be written."""


class Past(NamedTuple):
    """An annotation."""

    item_id: int
    item_version: int
    user_id: int | None
    revision: int
    kind: str
    label: Json
    suggestion: Json
    chosen_by: str
    round: int | None
    change_id: int | None
    guessed: bool


class Amendment(NamedTuple):
    item: AnyRow
    added: list[Past]
    before: tuple[Status, Json]
    after: tuple[Status, Json]
    comparisons: list[dict[str, Json]]


_PAST = select(*(annotations.c[name] for name in Past._fields)).order_by(annotations.c.id)


def last_annotation(connection: Connection, project: Project) -> int:
    """A project's annotations are written under its lock, so its later ones have higher ids."""
    return connection.scalar(select(func.max(annotations.c.id)).filter_by(project_id=project.id)) or 0


def annotated_since(project: Project, as_of: int) -> AnySelect:
    return select(annotations.c.item_id).where(
        annotations.c.project_id == project.id, annotations.c.id > as_of
    )


def histories_of(connection: Connection, item_ids: Iterable[int]) -> dict[int, list[Past]]:
    found = defaultdict(list)
    for part in in_parts(item_ids):
        for past in map(Past._make, connection.execute(_PAST.where(annotations.c.item_id.in_(part)))):
            found[past.item_id].append(past)
    return dict(found)


def outcome(history: Iterable[Past]) -> tuple[Status, Json]:
    return resolve(opinions_of(history))


def standing(history: Iterable[Past]) -> dict[tuple[int | None, str], Json]:
    """Each person's latest label of each kind, the oldest first."""
    latest: dict[tuple[int | None, str], Json] = {}
    for past in history:
        latest.pop((past.user_id, past.kind), None)
        latest[past.user_id, past.kind] = past.label
    return latest


def restated(history: Sequence[Past], labels: Mapping[tuple[int | None, str], Json]) -> list[Opinion]:
    """Opinions with these new labels, and whichever others must be repeated to remain the latest."""
    opinions: list[Opinion] = []
    guessed = {(past.user_id, past.kind): past.guessed for past in history}
    for (user_id, kind), label in standing(history).items():
        overtaken = any(new.user_id == user_id or new.kind == kind == Kind.RULING for new in opinions)
        if overtaken or (user_id, kind) in labels:
            opinions.append(
                Opinion(user_id, kind, labels.get((user_id, kind), label), guessed[user_id, kind])
            )
    return opinions


def amend(project: Project, item: AnyRow, history: Sequence[Past], opinions: Iterable[Opinion]) -> Amendment:
    """What `labelling.settle` would make of these opinions."""
    whole, latest = list(history), {past.user_id: past for past in history}
    for user_id, kind, label, guessed in opinions:
        own = latest.get(user_id) or history[-1]._replace(user_id=user_id, revision=0)
        latest[user_id] = own._replace(
            revision=own.revision + 1,
            kind=kind,
            item_version=item.version,
            label=label,
            guessed=guessed,
            suggestion=None,
            change_id=_UNWRITTEN,
        )
        whole.append(latest[user_id])
    voiced = opinions_of(whole)
    after, answers = resolve(voiced), [past for past in whole if past.kind in OWN_KINDS]
    compared = comparisons.compared(project, item, answers, after[1]) if comparisons.several(voiced) else []
    return Amendment(item, whole[len(history) :], outcome(history), after, compared)
