"""Fields of HTML forms."""

from collections.abc import Iterable
from typing import Annotated

from fastapi import Depends, Form, Request, UploadFile

from skimcoat.app.services.exchange.imports.uploads import Upload
from skimcoat.app.services.text import Text
from skimcoat.models.errors import InputError, quoted

Field = Annotated[Text, Form()]


async def _fields(request: Request) -> dict[str, str]:
    return {
        name: value.replace("\r\n", "\n")
        for name, value in (await request.form()).items()
        if isinstance(value, str)
    }


Fields = Annotated[dict[str, str], Depends(_fields)]
"""A whole form as it was typed, to show again beside an error."""


def read_share(percent: str) -> float:
    try:
        return float(percent) / 100
    except ValueError:
        raise InputError(f"{quoted(percent)} is not a percentage. Give a number from 0 to 100.") from None


def uploads_of(files: Iterable[UploadFile]) -> list[Upload]:
    return [Upload(file.filename or "upload", file.file) for file in files]
