"""Finding errors. For reviewers and leads, and renaming for leads alone."""

from typing import Annotated

from fastapi import APIRouter, Query

from skimcoat.app.services.ledger import changes
from skimcoat.app.services.ledger.changes import Change
from skimcoat.app.services.review import fixes, mistakes, renames
from skimcoat.app.services.review.fixes import Fix
from skimcoat.app.services.review.mistakes import Mistake, Mistakes
from skimcoat.app.services.review.previews import Preview
from skimcoat.app.services.review.renames import Rename, RenamePreview
from skimcoat.app.services.review.repairs.undo import undo_repair_or_change
from skimcoat.app.services.review.search import Concordance, PagedSearch, concordance
from skimcoat.app.web.access import LARGEST_ID, Id, Lead, Reviewer, Service

router = APIRouter(prefix="/projects/{project}", tags=["Finding errors"])


@router.get("/search")
def search(service: Service, reviewer: Reviewer, wanted: Annotated[PagedSearch, Query()]) -> Concordance:
    """Search by words, by label (`name`) or by dependency structure. `scope=all` adds unlabelled items."""
    with service.database.read() as connection:
        return concordance(connection, reviewer.project, wanted)


@router.post("/suspects", status_code=202)
def look_for_mistakes(service: Service, reviewer: Reviewer) -> Mistakes:
    """Start a search for likely mistakes. Poll the list until `running` is false."""
    mistakes.request_check(service.database, reviewer.project)
    return list_suspects(service, reviewer)


@router.get("/suspects")
def list_suspects(
    service: Service,
    reviewer: Reviewer,
    offset: Annotated[int, Query(ge=0)] = 0,
    limit: Annotated[int, Query(ge=1)] = 200,
) -> Mistakes:
    """List the likely mistakes, likeliest first."""
    with service.database.read() as connection:
        return mistakes.list_mistakes(connection, reviewer.project, offset, limit)


@router.post("/suspects/{number}/accept", status_code=201)
def accept_proposal(service: Service, reviewer: Reviewer, number: Id) -> Change:
    """Accept the proposed label, as a fix."""
    return mistakes.accept(service.database, reviewer, number)


@router.put("/suspects/{number}/right")
def call_right(service: Service, reviewer: Reviewer, number: Id) -> Mistake:
    """Mark the label as right, so that it is not suspected again."""
    return mistakes.call_right(service.database, reviewer.project, number, right=True)


@router.delete("/suspects/{number}/right")
def reopen_suspect(service: Service, reviewer: Reviewer, number: Id) -> Mistake:
    """Take back that mark."""
    return mistakes.call_right(service.database, reviewer.project, number, right=False)


@router.post("/fixes/preview")
def preview_fix(service: Service, reviewer: Reviewer, fix: Fix) -> Preview:
    """Show what a fix would change. Send its `as_of` with the fix, so that later work is left alone."""
    return fixes.preview_fix(service.database, reviewer.project, fix)


@router.post("/fixes", status_code=201)
def apply_fix(service: Service, reviewer: Reviewer, fix: Fix) -> Change:
    """Give the hits of a `search` the label `to`. `only` lists the `{"item", "start", "end"}` to change.

    For dependencies, `column` is `relation`, `upos`, `lemma` or `feats`. By default it is `feats` if `to`
    has `=`, and otherwise that of the search's `name`, or else of `to`.
    """
    return fixes.apply_fix(service.database, reviewer, fix)


@router.post("/renames/preview")
def preview_rename(service: Service, lead: Lead, rename: Rename) -> RenamePreview:
    """Show what a rename or merge would change."""
    return renames.preview_rename(service.database, lead.project, rename)


@router.post("/renames", status_code=201)
def apply_rename(service: Service, lead: Lead, rename: Rename) -> Change:
    """Rename a label, or merge it into another."""
    return renames.apply_rename(service.database, lead, rename)


@router.get("/changes")
def list_changes(
    service: Service, reviewer: Reviewer, before: Annotated[int | None, Query(ge=0, le=LARGEST_ID)] = None
) -> list[Change]:
    """List fixes, renames and undos, 100 at a time, the latest first."""
    with service.database.read() as connection:
        return changes.list_changes(connection, reviewer.project, before)


@router.post("/changes/{number}/undo", status_code=201)
def undo_change(service: Service, reviewer: Reviewer, number: Id) -> Change:
    """Undo a change, or an answer or ruling by its `change_id`. Only leads undo a rename.

    It is 409, with `blocked_by`, if a later change depends on it.
    """
    return undo_repair_or_change(service.database, reviewer, number)
