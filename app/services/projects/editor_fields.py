"""The fields of an item that its annotators are shown. There are none until a lead names some."""

from collections.abc import Iterable, Mapping, Sequence

from skimcoat.models.errors import InputError, quoted
from skimcoat.models.metadata import PREFIX, metadata_of
from skimcoat.models.structures import Json

MOST_FIELDS = 20
LONGEST_NAME = 200
LONGEST_VALUE = 1000
OWN_COLUMNS = ("document", "source_id")


def read_field_names(given: Iterable[str]) -> list[str]:
    names = list(dict.fromkeys(name for name in given if name.strip()))
    if len(names) > MOST_FIELDS:
        raise InputError(f"{len(names):,} fields to show where the limit is {MOST_FIELDS}.")
    if long := next((name for name in names if len(name) > LONGEST_NAME), None):
        raise InputError(f"A field's name takes at most {LONGEST_NAME} characters, unlike {quoted(long)}.")
    return names


def shown_fields(names: Sequence[str], row: Mapping[str, Json]) -> dict[str, str]:
    """In the lead's order. `row` has an item's `document`, `source_id` and `extra`.

    What a record keeps of labels and suggestions is no metadata, so no name can reach it.
    """
    values = _fields(row) if names else {}
    found = {name: values.get(name) or values.get(name.removeprefix(PREFIX)) for name in names}
    return {name: _shortened(text) for name, text in found.items() if text}


def _fields(row: Mapping[str, Json]) -> dict[str, str]:
    own = {name: str(row[name]) for name in OWN_COLUMNS if row[name] is not None}
    return {name: ", ".join(values) for name, values in metadata_of(row["extra"]).items()} | own


def _shortened(text: str) -> str:
    return text if len(text) <= LONGEST_VALUE else f"{text[: LONGEST_VALUE - 1]}…"
