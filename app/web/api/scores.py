"""How good the model is, and whether to go on."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from skimcoat.app.services.evaluation import advice, corrections, curves, dashboard, scores
from skimcoat.app.services.evaluation.advice import Advice
from skimcoat.app.services.evaluation.corrections import Corrections
from skimcoat.app.services.evaluation.dashboard import Loop
from skimcoat.app.services.evaluation.field_scores import FieldScores, scores_by_field
from skimcoat.app.services.evaluation.scores import Places, Scores
from skimcoat.app.services.review.previews import is_none
from skimcoat.app.services.text import Text
from skimcoat.app.web.access import Lead, Service

router = APIRouter(prefix="/projects/{project}", tags=["Scores"])

Name = Annotated[Text | None, Query(description="A label. Left out, it stands for nothing.")]
Offset = Annotated[int, Query(ge=0)]
Target = Annotated[float | None, Query(gt=0, le=100, description="A score to project the cost of.")]
By = Annotated[Text | None, Query(description="A metadata field, or `document`, to split the score by.")]


class SplitScores(Scores):
    by: FieldScores | None = Field(exclude_if=is_none)


@router.get("/scores")
def get_scores(service: Service, lead: Lead, by: By = None) -> SplitScores:
    """Get the task's metrics, each label's scores and the confusions. A null label means "nothing".

    For leads.
    """
    with service.database.read() as connection:
        split = None if by is None else scores_by_field(connection, lead.project, by)
        return SplitScores(**dict(scores.get_scores(connection, lead.project)), by=split)


@router.get("/scores/places")
def get_places(
    service: Service, lead: Lead, gold: Name = None, predicted: Name = None, offset: Offset = 0
) -> Places:
    """List the evaluation sentences behind a cell of the confusion matrix, 50 at a time.

    Leave out `gold` or `predicted` for "nothing". For leads.
    """
    with service.database.read() as connection:
        return scores.get_places(connection, lead.project, gold, predicted, offset)


@router.get("/advice")
def get_advice(service: Service, lead: Lead, target: Target = None) -> Advice:
    """Get advice on stopping: `go_on`, `stop` or `cannot_tell`. A `target` score adds a projection.

    `proven` lists the verdicts that this task and model can get. For leads.
    """
    with service.database.read() as connection:
        return advice.get_advice(connection, lead.project, curves.get_curve(connection, lead.project), target)


@router.get("/corrections")
def get_corrections(service: Service, lead: Lead) -> Corrections:
    """Get the corrections that suggestions needed over time. `unaided` is the count with no suggestion.

    For leads.
    """
    with service.database.read() as connection:
        return corrections.get_corrections(connection, lead.project)


@router.get("/rounds")
def get_loop(service: Service, lead: Lead) -> Loop:
    """Get the state of the loop, and the last five rounds. For leads."""
    with service.database.read() as connection:
        return dashboard.loop(connection, lead.project)
