"""The kinds of work that can be due for a project."""

from collections.abc import Callable
from typing import NamedTuple

from sqlalchemy import Connection

from skimcoat.app.services import assessment, rounds, studies
from skimcoat.app.services.coverage import surveying
from skimcoat.app.services.finding import checks, units
from skimcoat.app.services.importing import running as importing
from skimcoat.app.store.database import Database
from skimcoat.app.worker.executors import Executors

MOST_ATTEMPTS = 5


class Duty(NamedTuple):
    name: str
    due: Callable[[Connection], list[int]]
    """The projects that it is due for."""
    do: Callable[[Database, int, Executors], None]


DUTIES = (
    Duty(
        "import",
        importing.due_projects,
        lambda db, project, _: importing.run_next(db, project, MOST_ATTEMPTS),
    ),
    Duty(
        "round",
        rounds.due_projects,
        lambda db, project, on: rounds.run_project_round(db, project, on.live, MOST_ATTEMPTS),
    ),
    Duty(
        "curve",
        assessment.stale_projects,
        lambda db, project, on: assessment.score_rounds(db, project, on.live),
    ),
    Duty(
        "survey",
        surveying.unsurveyed_projects,
        lambda db, project, on: surveying.survey_round(db, project, on.background),
    ),
    Duty("index", units.stale_projects, lambda db, project, on: units.store_units(db, project, on.live)),
    Duty(
        "check",
        checks.due_projects,
        lambda db, project, on: checks.run_check(db, project, on.background, MOST_ATTEMPTS),
    ),
    Duty(
        "study",
        studies.projects_with_running,
        lambda db, project, on: studies.run_next(
            db, project, on.background, max(on.workers(), 1), MOST_ATTEMPTS
        ),
    ),
)
