"""The stop set: fixed items on which models are compared with each other, so that it needs no labels."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from sqlalchemy import Connection, delete, insert, select

from skimcoat.app.services.corpus.items import Side, sentence_of, visible
from skimcoat.app.services.projects.project import Project
from skimcoat.app.store.tables import items, rounds, stop_predictions
from skimcoat.models.structures import Json, Sentence
from skimcoat.selection.stopping import SMALLEST_STOP_SET, stop_set_size

ItemVersion: TypeAlias = tuple[int, int]


def stop_set(connection: Connection, project: Project) -> dict[ItemVersion, Sentence]:
    """Evaluation items if there are enough, labelled or not, since no model learns those by heart."""
    size = stop_set_size(project.method.learner.window)
    ids = select(items.c.id).where(visible(project)).order_by(items.c.lottery.desc())
    chosen = connection.scalars(ids.where(items.c.role == Side.EVALUATION).limit(size)).all()
    if len(chosen) < max(size // 4, SMALLEST_STOP_SET):
        chosen = connection.scalars(ids.limit(size)).all()
    query = select(items.c.id, items.c.version, items.c.tokens, items.c.tags).where(items.c.id.in_(chosen))
    return {
        (item.id, item.version): sentence_of(item.tokens, item.tags)
        for item in connection.execute(query.order_by(items.c.id))
    }


def stored_predictions(connection: Connection, round_id: int) -> dict[ItemVersion, Json]:
    labels = connection.scalar(select(stop_predictions.c.labels).filter_by(round_id=round_id))
    return {(item, version): label for item, version, label in labels or ()}


def store_predictions(connection: Connection, round_id: int, labels: Mapping[ItemVersion, Json]) -> None:
    connection.execute(delete(stop_predictions).filter_by(round_id=round_id))
    rows = [[*key, label] for key, label in labels.items()]
    connection.execute(insert(stop_predictions).values(round_id=round_id, labels=rows))


def drop_predictions(connection: Connection, project: Project, kept_rounds: Sequence[int]) -> None:
    others = select(rounds.c.id).where(rounds.c.project_id == project.id, rounds.c.id.not_in(kept_rounds))
    connection.execute(delete(stop_predictions).where(stop_predictions.c.round_id.in_(others)))
