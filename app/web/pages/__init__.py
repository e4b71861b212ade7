"""The pages."""

from fastapi import APIRouter

from skimcoat.app.web.pages import account, data, entry, members, people, projects, reference, settings

router = APIRouter()
for module in (entry, account, people, projects, settings, data, members, reference):
    router.include_router(module.router)
