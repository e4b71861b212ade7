"""Creating a project, and changing or deleting one. The two forms share their fields."""

from collections.abc import Mapping
from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import ValidationError

from skimcoat.app.services.projects import project, settings
from skimcoat.app.services.projects.members import Member
from skimcoat.app.services.projects.project import Project
from skimcoat.app.services.projects.settings import Configuration, NewProject
from skimcoat.app.services.training.reconfiguration import configure_project
from skimcoat.app.web.access import Administrator, Lead, Service
from skimcoat.app.web.forms import Field, Fields, read_share
from skimcoat.app.web.problems import explain, status_of
from skimcoat.app.web.rendering import project_url, redirect, render
from skimcoat.models.errors import InputError
from skimcoat.models.learners import learners_for
from skimcoat.models.protocols import Task
from skimcoat.models.tasks import TASKS, forms_of, get_task
from skimcoat.selection.selectors import selectors_for

router = APIRouter()

_SHARES = ("overlap_share", "evaluation_share", "random_share")
_METHOD = ("model", "selector")


def to_form(source: Configuration | Project) -> dict[str, Any]:
    form = {name: getattr(source, name) for name in Configuration.model_fields}
    form |= {name: f"{100 * form[name]:g}" for name in _SHARES}
    form["labels"] = " ".join(form["labels"] or ())
    for name in _METHOD:
        form[name], _, form[f"{name}_options"] = (form[name] or "").partition(":")
    return form


def from_form(form: Mapping[str, str]) -> dict[str, Any]:
    values: dict[str, Any] = {name: form[name] for name in Configuration.model_fields if name in form}
    if "labels" in form:
        values["labels"] = _split_labels(form["labels"])
    for name in _SHARES:
        if name in form:
            values[name] = read_share(form[name])
    for name in _METHOD:
        if options := form.get(f"{name}_options", "").strip():
            values[name] = f"{form.get(name, '')}:{options}"
    return values


def _split_labels(typed: str) -> list[str]:
    """At spaces, commas and semicolons, though a comma or semicolon by itself is a label."""
    labels = []
    for word in typed.split():
        labels += [part for part in word.replace(";", ",").split(",") if part] or [word]
    return labels


def choices(task: Task) -> dict[str, Any]:
    learners = learners_for(task)
    selectors = {selector.name: selector for learner in learners for selector in selectors_for(learner)}
    return {
        "task": task,
        "tasks": TASKS.values(),
        "forms": forms_of(task),
        "learners": learners,
        "own_learners": [learner for learner in learners if task.name in learner.tasks],
        "selectors": selectors.values(),
    }


@router.get("/new-project")
def new_project_page(request: Request, _: Administrator, task: str = "tags") -> Response:
    page = "parts/task_fields.html" if "hx-request" in request.headers else "new_project.html"
    return render(request, page, form=to_form(Configuration()), **choices(get_task(task)))


@router.post("/new-project")
def create_project(request: Request, service: Service, _: Administrator, form: Fields) -> Response:
    task = get_task(form.get("task", ""))
    try:
        new = NewProject(name=form.get("name", ""), task=task.public_name, **from_form(form))
        project = settings.create_project(service.database, new)
    except (InputError, ValidationError) as error:
        return render(
            request,
            "new_project.html",
            None,
            status_of(error),
            form=form,
            error=explain(error),
            **choices(task),
        )
    return redirect(f"{project_url(project)}/data")


def _page(
    request: Request, lead: Member, form: Mapping[str, Any], status: int = 200, **values: object
) -> Response:
    return render(request, "settings.html", lead, status, form=form, **choices(lead.project.task), **values)


@router.get("/projects/{project}/settings")
def settings_page(request: Request, lead: Lead, saved: bool = False) -> Response:
    return _page(request, lead, to_form(lead.project), saved=saved)


@router.post("/projects/{project}/settings")
def change_project(request: Request, service: Service, lead: Lead, form: Fields) -> Response:
    try:
        values = from_form(form)
        if form.get("labels", "").split() == lead.project.labels:
            values.pop("labels", None)
        configure_project(service.database, lead.project, Configuration(**values))
    except (InputError, ValidationError) as error:
        return _page(request, lead, form, status_of(error), error=explain(error))
    return redirect(f"{project_url(lead.project)}/settings?saved=true")


@router.post("/projects/{project}/delete")
def delete_project(
    request: Request, service: Service, lead: Lead, _: Administrator, name: Field = ""
) -> Response:
    if name.strip() != lead.project.name:
        error = "That is not the project's name, so nothing was deleted."
        return _page(request, lead, to_form(lead.project), 422, error=error)
    project.delete_project(service.database, lead.project)
    return redirect("/")
