"""One set of keys for all the records of a release, as tools that read JSONL as a table require."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

from skimcoat.app.services.exchange.release.fields import LAYOUT_KEYS
from skimcoat.models.structures import Json, Record


class Shape:
    def __init__(self, records: Iterable[Record]) -> None:
        self.types: dict[str, set[type]] = defaultdict(set)
        """Of each further key's values, without null."""
        self._blank: dict[str, Json] = {}
        for record in records:
            extra = _without_layout(record.extra)
            _add_keys(self._blank, extra)
            for key, value in extra.items():
                self.types[key].update(() if value is None else [type(value)])

    def fitted(self, record: Record) -> Record:
        """A missing value is null, but not among strings: a split with only nulls would get another type."""
        extra = _filled(self._blank, _without_layout(record.extra))
        stand_ins = {"text": " ".join(record.tokens), "source_id": record.id}
        for key, types in self.types.items():
            if extra[key] is None and str in types:
                extra[key] = stand_ins.get(key, "")
        if str in self.types["source_id"]:
            extra["source_id"] = str(extra["source_id"])
        return replace(record, extra=extra)


def _without_layout(extra: Mapping[str, Json]) -> dict[str, Json]:
    return {key: value for key, value in extra.items() if key not in LAYOUT_KEYS}


def _add_keys(blank: dict[str, Json], values: Mapping[str, Json]) -> None:
    for key, value in values.items():
        if isinstance(value, dict):
            blank[key] = blank.get(key) or {}
            _add_keys(blank[key], value)
        else:
            blank.setdefault(key, None)


def _filled(blank: Mapping[str, Json], values: Mapping[str, Json]) -> dict[str, Json]:
    filled = {}
    for key, inner in blank.items():
        value = values.get(key)
        filled[key] = _filled(inner, value or {}) if inner and isinstance(value, dict | None) else value
    return filled
