"""Templates, and what they can call."""

import time
from typing import Any
from urllib.parse import quote

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from skimcoat.app.services.projects.members import Member
from skimcoat.app.services.projects.project import Project
from skimcoat.app.web.navigation import navigation
from skimcoat.selection.reasons import counted
from skimcoat.selection.studies.report import template_environment

_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60))


def project_url(project: Project) -> str:
    return f"/projects/{quote(project.name, safe='')}"


def _ago(moment: float) -> str:
    seconds = time.time() - moment
    for unit, length in _UNITS:
        if seconds >= length:
            return f"{counted(int(seconds // length), unit)} ago"
    return "just now"


def _utc(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime(moment))


_templates = template_environment()
_templates.globals.update(project_url=project_url, navigation=navigation)
_templates.filters.update(utc=_utc, ago=_ago)


def render(
    request: Request, template: str, member: Member | None = None, status: int = 200, **values: Any
) -> Response:
    values |= {
        "user": getattr(request.state, "user", None),
        "here": request.scope["raw_path"].decode("latin-1"),
    }
    if member:
        values |= {"project": member.project, "role": member.role}
    return HTMLResponse(_templates.get_template(template).render(values).encode(errors="replace"), status)


def redirect(path: str) -> Response:
    return RedirectResponse(path, 303)
