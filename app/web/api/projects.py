"""Projects, and their models."""

from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Body, Response
from pydantic import BaseModel

from skimcoat.app.services import curves, members, predictions, progress, projects, rounds
from skimcoat.app.services.curves import Curve
from skimcoat.app.services.members import Member, Role
from skimcoat.app.services.progress import Summary
from skimcoat.app.services.projects import Configuration, NewProject
from skimcoat.app.web.access import API, Administrator, Annotator, Lead, Parts, Service, SignedIn
from skimcoat.app.web.downloads import attachment
from skimcoat.app.web.rendering import project_url

router = APIRouter(prefix="/projects", tags=["Projects"])


class Records(BaseModel):
    items: list[dict[str, Any]]


def _summary(service: Parts, member: Member) -> Summary:
    with service.database.read() as connection:
        return progress.summarise(connection, member)


@router.get("")
def list_projects(service: Service, user: SignedIn) -> list[Summary]:
    """The projects that the caller belongs to."""
    with service.database.read() as connection:
        return [progress.summarise(connection, member) for member in members.memberships(connection, user)]


@router.post("", status_code=201)
def create_project(service: Service, user: Administrator, new: NewProject, response: Response) -> Summary:
    """For administrators."""
    project = projects.create_project(service.database, new)
    response.headers["Location"] = API + project_url(project)
    return _summary(service, Member(user, project, Role.LEAD))


@router.get("/{project}")
def get_project(service: Service, member: Annotator) -> Summary:
    """Settings and progress."""
    return _summary(service, member)


@router.patch("/{project}")
def change_project(service: Service, lead: Lead, wanted: Configuration) -> Summary:
    """Changes the settings that are given. For leads."""
    return _summary(
        service, replace(lead, project=projects.configure_project(service.database, lead.project, wanted))
    )


@router.delete("/{project}", status_code=204)
def delete_project(service: Service, lead: Lead, _: Administrator) -> None:
    """Deletes the project and every label in it, for good. For administrators."""
    projects.delete_project(service.database, lead.project)


@router.post("/{project}/rounds", status_code=202, response_class=Response)
def retrain(service: Service, lead: Lead) -> None:
    """Starts a round without waiting for the batch to fill. For leads."""
    projects.retrain(service.database, lead.project)


@router.get("/{project}/curve")
def get_curve(service: Service, lead: Lead) -> Curve:
    """The learning curve. For leads."""
    with service.database.read() as connection:
        return curves.get_curve(connection, lead.project)


@router.get("/{project}/model", response_class=Response)
def get_model(service: Service, lead: Lead) -> Response:
    """The current model, as a file for `skimcoat predict`. For leads."""
    with service.database.read() as connection:
        current = rounds.current_round(connection, lead.project)
        content = rounds.model_file(connection, current.id)
    headers = attachment(f"{lead.project.name}-round-{current.number}.model")
    return Response(content, headers=headers, media_type="application/octet-stream")


@router.post("/{project}/predict")
def predict(
    service: Service, lead: Lead, records: Annotated[Records | list[dict[str, Any]], Body()]
) -> Records | list[dict[str, Any]]:
    """The records with the current model's labels: a list for a list, `{"items": …}` for that. For leads."""
    values = records.items if isinstance(records, Records) else records
    labelled = predictions.predict_records(
        service.database, lead.project, service.predictor, values, service.settings.max_tokens
    )
    return Records(items=labelled) if isinstance(records, Records) else labelled
