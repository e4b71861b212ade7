"""Answers that a browser saves as a file."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from functools import partial
from tempfile import TemporaryFile
from typing import IO, TypeVar
from urllib.parse import quote

from fastapi import Response
from fastapi.responses import StreamingResponse

T = TypeVar("T")


def attachment(filename: str) -> dict[str, str]:
    """RFC 6266: the real name percent-encoded, and a plain one for clients that read no other."""
    plain = re.sub(r"[^A-Za-z0-9._-]", "_", filename)
    encoded = quote(filename, safe="")
    return {"Content-Disposition": f"attachment; filename=\"{plain}\"; filename*=UTF-8''{encoded}"}


def media_type(filename: str) -> str:
    return "application/zip" if filename.endswith(".zip") else "text/plain; charset=utf-8"


def written(write: Callable[[IO[bytes]], T]) -> tuple[IO[bytes], T]:
    """A file is written in full before it is sent, so that a refusal is an error and never a short file."""
    with ExitStack() as on_failure:
        file = on_failure.enter_context(TemporaryFile())
        result = write(file)
        on_failure.pop_all()
    return file, result


def sent(file: IO[bytes], filename: str, headers: Mapping[str, str] | None = None) -> Response:
    headers = {**attachment(filename), "Content-Length": str(file.tell()), **(headers or {})}
    return StreamingResponse(_read_and_close(file), headers=headers, media_type=media_type(filename))


def _read_and_close(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        yield from iter(partial(file.read, 1 << 20), b"")
