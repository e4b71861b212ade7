"""The Export page, and the way in for a project's archive."""

from typing import Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response, UploadFile

from skimcoat.app.services.corpus.items import Side
from skimcoat.app.services.errors import Conflict
from skimcoat.app.services.exchange import exports
from skimcoat.app.services.exchange.archive.people import Decisions
from skimcoat.app.services.exchange.archive.restore import restore
from skimcoat.app.services.exchange.exports import ExportOptions, View
from skimcoat.app.web.access import API, Administrator, Lead, Service
from skimcoat.app.web.api import exports as downloads
from skimcoat.app.web.forms import Fields
from skimcoat.app.web.problems import status_of
from skimcoat.app.web.rendering import project_url, render
from skimcoat.models.confidence import check_threshold
from skimcoat.models.errors import InputError, quoted
from skimcoat.models.formats import FORMATS

router = APIRouter()

_PARTS = {
    "all": ExportOptions(),
    "training": ExportOptions(role=Side.TRAINING),
    "evaluation": ExportOptions(role=Side.EVALUATION),
    "random": ExportOptions(chosen="random"),
}
_LABELS: dict[str, dict[str, object]] = {
    "resolved": {},
    "annotators": {"view": View.ANNOTATORS},
    "predictions": {"predictions": True},
}
_PERSON = "person:"


@router.get("/projects/{project}/export")
def export_page(
    request: Request,
    service: Service,
    lead: Lead,
    format: str = "jsonl",
    part: Literal["all", "training", "evaluation", "random"] = "all",
    labels: Literal["resolved", "annotators", "predictions"] = "resolved",
    min_confidence: str = "",
) -> Response:
    project, error = lead.project, None
    wanted = _PARTS[part].model_copy(update={"format": format, **_LABELS[labels]})
    try:
        if wanted.predictions and min_confidence.strip():
            wanted.min_confidence = _threshold(min_confidence)
        exports.writer_of(project, wanted)
    except InputError as refusal:
        error = str(refusal)
    with service.database.read() as connection:
        sizes = {name: exports.sizes(connection, project, each) for name, each in _PARTS.items()}
    return render(
        request,
        "export/outcome.html" if "hx-request" in request.headers else "export/index.html",
        lead,
        api=API + project_url(project),
        query=urlencode(wanted.model_dump(mode="json", exclude_defaults=True)),
        lacks={name: FORMATS[name].lacks(project.task) for name in project.task.formats},
        sizes=sizes,
        format=format,
        part=part,
        labels=labels,
        min_confidence=min_confidence,
        least=wanted.min_confidence,
        error=error,
    )


def _threshold(typed: str) -> float:
    try:
        least = float(typed.replace(",", "."))
    except ValueError:
        raise InputError(f"The least confidence is a number such as 0.9, not {quoted(typed)}.") from None
    check_threshold(least, "The least confidence")
    return least


# Under a page's address, a refusal is shown as a page.
router.get("/projects/{project}/export/labels")(downloads.export)
router.get("/projects/{project}/export/release")(downloads.release)


@router.post("/archives")
def import_archive(
    request: Request, service: Service, _: Administrator, file: UploadFile, form: Fields
) -> Response:
    """The answer goes within the form, which keeps its file for a further try."""
    answers = {key.removeprefix(_PERSON): value for key, value in form.items() if key.startswith(_PERSON)}
    decisions = Decisions.model_construct(
        name=form.get("new_name") or None,
        same=[name for name, answer in answers.items() if answer == "same"],
        separate=[name for name, answer in answers.items() if answer == "separate"],
    )
    try:
        moved, people = restore(
            service.database, service.predictor.executor, file.file, decisions, service.limits
        )
    except InputError as error:
        namesakes = error.current.get("people") if isinstance(error, Conflict) else None
        page, status = "export/arrival.html", status_of(error)
        return render(request, page, None, status, namesakes=namesakes, answers=answers, error=str(error))
    return render(request, "export/arrival.html", moved=moved, people=people)
