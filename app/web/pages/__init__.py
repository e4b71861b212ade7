"""The pages."""

from fastapi import APIRouter

from skimcoat.app.web.pages import (
    account,
    coverage,
    data,
    entry,
    exports,
    finding,
    members,
    people,
    projects,
    reference,
    review,
    scores,
    settings,
    studies,
    team,
)

router = APIRouter()
for module in (
    entry,
    review,
    team,
    account,
    people,
    projects,
    settings,
    finding,
    coverage,
    data,
    exports,
    members,
    scores,
    studies,
    reference,
):
    router.include_router(module.router)
