"""Erasing items for good."""

from fastapi import APIRouter

from skimcoat.app.services.erasure import erasing, records
from skimcoat.app.services.erasure.erasing import ErasurePreview
from skimcoat.app.services.erasure.records import Erasure
from skimcoat.app.services.erasure.scope import Wanted
from skimcoat.app.web.access import Id, Lead, Service

router = APIRouter(prefix="/projects/{project}", tags=["Data"])


@router.delete("/items/{item}", status_code=204)
def erase_item(service: Service, lead: Lead, item: Id) -> None:
    """Erase the item, its labels, and all that was computed from its text. It cannot be undone."""
    erasing.erase(service.database, lead, Wanted(items=[item]))


@router.post("/erasures/preview")
def preview_erasure(service: Service, lead: Lead, wanted: Wanted) -> ErasurePreview:
    """Show what an erasure would remove, and change nothing."""
    with service.database.read() as connection:
        return erasing.preview_erasure(connection, lead.project, wanted)


@router.post("/erasures")
def erase(service: Service, lead: Lead, wanted: Wanted) -> Erasure:
    """Erase up to 1,000 items, or a document, for good. With `count`, it is 409 unless that many would go."""
    return erasing.erase(service.database, lead, wanted)


@router.get("/erasures")
def list_erasures(service: Service, lead: Lead) -> list[Erasure]:
    """List the erasures, the latest first. They hold no text."""
    with service.database.read() as connection:
        return records.list_erasures(connection, lead.project)
