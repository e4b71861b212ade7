"""The rules of a project's annotation scheme, and the features in use."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from skimcoat.app.services.review.features import FeatureSet, feature_sets
from skimcoat.app.services.review.findings import Findings, FindingsPage, list_findings
from skimcoat.app.services.text import Text
from skimcoat.app.web.access import Annotator, Reviewer, Service
from skimcoat.models.errors import InputError
from skimcoat.models.structures import Json
from skimcoat.models.tasks.checker import Finding

router = APIRouter(prefix="/projects/{project}", tags=["Checks"])


class Draft(BaseModel):
    tokens: list[Text] = Field(min_length=1)
    label: Json


class Checked(BaseModel):
    findings: list[Finding]


@router.post("/checks")
def check_label(service: Service, member: Annotator, draft: Draft) -> Checked:
    """Check a label against UD's rules, and store nothing. Other tasks get an empty list.

    `word` counts from 0. Level 3 is checked once level 2 passes.
    """
    if len(draft.tokens) > (most := service.settings.max_tokens):
        raise InputError(f"An item has at most {most:,} tokens, and this has {len(draft.tokens):,}.")
    return Checked(findings=member.project.task.checker.findings(draft.label, draft.tokens))


@router.get("/findings")
def get_findings(service: Service, reviewer: Reviewer, page: Annotated[FindingsPage, Query()]) -> Findings:
    """List where the project's labels break level 3 of UD's rules. `waiting` items are still unchecked."""
    return list_findings(service.database, reviewer.project, page)


@router.get("/features")
def list_features(service: Service, member: Annotator) -> dict[str, list[FeatureSet]]:
    """List each part of speech's feature sets in the training labels, commonest first."""
    with service.database.read() as connection:
        return feature_sets(connection, member.project)
