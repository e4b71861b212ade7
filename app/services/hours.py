"""Annotators' time. It is what the editors report, which may be missing or absurd."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator
from sqlalchemy import Connection, and_, func, or_, select

from skimcoat.app.services.items import ChosenBy, Side, Status
from skimcoat.app.services.projects import Project
from skimcoat.app.services.resolution import Kind
from skimcoat.app.store.tables import annotations, items

_HOUR = 3600
_LONGEST_IN_MEDIANS = 30

Seconds = Annotated[
    float | None, AfterValidator(lambda seconds: seconds if 0 <= (seconds or 0) <= 24 * _HOUR else None)
]
"""As a client reports them. An impossible time is dropped, and the label is taken all the same."""

TOOK_TIME = and_(
    annotations.c.user_id.is_not(None),
    annotations.c.change_id.is_(None),
    annotations.c.repair_id.is_(None),
    or_(and_(annotations.c.revision == 1, annotations.c.kind != Kind.RULING), annotations.c.seconds > 0),
)
"""Imports take no time, and nor do corrections and rulings that give none."""


@dataclass(frozen=True)
class Effort:
    moments: NDArray[np.float64]
    """[annotations] when each was made."""
    hours: NDArray[np.float64]
    timed: float
    """The share of them with a believable time. The others count as the mean of those."""
    training_items: int
    """Those that people labelled."""

    def until(self, moment: float) -> float:
        return float(self.hours[self.moments <= moment].sum())

    @property
    def per_item(self) -> float | None:
        """With its share of the evaluation items, overlap and corrections."""
        return float(self.hours.sum()) / self.training_items if self.training_items else None


def _believed(seconds: NDArray[np.float64]) -> NDArray[np.bool_]:
    believed = (seconds > 0) & (seconds <= _HOUR)
    if believed.any():
        believed &= seconds <= _LONGEST_IN_MEDIANS * np.median(seconds[believed])
    return believed


def believed_times(connection: Connection, project: Project) -> NDArray[np.float64]:
    timed = select(annotations.c.seconds).where(
        annotations.c.project_id == project.id, TOOK_TIME, annotations.c.seconds > 0
    )
    seconds = np.array(connection.scalars(timed).all(), np.float64)
    return seconds[_believed(seconds)]


def effort(connection: Connection, project: Project) -> Effort | None:
    """None if nothing was timed."""
    rows = connection.execute(
        select(annotations.c.created_at, func.coalesce(annotations.c.seconds, 0)).where(
            annotations.c.project_id == project.id, TOOK_TIME
        )
    )
    moments, seconds = np.array(list(map(tuple, rows)), np.float64).reshape(-1, 2).T
    believed = _believed(seconds)
    if not believed.any():
        return None
    by_people = select(func.count()).where(
        items.c.project_id == project.id,
        items.c.status == Status.LABELLED,
        items.c.role == Side.TRAINING,
        items.c.chosen_by != ChosenBy.IMPORT,
    )
    hours = np.where(believed, seconds, seconds[believed].mean()) / _HOUR
    return Effort(moments, hours, float(believed.mean()), connection.execute(by_people).scalar_one())
