"""Splitting and merging tokens and sentences."""

from fastapi import APIRouter

from skimcoat.app.services.review.repairs import new_versions
from skimcoat.app.services.review.repairs.new_versions import RepairResult
from skimcoat.app.services.review.repairs.plans import Repair
from skimcoat.app.services.review.repairs.undo import RepairUndo, undo_repair
from skimcoat.app.web.access import Annotator, Id, Service

router = APIRouter(prefix="/projects/{project}", tags=["Labelling"])


@router.post("/items/{item}/repairs", status_code=201)
def repair_item(service: Service, member: Annotator, item: Id, wanted: Repair) -> RepairResult:
    """Makes a new version of the item, and carries everyone's labels over to it."""
    return new_versions.repair_item(service.database, member, item, wanted, service.settings.max_tokens)


@router.post("/repairs/{number}/undo")
def undo(service: Service, member: Annotator, number: Id, undo: RepairUndo | None = None) -> RepairResult:
    """Restores the tokens and the labels, unless someone has built on the repair."""
    return undo_repair(service.database, member, number, undo or RepairUndo())
