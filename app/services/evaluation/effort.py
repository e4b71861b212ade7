"""Annotators' hours, for the learning curve and the cost of going on."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, func, select

from skimcoat.app.services.corpus.items import ChosenBy, Side, Status
from skimcoat.app.services.ledger.timing import HOUR, TOOK_TIME, believable
from skimcoat.app.services.projects.project import Project
from skimcoat.app.store.tables import annotations, items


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


def effort_of(connection: Connection, project: Project) -> Effort | None:
    """None if nothing was timed."""
    rows = connection.execute(
        select(annotations.c.created_at, func.coalesce(annotations.c.seconds, 0)).where(
            annotations.c.project_id == project.id, TOOK_TIME
        )
    )
    moments, seconds = np.array(list(map(tuple, rows)), np.float64).reshape(-1, 2).T
    believed = believable(seconds)
    if not believed.any():
        return None
    by_people = select(func.count()).where(
        items.c.project_id == project.id,
        items.c.status == Status.LABELLED,
        items.c.role == Side.TRAINING,
        items.c.chosen_by != ChosenBy.IMPORT,
    )
    hours = np.where(believed, seconds, seconds[believed].mean()) / HOUR
    return Effort(moments, hours, float(believed.mean()), connection.execute(by_people).scalar_one())
