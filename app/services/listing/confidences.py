"""The model's confidence in its own label for each item.

A round scores only a window of the pool, and for its selector, so the items are rated in a run of their own
when someone asks. The order by confidence then stands still while people page through it and rounds go by.
"""

from pydantic import BaseModel, Field
from sqlalchemy import Connection, insert, select, update

from skimcoat.app.services.errors import Conflict
from skimcoat.app.services.jobs import JobKind, JobProgress, job_progress, job_state, reset_attempts
from skimcoat.app.services.projects.project import Project, load_project
from skimcoat.app.store.database import Database
from skimcoat.app.store.tables import rating_runs
from skimcoat.models.capabilities import Rates
from skimcoat.models.encoders import encoder_of

STEPS = 10_000
"""A confidence is stored as a whole number, up to this."""


class Confidences(BaseModel):
    round: int = Field(description="Whose model gave them. 0 while there are none.")
    latest_round: int = Field(description="Whose model a new run would use.")
    running: bool
    progress: JobProgress | None
    error: str | None = Field(description="Why the last run failed.")
    unavailable: str | None = Field(description="Why no run can start.")


def get_confidences(connection: Connection, project: Project) -> Confidences:
    run = connection.execute(select(rating_runs).filter_by(project_id=project.id)).first()
    return Confidences(
        round=run.round if run else 0,
        latest_round=project.round,
        running=bool(run and run.requests > run.requests_met),
        progress=job_progress(connection, project.id, JobKind.RATING),
        error=job_state(connection, project.id, JobKind.RATING).error,
        unavailable=_obstacle(project),
    )


def request_rating(database: Database, project: Project) -> None:
    """Does nothing while a run is under way."""
    with database.write() as connection:
        project = load_project(connection, project.id)
        if obstacle := _obstacle(project):
            raise Conflict(obstacle)
        again = update(rating_runs).filter_by(project_id=project.id)
        if not connection.execute(again.values(requests=rating_runs.c.requests_met + 1)).rowcount:
            connection.execute(insert(rating_runs).values(project_id=project.id, requests=1))
        reset_attempts(connection, project.id, JobKind.RATING)


def rate_if_cheap(database: Database, project: Project) -> None:
    """The first run starts by itself where it costs no more than a round."""
    learner = project.method.learner
    if project.items <= learner.window and not encoder_of(learner) and not _obstacle(project):
        with database.read() as connection:
            asked = connection.scalar(select(rating_runs.c.requests).filter_by(project_id=project.id))
        if not asked:
            request_rating(database, project)


def stop_rating(database: Database, project: Project) -> None:
    """The items that have been rated keep their confidences."""
    with database.write() as connection:
        end_rating(connection, load_project(connection, project.id).id)


def end_rating(connection: Connection, project_id: int, _error: str = "") -> None:
    connection.execute(
        update(rating_runs).filter_by(project_id=project_id).values(requests_met=rating_runs.c.requests)
    )


def _obstacle(project: Project) -> str | None:
    learner = project.method.learner
    if not issubclass(learner.model_class, Rates):
        return f"The model {learner.name} gives no confidence."
    return None if project.round else project.why_no_model
