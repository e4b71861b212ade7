"""What people may type as a name or a comment."""

import re
import unicodedata
from typing import Annotated

from pydantic import AfterValidator

from skimcoat.models.errors import InputError, quoted

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_LONGEST_NAME = 80


def _storable(text: str) -> str:
    if found := _UNSTORABLE.search(text):
        raise ValueError(f"U+{ord(found[0]):04X} is not a character of text")
    return text


Text = Annotated[str, AfterValidator(_storable)]


def read_name(name: str, what: str) -> str:
    """Names of people and projects, which are also parts of addresses."""
    name = name.strip()
    if not 0 < len(name) <= _LONGEST_NAME:
        raise InputError(f"A {what}'s name takes 1 to {_LONGEST_NAME} characters.")
    unfit = any(char in "/\\" or unicodedata.category(char) in ("Cc", "Cs", "Zl", "Zp") for char in name)
    if unfit or name in (".", ".."):
        raise InputError(
            f"{quoted(name)} cannot name a {what}: it becomes part of an address, "
            "so it cannot hold a slash or a control character, or be '.' or '..'."
        )
    return name


def fold(name: str) -> str:
    """Equal for names that a person would take to be the same."""
    return unicodedata.normalize("NFKC", _UNSTORABLE.sub("?", name).strip()).casefold()
