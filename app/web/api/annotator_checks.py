"""Checks on annotators, and the practice set."""

from typing import Self

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field, model_validator

from skimcoat.app.services.listing.filters import ItemFilter, matching_ids
from skimcoat.app.services.queue.checks import known_answers, practice, report
from skimcoat.app.services.queue.checks.known_answers import MOST_ITEMS, Added
from skimcoat.app.services.queue.checks.practice import Practice, PracticeAnswers
from skimcoat.app.services.queue.checks.report import CheckedAnswers, CheckSettings, KnownItem, Report
from skimcoat.app.services.queue.checks.trials import Use
from skimcoat.app.web.access import Annotator, Id, Lead, Service
from skimcoat.models.errors import InputError

router = APIRouter(prefix="/projects/{project}", tags=["Checks on annotators"])


class NewKnown(BaseModel):
    model_config = ConfigDict(extra="forbid")

    use: Use
    filter: ItemFilter | None = Field(None, description="As for `GET /items`.")
    draw: int | None = Field(
        None, ge=1, le=max(MOST_ITEMS.values()), description="Draws items until there are so many."
    )

    @model_validator(mode="after")
    def _is_one(self) -> Self:
        if (self.filter is None) == (self.draw is None):
            raise InputError("Send either a filter or a number to draw.")
        return self


@router.get("/known-answers")
def list_known(service: Service, lead: Lead) -> list[KnownItem]:
    """List the check and practice items, the most often missed first. For leads."""
    with service.database.read() as connection:
        return report.list_known(connection, lead.project)


@router.post("/known-answers")
def add_known(service: Service, lead: Lead, new: NewKnown) -> Added:
    """Use labelled items for `check` or `practice`: those of a `filter`, or a `draw` up to that number.

    For leads.
    """
    if new.filter is None:
        return known_answers.draw_known(service.database, lead.project, new.use, new.draw or 0)
    with service.database.read() as connection:
        item_ids = matching_ids(connection, lead.project, new.filter)
    return known_answers.add_known(service.database, lead.project, new.use, item_ids)


@router.delete("/known-answers/{item}", status_code=204)
def remove_known(service: Service, lead: Lead, item: Id) -> None:
    """Make a check or practice item an ordinary item again. For leads."""
    known_answers.remove_known(service.database, lead.project, item)


@router.get("/annotator-checks")
def get_report(service: Service, lead: Lead) -> Report:
    """Get the settings for checks, and each annotator's figures. For leads."""
    with service.database.read() as connection:
        return report.get_report(connection, lead.project)


@router.patch("/annotator-checks")
def configure_checks(service: Service, lead: Lead, wanted: CheckSettings) -> Report:
    """Change the settings for checks. For leads."""
    report.configure_checks(service.database, lead.project, lambda _: wanted)
    return get_report(service, lead)


@router.get("/annotator-checks/{user}")
def get_answers(service: Service, lead: Lead, user: str) -> CheckedAnswers:
    """Get one person's answers, beside the known ones. For leads."""
    with service.database.read() as connection:
        return report.answers_of(connection, lead.project, user)


@router.post("/annotator-checks/{user}/retry")
def ask_again(service: Service, lead: Lead, user: str) -> Practice:
    """Let the person take the practice set again. For leads."""
    return report.change_practice(service.database, lead.project, user, practice.ask_again)


@router.post("/annotator-checks/{user}/excuse")
def excuse(service: Service, lead: Lead, user: str) -> Practice:
    """Excuse the person from the practice set. For leads."""
    return report.change_practice(service.database, lead.project, user, practice.excuse)


@router.get("/practice")
def own_practice(service: Service, member: Annotator) -> PracticeAnswers:
    """Get the caller's attempt at the practice set, with the right answers to the items tried so far."""
    with service.database.read() as connection:
        return practice.own_practice(connection, member)
