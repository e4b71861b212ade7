"""Repairing tokens and sentences, and the expansions that a project remembers."""

from fastapi import APIRouter

from skimcoat.app.services.corpus import expansions
from skimcoat.app.services.corpus.expansions import Expansion
from skimcoat.app.services.review.repairs import new_versions
from skimcoat.app.services.review.repairs.new_versions import RepairResult
from skimcoat.app.services.review.repairs.plans import Repair
from skimcoat.app.services.review.repairs.undo import RepairUndo, undo_repair
from skimcoat.app.services.text import Text
from skimcoat.app.web.access import Annotator, Id, Lead, Service

router = APIRouter(prefix="/projects/{project}", tags=["Labelling"])


@router.post("/items/{item}/repairs", status_code=201)
def repair_item(service: Service, member: Annotator, item: Id, wanted: Repair) -> RepairResult:
    """Split, merge or expand tokens, or split or merge sentences. Everyone's labels are carried over."""
    return new_versions.repair_item(service.database, member, item, wanted, service.settings.max_tokens)


@router.post("/repairs/{number}/undo")
def undo(service: Service, member: Annotator, number: Id, undo: RepairUndo | None = None) -> RepairResult:
    """Undo a repair, as its author or a reviewer. It is 409 if someone has built on the repair."""
    return undo_repair(service.database, member, number, undo or RepairUndo())


@router.get("/expansions")
def list_expansions(service: Service, member: Annotator, form: Text | None = None) -> list[Expansion]:
    """List the remembered multiword tokens, commonest first.

    `words` is null while the `readings` disagree. A reading without words is the form left whole.
    """
    with service.database.read() as connection:
        return expansions.list_expansions(connection, member.project, form)


@router.delete("/expansions", status_code=204)
def forget_expansion(service: Service, lead: Lead, form: Text) -> None:
    """Stop expanding a form in new text. Items keep their words. For leads."""
    expansions.forget(service.database, lead.project, form)
