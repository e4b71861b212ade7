"""The time that annotations took. It is what the editors report, which may be missing or absurd."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator
from sqlalchemy import Connection, and_, or_, select

from skimcoat.app.services.ledger.entries import OWN_KINDS
from skimcoat.app.services.projects.project import Project
from skimcoat.app.store.tables import annotations

HOUR = 3600
_LONGEST_IN_MEDIANS = 30

Seconds = Annotated[
    float | None, AfterValidator(lambda seconds: seconds if 0 <= (seconds or 0) <= 24 * HOUR else None)
]
"""As a client reports them. An impossible time is dropped, and the label is taken all the same."""

TOOK_TIME = and_(
    annotations.c.user_id.is_not(None),
    annotations.c.source_change_id.is_(None),
    or_(and_(annotations.c.revision == 1, annotations.c.kind.in_(OWN_KINDS)), annotations.c.seconds > 0),
)
"""Imports and fixes take no time, and nor do corrections and rulings that give none."""


def believable(seconds: NDArray[np.float64]) -> NDArray[np.bool_]:
    believed = (seconds > 0) & (seconds <= HOUR)
    if believed.any():
        believed &= seconds <= _LONGEST_IN_MEDIANS * np.median(seconds[believed])
    return believed


def believed_times(connection: Connection, project: Project) -> NDArray[np.float64]:
    timed = select(annotations.c.seconds).where(
        annotations.c.project_id == project.id, TOOK_TIME, annotations.c.seconds > 0
    )
    seconds = np.array(connection.scalars(timed).all(), np.float64)
    return seconds[believable(seconds)]
