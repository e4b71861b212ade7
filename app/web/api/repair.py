"""Splitting and merging tokens and sentences."""

from fastapi import APIRouter

from skimcoat.app.services.repair import making, undoing
from skimcoat.app.services.repair.making import Repaired
from skimcoat.app.services.repair.plans import Repair
from skimcoat.app.services.repair.undoing import Undo
from skimcoat.app.web.access import Annotator, Id, Service

router = APIRouter(prefix="/projects/{project}", tags=["Labelling"])


@router.post("/items/{item}/repairs", status_code=201)
def repair_item(service: Service, member: Annotator, item: Id, wanted: Repair) -> Repaired:
    """Makes a new version of the item, and carries everyone's labels over to it."""
    return making.repair_item(service.database, member, item, wanted, service.settings.max_tokens)


@router.post("/repairs/{number}/undo")
def undo_repair(service: Service, member: Annotator, number: Id, undo: Undo | None = None) -> Repaired:
    """Restores the tokens and the labels, unless someone has built on the repair."""
    return undoing.undo_repair(service.database, member, number, undo or Undo())
