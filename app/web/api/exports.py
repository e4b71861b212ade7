"""Labels, releases and whole projects, as files."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from tempfile import TemporaryFile
from typing import BinaryIO, cast

from fastapi import APIRouter, Response
from fastapi.responses import StreamingResponse

from skimcoat.app.services import exports
from skimcoat.app.services.exports import View
from skimcoat.app.services.items import Side
from skimcoat.app.web.access import Lead, Service
from skimcoat.app.web.downloads import attachment
from skimcoat.models.formats import writer_for

router = APIRouter(prefix="/projects/{project}", tags=["Export"])


@router.get("/export", response_class=Response)
def export(
    service: Service, lead: Lead, format: str = "jsonl", view: View = View.RESOLVED, role: Side | None = None
) -> Response:
    """The labelled items in import order, less those that the header `Skimcoat-Disputed` counts."""
    project = lead.project
    writer = writer_for(format, project.task)
    # Written in full first, so that a refusal is an error and never a short file.
    with ExitStack() as on_failure:
        file = cast(BinaryIO, on_failure.enter_context(TemporaryFile()))
        exports.write_export(service.database, project, writer, view, role, file)
        on_failure.pop_all()
    headers = attachment(project.name + (f"-{role}" if role else "") + writer.suffixes[0])
    headers |= {"Content-Length": str(file.tell()), "Skimcoat-Disputed": str(project.disputed)}
    return StreamingResponse(_send_and_close(file), headers=headers, media_type="text/plain; charset=utf-8")


def _send_and_close(file: BinaryIO) -> Iterator[bytes]:
    with file:
        file.seek(0)
        yield from iter(partial(file.read, 1 << 20), b"")
