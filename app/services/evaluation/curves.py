"""The learning curve, as `assessment` left it."""

import math
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import ColumnElement, Connection, and_, or_, select

from skimcoat.app.services.corpus.items import ChosenBy, Side, Status, visible
from skimcoat.app.services.projects.project import Project
from skimcoat.app.store.tables import assessments, items, models, rounds
from skimcoat.models.structures import Json

MARGIN = 2
"""The points, either way, to which a score should be known."""


class Point(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    round: int
    items: int = Field(description="Items trained on.")
    cost: int
    hours: float | None = Field(description="Annotators' time until the round. Null if nothing was timed.")
    score: float | None = Field(description="Null while no evaluation item is labelled.")
    low: float | None = Field(description="The 95% interval of the score.")
    high: float | None
    changed: float | None = Field(
        description="Points by which predictions on the stop set changed, for a doubling of the items."
    )


class Switch(BaseModel):
    """The first round with another model or selector."""

    round: int
    items: int
    model: str | None = Field(description="Null if it stayed the same.")
    selector: str | None


class Curve(BaseModel):
    score_name: str
    cost_unit: str
    evaluation_items: int = Field(description="The labelled items that every score rests on.")
    evaluation_items_needed: int | None = Field(
        description=f"About how many would give the last score to within {MARGIN} points. Null if these do."
    )
    timed: float | None = Field(description="The share of annotations with a believable time.")
    points: list[Point]
    switches: list[Switch]

    @property
    def scored(self) -> list[Point]:
        return [point for point in self.points if point.score is not None]

    def position(self, switch: Switch, measure: str) -> float:
        """In items, cost or hours. The switch's own round may have been thinned out."""
        numbers, values = zip(*((each.round, getattr(each, measure)) for each in self.points), strict=True)
        return float(np.interp(switch.round, numbers, values))


def in_evaluation_set(project: Project) -> ColumnElement[bool]:
    labelled = and_(visible(project), items.c.status == Status.LABELLED, items.c.role == Side.EVALUATION)
    return and_(labelled, items.c.chosen_by == ChosenBy.TEST) if project.test_items else labelled


def _on_curve(project: Project) -> ColumnElement[bool]:
    return and_(
        rounds.c.project_id == project.id,
        rounds.c.number <= project.scored_round,
        rounds.c.on_curve,
    )


class Assessment(NamedTuple):
    """A row of `assessments`, with the figures of its round."""

    names_version: int
    compared_with: int | None
    stop_items: int
    metrics: dict[str, float]
    trend: Json
    timed: float | None
    hours_per_item: float | None
    number: int
    items: int
    evaluated: int
    changed: float | None


def last_assessment(connection: Connection, project: Project) -> Assessment | None:
    """None if its round has left the curve since."""
    columns = (
        assessments.c[name] if name in assessments.c else rounds.c[name] for name in Assessment._fields
    )
    query = (
        select(*columns)
        .join_from(assessments, rounds)
        .where(assessments.c.project_id == project.id, rounds.c.on_curve)
    )
    row = connection.execute(query).first()
    return Assessment._make(row) if row else None


def get_curve(connection: Connection, project: Project) -> Curve:
    query = select(
        rounds.c.number.label("round"), rounds.c.evaluated, *rounds.c[tuple(Point.model_fields)[1:]]
    )
    query = query.join(models).where(_on_curve(project), rounds.c.evaluated.is_not(None))
    scored = connection.execute(query.order_by(rounds.c.number)).all()
    points, assessment = list(map(Point.model_validate, scored)), last_assessment(connection, project)
    return Curve(
        score_name=project.task.scorer.name,
        cost_unit=project.task.scorer.cost_unit,
        evaluation_items=scored[-1].evaluated if scored else 0,
        evaluation_items_needed=_needed(points[-1], scored[-1].evaluated) if scored else None,
        timed=assessment.timed if assessment else None,
        points=points,
        switches=_switches(connection, project),
    )


def _needed(last: Point, evaluated: int) -> int | None:
    """An interval narrows with the square root of the items. Rounded up to two digits."""
    if last.low is None or last.high is None or (excess := (last.high - last.low) / 2 / MARGIN) <= 1:
        return None
    needed: float = evaluated * excess**2
    step: int = 10 ** max(int(math.log10(needed)) - 1, 1)
    return math.ceil(needed / step) * step


def _switches(connection: Connection, project: Project) -> list[Switch]:
    before = rounds.alias()
    query = (
        select(*rounds.c["number", "items", "model", "selector"], *before.c["model", "selector"])
        .join(before, and_(before.c.project_id == project.id, before.c.number == rounds.c.number - 1))
        .where(
            _on_curve(project), or_(before.c.model != rounds.c.model, before.c.selector != rounds.c.selector)
        )
    )
    return [
        Switch(
            round=number,
            items=size,
            model=None if model == old_model else model,
            selector=None if selector == old_selector else selector,
        )
        for number, size, model, selector, old_model, old_selector in connection.execute(
            query.order_by(rounds.c.number)
        )
    ]
