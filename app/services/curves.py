"""The learning curve. Earlier rounds are scored again as the evaluation set grows, so it rests on one set."""

import io
from collections.abc import Sequence
from concurrent.futures import Executor
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import ColumnElement, Connection, and_, delete, select, update

from skimcoat.app.services import projects
from skimcoat.app.services.items import ChosenBy, Side, Status, sentence_of
from skimcoat.app.services.projects import Project
from skimcoat.app.store import tables
from skimcoat.app.store.database import AnyRow, Database
from skimcoat.app.store.tables import items, models, rounds
from skimcoat.models import scoring
from skimcoat.models.corpus import Corpus
from skimcoat.models.files import load_model
from skimcoat.models.structures import Json, Sentence

MOST_POINTS = 30
"""Models kept for a project. Those whose rounds lie closest together go first."""


class Point(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    round: int
    items: int = Field(description="Items trained on.")
    cost: int
    score: float | None = Field(description="Null while no evaluation item is labelled.")
    low: float | None = Field(description="The 95% interval of the score.")
    high: float | None


class Curve(BaseModel):
    score_name: str
    cost_unit: str
    evaluation_items: int = Field(description="The labelled items that every score rests on.")
    points: list[Point]


class Example(NamedTuple):
    key: tuple[int, int]
    """The item and the revision of its label."""
    sentence: Sentence
    label: Json


def in_evaluation_set(project: Project) -> ColumnElement[bool]:
    labelled = and_(
        items.c.project_id == project.id, items.c.status == Status.LABELLED, items.c.role == Side.EVALUATION
    )
    return and_(labelled, items.c.chosen_by == ChosenBy.TEST) if project.test_items else labelled


def get_curve(connection: Connection, project: Project) -> Curve:
    query = (
        select(rounds, rounds.c.number.label("round")).join(models).where(rounds.c.project_id == project.id)
    )
    scored = connection.execute(
        query.where(
            rounds.c.number <= project.scored_round, rounds.c.revision >= project.curve_revision
        ).order_by(rounds.c.number)
    ).all()
    return Curve(
        score_name=project.task.score_name,
        cost_unit=project.task.cost_unit,
        evaluation_items=scored[-1].evaluated if scored else 0,
        points=[Point.model_validate(row) for row in scored],
    )


def stale_projects(connection: Connection) -> list[int]:
    table = tables.projects
    return list(connection.scalars(select(table.c.id).where(table.c.scored_round < table.c.round)))


def score_rounds(database: Database, project_id: int, executor: Executor) -> None:
    with database.read() as connection:
        project = projects.reload(connection, project_id)
        examples = [
            Example((item.id, item.label_revision), sentence_of(item), item.label)
            for item in connection.execute(select(items).where(in_evaluation_set(project)))
        ]
        query = (
            select(models, rounds.c["items"].label("trained"))
            .join(rounds)
            .where(rounds.c.project_id == project.id)
        )
        history = connection.execute(query.order_by(rounds.c.number)).all()
    kept = _thinned(history)
    # One at a time, so that a round never waits behind a whole curve.
    results = {row.round_id: _scored(row, examples, executor) for row in kept}
    with database.write() as connection:
        dropped = [row.round_id for row in history if row.round_id not in results]
        connection.execute(delete(models).where(models.c.round_id.in_(dropped)))
        for round_id, (tallies, figures) in results.items():
            connection.execute(update(models).filter_by(round_id=round_id).values(tallies=tallies))
            connection.execute(
                update(rounds).filter_by(id=round_id).values(evaluated=len(examples), **figures)
            )
        projects.change(connection, project, scored_round=project.round)


def _thinned(history: Sequence[AnyRow]) -> list[AnyRow]:
    """The last round at each size, spaced to suit a curve that bends most at its start."""
    latest_at_size = {row.trained: row for row in history}
    kept = [row for row in history if latest_at_size[row.trained] is row]
    while len(kept) > MOST_POINTS:
        places = np.sqrt([row.trained for row in kept])
        del kept[1 + int(np.argmin(np.abs(places[2:] - places[:-2])))]
    return kept


def _scored(
    row: AnyRow, examples: Sequence[Example], executor: Executor
) -> tuple[bytes | None, dict[str, Any]]:
    """A round's tallies and figures. Its model predicts only the examples that it has not met before."""
    if not examples:
        return None, {"score": None, "low": None, "high": None}
    earlier = np.load(io.BytesIO(row.tallies)).tolist() if row.tallies else []
    known = {(item, revision): counts for item, revision, *counts in earlier}
    if new := [example for example in examples if example.key not in known]:
        tallies = executor.submit(_tally, row.content, new).result()
        known.update(zip((example.key for example in new), tallies.tolist(), strict=True))
    table = np.array([[*example.key, *known[example.key]] for example in examples], np.int64)
    low, high = scoring.interval(table[:, 2:], np.random.default_rng(row.round_id))
    np.save(saved := io.BytesIO(), table)
    return saved.getvalue(), {
        "score": float(scoring.score(table[:, 2:].sum(axis=0))),
        "low": low,
        "high": high,
    }


def _tally(model_file: bytes, examples: Sequence[Example]) -> NDArray[np.int64]:
    task, _, model = load_model(model_file)
    gold = [task.read_label(example.label, example.sentence.tokens) for example in examples]
    return scoring.tallies(task, gold, model.predict(Corpus.of(example.sentence for example in examples)))
