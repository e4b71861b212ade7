"""What a page's forms are made of. `page_routes` makes each act once, and static/forms.js sends them."""

import json
from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Self

from fastapi import Depends, Request, UploadFile
from fastapi.responses import RedirectResponse
from markupsafe import Markup
from pydantic import BaseModel, ConfigDict, field_validator

from skimcoat.app.services.accounts.credentials import digest
from skimcoat.app.services.errors import Conflict
from skimcoat.app.services.exchange.imports.uploads import Upload
from skimcoat.app.web.rendering import FORM_KEY
from skimcoat.models.errors import InputError, Option, as_keyword, quoted
from skimcoat.models.structures import Json

_FAULTS = {
    "missing": "Fill in {field}.",
    "int_parsing": "{field} takes a whole number, not {typed}.",
    "float_parsing": "{field} takes a number, not {typed}.",
    "finite_number": "{field} takes a number, not {typed}.",
    "greater_than": "{field} must be more than {gt:,.10g}.",
    "greater_than_equal": "{field} must be at least {ge:,.10g}.",
    "less_than": "{field} must be less than {lt:,.10g}.",
    "less_than_equal": "{field} must be at most {le:,.10g}.",
    "string_too_long": "{field} takes at most {max_length:,} characters.",
    "value_error": "{field}: {error}.",
}
_OTHER_FAULT = "{field} cannot be {typed}."


class FormModel(BaseModel):
    """A handler takes one as `Annotated[Model, Form()]`. A refusal calls a field by its `title`."""

    model_config = ConfigDict(extra="ignore", allow_inf_nan=False)

    @field_validator("*", mode="before")
    @classmethod
    def _unix_line_ends(cls, value: object) -> object:
        return value.replace("\r\n", "\n") if isinstance(value, str) else value


class EditForm(FormModel):
    """Shows stored values for editing. It remembers them, so that only what the person changed is saved."""

    shown: list[str] = []

    @property
    def shown_fields(self) -> Markup:
        """For the template to put inside the form."""
        field = Markup('<input type="hidden" name="shown" value="{}">')
        return Markup().join(field.format(self._mark(name)) for name in self._editable())

    def changes(self, stored: Self) -> dict[str, Any]:
        """The fields that the person changed. `stored` is the form as it would be shown now."""
        shown = self.shown or [stored._mark(name) for name in self._editable()]
        changed = [
            name
            for name in self._editable()
            if (self.shown or name in self.model_fields_set)
            and self._mark(name) not in (*shown, stored._mark(name))
        ]
        for name in changed:
            if stored._mark(name) not in shown:
                raise Conflict(
                    f"{_title(name, type(self))} was changed after you opened this page, so nothing was "
                    "saved. Copy what you typed, and reload the page."
                )
        return {name: getattr(self, name) for name in changed}

    @classmethod
    def _editable(cls) -> list[str]:
        return [name for name, field in cls.model_fields.items() if name != "shown" and not field.exclude]

    def _mark(self, name: str) -> str:
        """A browser drops the line break that a text area begins with."""
        value = getattr(self, name)
        return digest(json.dumps([name, value.strip() if isinstance(value, str) else value]))[:16]


class Done(RedirectResponse):
    """A form's answer. The page at `path` shows `notice` once, and its template gets `shown_once` once."""

    def __init__(self, path: str, notice: str = "", **shown_once: Json) -> None:
        super().__init__(path, 303)
        self.shown_once = shown_once | ({"notice": notice} if notice else {})


def explain_fields(faults: Sequence[Any], parameters: Iterable[Any]) -> str:
    """pydantic's faults in a page's words. `parameters` are those that the handler takes."""
    model = _model_among(parameters)
    sentences = []
    for fault in faults:
        name = next((part for part in reversed(fault["loc"]) if isinstance(part, str)), "body")
        wording = _FAULTS.get(fault["type"], _OTHER_FAULT)
        context = fault.get("ctx", {})
        if isinstance(context.get("error"), InputError):
            wording, context = "{error}.", {"error": str(context["error"]).removesuffix(".")}
        sentences.append(wording.format(field=_title(name, model), typed=quoted(fault["input"]), **context))
    return " ".join(dict.fromkeys(sentences))


def name_option(parameters: Iterable[Any], option: Option) -> str:
    """A setting that a service's message names is called what the form calls it."""
    model = _model_among(parameters)
    is_field = option.value is None and option.name in getattr(model, "model_fields", {})
    return _title(option.name, model) if is_field else as_keyword(option)


def _model_among(parameters: Iterable[Any]) -> object:
    annotations = (each.field_info.annotation for each in parameters)
    return next((each for each in annotations if hasattr(each, "model_fields")), None)


def _title(name: str, model: object) -> str:
    field = getattr(model, "model_fields", {}).get(name)
    return f"“{(field and field.title) or name.replace('_', ' ').capitalize()}”"


async def _fields(request: Request) -> dict[str, str]:
    return {
        name: value.replace("\r\n", "\n")
        for name, value in (await request.form()).items()
        if isinstance(value, str) and name != FORM_KEY
    }


Fields = Annotated[dict[str, str], Depends(_fields)]
"""For a form whose fields' names are not known beforehand."""


def uploads_of(files: Iterable[UploadFile]) -> list[Upload]:
    return [Upload(file.filename or "upload", file.file) for file in files]
