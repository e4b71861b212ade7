"""Labels, releases and whole projects, as files."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Response, UploadFile
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from skimcoat.app.services.exchange import exports
from skimcoat.app.services.exchange.archive.people import Decisions
from skimcoat.app.services.exchange.archive.restore import restore
from skimcoat.app.services.exchange.archive.writer import write_archive
from skimcoat.app.services.exchange.exports import Export
from skimcoat.app.services.exchange.release import packing
from skimcoat.app.services.projects.members import Role
from skimcoat.app.web.access import Administrator, Lead, Service
from skimcoat.app.web.downloads import attachment, media_type, sent, written
from skimcoat.app.web.forms import Fields
from skimcoat.models.errors import InputError, quoted

router = APIRouter(tags=["Export"])


@router.get("/projects/{project}/export", response_class=Response)
def export(service: Service, lead: Lead, wanted: Annotated[exports.ExportOptions, Query()]) -> Response:
    """Download the labelled items in import order.

    The header `Skimcoat-Disputed` counts unresolved items, `Skimcoat-Lacks` says what the format cannot hold,
    and `Skimcoat-Evaluation-Left-Out` counts evaluation items that it could not mark. Send `Skimcoat-Cursor`
    as the next export's `since` to get only the changes. For leads.
    """
    if wanted.predictions:
        facts, content = exports.with_predictions(service.database, service.predictor, lead.project, wanted)
        headers = attachment(facts.filename) | notes_on(facts)
        return StreamingResponse(content, headers=headers, media_type=media_type(facts.filename))
    file, facts = written(lambda file: exports.write_export(service.database, lead.project, wanted, file))
    return sent(file, facts.filename, notes_on(facts))


def notes_on(export: Export) -> dict[str, str]:
    lacks = {"Skimcoat-Lacks": export.lacks} if export.lacks else {}
    left_out = {"Skimcoat-Evaluation-Left-Out": str(export.left_out)} if export.left_out else {}
    cursor = {"Skimcoat-Cursor": export.cursor} if export.cursor else {}
    return {**cursor, "Skimcoat-Disputed": str(export.disputed), **lacks, **left_out}


@router.get("/projects/{project}/release", response_class=Response)
def release(service: Service, lead: Lead, wanted: Annotated[packing.ReleaseOptions, Query()]) -> Response:
    """Download a zip of the corpus in stable splits, with checksums, a model and a data card.

    Records' own fields are left out unless `fields` names them. The answer waits for the model's training.
    For leads.
    """
    with service.new_executor() as executor:
        file, _ = written(
            partial(packing.write_release, service.database, executor, None, lead.project, wanted)
        )
    return sent(file, f"{lead.project.name}-release.zip")


@router.get("/projects/{project}/archive", response_class=Response)
def archive(service: Service, lead: Lead) -> Response:
    """Download the whole project, for another installation. For leads."""
    file, _ = written(lambda file: write_archive(service.database, lead.project, file))
    return sent(file, f"{lead.project.name}-archive.zip")


class Person(BaseModel):
    name: str = Field(description="In the archive.")
    account: str
    role: Role | None
    new: bool = Field(description="A new account has no way in until an administrator gives it a link.")


class Moved(BaseModel):
    name: str
    items: int
    labelled: int
    people: list[Person]


@router.post("/archives", status_code=201)
def import_archive(
    service: Service,
    _: Administrator,
    file: UploadFile,
    decisions: Annotated[Decisions, Query()],
    fields: Fields,
) -> Moved:
    """Create a project from its archive.

    409 lists the `people` whose names are taken here. Decide on each with `same` or `separate`. For
    administrators.
    """
    if fields:
        raise InputError(
            f"Send {quoted(min(fields))} in the address, as in ?name=news. The form holds only the file."
        )
    project, people = restore(
        service.database, service.predictor.executor, file.file, decisions, service.limits
    )
    arrived = [Person(**person._asdict()) for person in people]
    return Moved(name=project.name, items=project.items, labelled=project.labelled, people=arrived)
