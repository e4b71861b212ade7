"""Each label's key, colour and description. A key or a colour is given once, and only a lead changes it."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from string import ascii_lowercase
from typing import Annotated

import regex
from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from typing_extensions import TypedDict

from skimcoat.app.services.projects.label_sets import check_names
from skimcoat.app.services.text import Text
from skimcoat.models.errors import InputError, quoted

COLOURS = (
    *("#3b82d6", "#2f9e55", "#dd6b2f", "#a95fc9", "#13a0ad", "#a8920f"),
    *("#d9557a", "#7a72dd", "#15a088", "#c77f0a", "#c857a6", "#76992a"),
)
LONGEST_DESCRIPTION = 500

# Letters that a single key types, which leaves out the scripts that need an input method.
_LETTER = r"(?![\p{Han}\p{Hangul}\p{Hiragana}\p{Katakana}\p{Ethiopic}\p{Lm}])\p{L}"


class Details(TypedDict):
    key: str | None
    """None where no key was free."""
    colour: str
    description: str


def _read_key(typed: str) -> str:
    if not regex.fullmatch(f"({_LETTER}|[0-9])?", key := typed.strip().lower()):
        raise InputError(f"A label's key is one letter or digit, not {quoted(typed)}")
    return key


class DetailChange(BaseModel):
    """What is left out stays as it is."""

    model_config = ConfigDict(extra="forbid")

    key: Annotated[Text, AfterValidator(_read_key)] | None = Field(
        None, description="One letter or digit. An empty string asks for a free one."
    )
    colour: str | None = Field(None, pattern="^#[0-9a-fA-F]{6}$", description="As #rrggbb.")
    description: Text | None = Field(None, max_length=LONGEST_DESCRIPTION)


def completed(
    labels: Sequence[str], stored: Mapping[str, Details], changes: Mapping[str, DetailChange] | None = None
) -> dict[str, Details]:
    """The details of just these labels. One that is new, or asks for a key, gets a free one."""
    changes = changes or {}
    check_names(changes, labels)
    values = {
        name: {
            **stored.get(name, {}),
            **(changes[name].model_dump(exclude_none=True) if name in changes else {}),
        }
        for name in labels
    }
    keys = _keys({name: each.get("key", "") for name, each in values.items()})
    uses = Counter(each.get("colour") for each in values.values())
    details = {}
    for name, each in values.items():
        if "colour" not in each:
            each["colour"] = min(COLOURS, key=uses.__getitem__)
            uses[each["colour"]] += 1
        details[name] = Details(
            key=keys[name], colour=each["colour"], description=each.get("description", "")
        )
    return details


def _keys(wanted: Mapping[str, str | None]) -> dict[str, str | None]:
    """An empty key becomes the name's initial if that is free, or another of its letters, or any."""
    owners: dict[str, str] = {}
    for name, key in wanted.items():
        if key and owners.setdefault(key, name) != name:
            raise InputError(
                f"{quoted(owners[key])} and {quoted(name)} cannot both have the key {quoted(key)}. "
                "Give one of them another."
            )
    keys = {name: key or None for name, key in wanted.items()}
    digits = dict(zip(wanted, "123456789", strict=False))
    offers: Iterable[Callable[[str], Iterable[str]]] = (
        lambda name: _letters(name)[:1],
        _letters,
        lambda name: digits.get(name, ""),
        lambda _: ascii_lowercase,
    )
    for offer in offers:
        for name in (name for name in wanted if wanted[name] == "" and not keys[name]):
            if free := next((key for key in offer(name) if key not in owners), None):
                keys[name], owners[free] = free, name
    return keys


def _letters(name: str) -> list[str]:
    return regex.findall(_LETTER, name.lower())


def for_label_set(
    labels: Sequence[str],
    current: Mapping[str, Details],
    stored: Mapping[str, Details],
    changes: Mapping[str, DetailChange] | None = None,
) -> dict[str, Details]:
    """What to store when the set becomes `labels`.

    A label that leaves the set keeps its details, in case an undo brings it back. Its key is free meanwhile.
    """
    kept = {**stored, **current}
    taken = {current[name]["key"] for name in labels if name in current}
    taken |= {change.key for change in (changes or {}).values()}
    for name in labels:
        if name in stored and name not in current:
            if kept[name]["key"] in taken:
                kept[name] = {**kept[name], "key": ""}
            taken.add(kept[name]["key"])
    return kept | completed(labels, kept, changes)
