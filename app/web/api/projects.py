"""Projects, and their models."""

import asyncio
from dataclasses import replace
from functools import partial

from fastapi import APIRouter, Request, Response

from skimcoat.app.services.corpus.expansions import remembered
from skimcoat.app.services.errors import TooLarge
from skimcoat.app.services.evaluation import curves, dashboard
from skimcoat.app.services.evaluation.curves import Curve
from skimcoat.app.services.evaluation.dashboard import Summary
from skimcoat.app.services.projects import deletion, members, project, settings
from skimcoat.app.services.projects.members import Member, Role
from skimcoat.app.services.projects.settings import Configuration, NewProject
from skimcoat.app.services.training import predictions
from skimcoat.app.services.training.published import current_round, model_file
from skimcoat.app.services.training.reconfiguration import configure_project
from skimcoat.app.web.access import API, Administrator, Annotator, Lead, Parts, Service, SignedIn
from skimcoat.app.web.api.lists import Many, members_of
from skimcoat.app.web.downloads import attachment
from skimcoat.app.web.predicting import MOST_RECORDS, in_pieces
from skimcoat.app.web.rendering import project_url
from skimcoat.models.confidence import check_threshold
from skimcoat.models.errors import InputError
from skimcoat.models.files import with_expansions
from skimcoat.models.structures import Json

router = APIRouter(prefix="/projects", tags=["Projects"])


def _summary(service: Parts, member: Member, texts: bool = True) -> Summary:
    with service.database.read() as connection:
        return dashboard.summarise(connection, member, texts=texts)


@router.get("")
def list_projects(service: Service, user: SignedIn, texts: bool = False) -> list[Summary]:
    """List the caller's projects. `guidelines` and `resource` are null unless `texts` is true."""
    with service.database.read() as connection:
        return [
            dashboard.summarise(connection, member, texts=texts)
            for member in members.memberships(connection, user)
        ]


@router.post("", status_code=201)
def create_project(service: Service, user: Administrator, new: NewProject, response: Response) -> Summary:
    """Create a project. Its name cannot hold a slash. For administrators."""
    project = settings.create_project(service.database, new)
    response.headers["Location"] = API + project_url(project)
    return _summary(service, Member(user, project, Role.LEAD))


@router.get("/{project}")
def get_project(service: Service, member: Annotator, texts: bool = True) -> Summary:
    """Get a project's settings and progress. `training` is true while a round is due or running."""
    return _summary(service, member, texts)


@router.patch("/{project}")
def change_project(service: Service, lead: Lead, wanted: Configuration) -> Summary:
    """Change the settings that are given. For leads."""
    return _summary(service, replace(lead, project=configure_project(service.database, lead.project, wanted)))


@router.delete("/{project}", status_code=204)
def delete_project(service: Service, lead: Lead, _: Administrator) -> None:
    """Delete the project and every label in it, for good. For administrators."""
    deletion.delete_project(service.database, lead.project)


@router.post("/{project}/rounds", status_code=202, response_class=Response)
def retrain(service: Service, lead: Lead) -> None:
    """Start a round without waiting for the batch to fill. For leads."""
    project.retrain(service.database, lead.project)


@router.get("/{project}/curve")
def get_curve(service: Service, lead: Lead) -> Curve:
    """Get the learning curve. For leads."""
    with service.database.read() as connection:
        return curves.get_curve(connection, lead.project)


@router.get("/{project}/model", response_class=Response)
def get_model(service: Service, lead: Lead) -> Response:
    """Download the current model, for `skimcoat predict`. The file holds the corpus's words. For leads."""
    with service.database.read() as connection:
        current = current_round(connection, lead.project)
        content = with_expansions(model_file(connection, current.id), remembered(connection, lead.project))
    headers = attachment(f"{lead.project.name}-round-{current.number}.model")
    headers["Skimcoat-Holds"] = (
        "The words of the items that it was trained on, and of the pool. Share it only as you would those."
    )
    return Response(content, headers=headers, media_type="application/octet-stream")


@router.post("/{project}/predict")
async def predict(
    request: Request, service: Service, lead: Lead, body: Many, min_confidence: float | None = None
) -> list[Json] | dict[str, Json]:
    """Label up to 50,000 records, sent as a list or as `{"items": […]}`, with the current model.

    A record with `text` and no `tokens` is tokenised as in an import. Each comes back with a `label`,
    `predicted_by` and a `confidence`. Those below `min_confidence` are left out. For leads.
    """
    if isinstance(body, dict) and "min_confidence" in body:
        raise InputError("Send min_confidence in the address, as in /predict?min_confidence=0.9.")
    check_threshold(min_confidence)
    values = members_of(body, "items", "records")
    if len(values) > MOST_RECORDS:
        raise TooLarge(
            f"These are {len(values):,} records, and a call takes {MOST_RECORDS:,}. Send them in parts."
        )
    asking = service.predictor, lead.project
    with service.predictions.admit(lead.project.id) as turn:
        async with turn:
            records = await asyncio.to_thread(
                predictions.read_records, *asking, values, service.settings.max_tokens
            )
        predict_piece = partial(predictions.predict_records, *asking, min_confidence)
        labelled = await in_pieces(turn, records, predict_piece, request.is_disconnected) or []
    return labelled if isinstance(body, list) else dict.fromkeys(body, labelled)
