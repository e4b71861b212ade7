"""Templates, and what they can call."""

import re
import time
from functools import partial
from typing import Any
from urllib.parse import quote

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from skimcoat.app.library.messages import as_field
from skimcoat.app.services.accounts.credentials import new_secret
from skimcoat.app.services.projects.members import Member
from skimcoat.app.services.projects.project import Project
from skimcoat.app.web.markdown import render_markdown
from skimcoat.app.web.navigation import navigation
from skimcoat.app.web.static_files import static_url
from skimcoat.models.errors import join_message
from skimcoat.models.tasks.task import labels_whole_texts
from skimcoat.selection.reasons import counted
from skimcoat.selection.studies.report import template_environment

FORM_KEY = "form_key"
"""A hidden field of every form that posts. Its random value tells a second sending from a new one."""
FORM_SCRIPT = "skimcoat-form"
"""The header with which static/forms.js sends a form."""

_POSTING_FORM = re.compile(r'<form\s[^>]*(method="post"|hx-post=)[^>]*>')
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
_templates.globals.update(
    project_url=project_url, navigation=navigation, labels_whole_texts=labels_whole_texts, static=static_url()
)
_templates.filters.update(
    utc=_utc, ago=_ago, markdown=render_markdown, naming_fields=partial(join_message, wording=as_field)
)


def render(
    request: Request, template: str, member: Member | None = None, status: int = 200, **values: Any
) -> Response:
    values |= getattr(request.state, "shown_once", {})
    values |= {
        "user": getattr(request.state, "user", None),
        "here": request.scope["raw_path"].decode("latin-1"),
    }
    if member:
        values |= {"project": member.project, "role": member.role}
    html = _POSTING_FORM.sub(_with_key, _templates.get_template(template).render(values))
    return HTMLResponse(html.encode(errors="replace"), status)


def _with_key(form: re.Match[str]) -> str:
    return f'{form[0]}<input type="hidden" name="{FORM_KEY}" value="{new_secret()}">'


def redirect(path: str) -> Response:
    return RedirectResponse(path, 303)
