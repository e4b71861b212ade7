"""The rounds that have been published, and which of them are points of the learning curve."""

from typing import NamedTuple

from sqlalchemy import Connection, select, update

from skimcoat.app.services.corpus.items import FRESH, Side, visible
from skimcoat.app.services.errors import NotFound
from skimcoat.app.services.projects.encoders import working_encoder
from skimcoat.app.services.projects.project import Project
from skimcoat.app.store.tables import items, models, rounds


class Round(NamedTuple):
    """What every row of `rounds` has from the start."""

    id: int
    number: int
    revision: int
    names_version: int
    model: str
    selector: str
    items: int
    cost: int
    seconds: float
    published_at: float
    on_curve: bool
    encoder: str
    """The digest of the one that its model reads, or empty."""

    @property
    def mark(self) -> str:
        """The `predicted_by` of its model's predictions."""
        return f"{self.model}, round {self.number}"


ROUNDS = select(*rounds.c[Round._fields])


def current_round(connection: Connection, project: Project) -> Round:
    if row := connection.execute(ROUNDS.filter_by(project_id=project.id, number=project.round)).first():
        return Round._make(row)
    raise NotFound(project.why_no_model)


def model_file(connection: Connection, round_id: int) -> bytes:
    return bytes(connection.execute(select(models.c.content).filter_by(round_id=round_id)).scalar_one())


def choose_curve_rounds(connection: Connection, project: Project) -> None:
    """A round is on the curve while it can be scored fairly, and comes back once it can again.

    It must be for the project's present task, and all that it learned from must still be training items:
    none held out for a test set, and none gone with a removed import. If it reads an encoder, that must be
    the project's working one. A round whose model was dropped goes with the next that has one.
    """
    begun = select(items.c.id).where(visible(project), items.c.role == Side.TRAINING, ~FRESH)
    training, ours = set(connection.scalars(begun)), rounds.c.project_id == project.id
    kept = select(*rounds.c["number", "task", "encoder", "trained_on", "on_curve"]).join(models).where(ours)
    previous, working = 0, working_encoder(connection, project)
    for number, task, encoder, trained_on, on_curve in connection.execute(
        kept.order_by(rounds.c.number)
    ).all():
        fair = task == project.task.name and trained_on is not None and training.issuperset(trained_on)
        fair = fair and encoder in ("", working and working.digest)
        if fair != on_curve:
            since = rounds.c.number.between(previous + 1, number)
            connection.execute(update(rounds).where(ours, since).values(on_curve=fair))
        previous = number
