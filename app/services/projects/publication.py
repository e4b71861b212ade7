"""The settings that only releases use."""

import re
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field

from skimcoat.app.services.text import Text
from skimcoat.models.errors import InputError, quoted

_LANGUAGE_TAG = re.compile(r"[A-Za-z]{2,3}(-[A-Za-z0-9]{1,8})*")


def _language_tag(tag: str) -> str:
    if tag and not _LANGUAGE_TAG.fullmatch(tag):
        raise InputError(f"{quoted(tag)} is not a language's code, such as sw, wol or pt-BR.")
    return tag


_Line = Annotated[Text, Field(max_length=200), AfterValidator(lambda text: " ".join(text.split()))]
Language = Annotated[_Line, AfterValidator(_language_tag)]


class Publication(BaseModel):
    language: Language = Field("", description="For releases: a BCP 47 code, such as sw or pt-BR.")
    licence: _Line = Field("", description="For releases: preferably an SPDX id, such as CC-BY-4.0.")
    authors: list[_Line] = Field([], max_length=1000, description="For releases: a list of names.")
    citation: Text = Field("", max_length=10_000, description="For releases: plain text or BibTeX.")
    dev_share: float = Field(
        0.1, ge=0, le=0.5, description="The share of training items in a release's dev split, up to 0.5."
    )
    test_share: float = Field(
        0, ge=0, le=0.5, description="The share of training items added to a release's test split, up to 0.5."
    )
