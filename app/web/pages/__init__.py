"""The pages."""

from fastapi import APIRouter

from skimcoat.app.web.pages import (
    account,
    data,
    entry,
    members,
    people,
    projects,
    reference,
    settings,
    studies,
)

router = APIRouter()
for module in (entry, account, people, projects, settings, data, members, studies, reference):
    router.include_router(module.router)
