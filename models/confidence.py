"""The further keys that say where a record's label came from, and how far it can be relied on."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from skimcoat.models.corpus import Corpus
from skimcoat.models.errors import InputError
from skimcoat.models.protocols import Model
from skimcoat.models.structures import Json, Label, Record, Sentence

PREDICTED_BY, CONFIDENCE, MIN_CONFIDENCE = KEYS = ("predicted_by", "confidence", "min_confidence")
_DECIMALS = 4
_FIGURE = re.compile(r"[01]\.[0-9]+")


class Rating(NamedTuple):
    label: Label | None
    confidence: float
    """Rounded as it is written, so that a threshold keeps what a reader of the file would."""

    def reaches(self, least: float | None) -> bool:
        return least is None or self.confidence >= least

    def noted(self, extra: Mapping[str, Json], least: float | None) -> dict[str, Json]:
        """A record's further keys, with this rating in place of any earlier one."""
        kept = {key: value for key, value in extra.items() if key != MIN_CONFIDENCE}
        return kept | {CONFIDENCE: self.confidence} | ({} if least is None else {MIN_CONFIDENCE: least})


def ratings(model: Model, sentences: list[Sentence], labels: list[Label] | None = None) -> list[Rating]:
    """Of these labels, or else of the model's own."""
    rated = model.rate(Corpus.of(sentences), labels)
    return list(map(Rating, rated.labels, rated.confidence.round(_DECIMALS).tolist()))


def check_threshold(least: float | None, option: str) -> None:
    if least is not None and not 0 <= least <= 1:
        example = f"For {least:g}%, give {least / 100:g}" if 1 < least <= 100 else "Give a number such as 0.9"
        raise InputError(f"{option} is {least:g}, but a confidence runs from 0 to 1. {example}.")


def as_figure(text: str) -> float | str:
    """A confidence from a format that has only text. Anything else stays as it was written."""
    return float(text) if _FIGURE.fullmatch(text) else text


def is_prediction(record: Record) -> bool:
    return record.label is not None and bool(record.extra.get(PREDICTED_BY))


def is_filtered(record: Record) -> bool:
    """Whether someone chose to rely on it, by setting a threshold that it passed."""
    return record.extra.get(MIN_CONFIDENCE) is not None


def without_prediction(extra: Mapping[str, Json]) -> dict[str, Json]:
    """For a record that loses a model's label. Any other keeps its confidence, which may be the user's."""
    dropped = ("prediction", *(KEYS if extra.get(PREDICTED_BY) else [PREDICTED_BY]))
    return {key: value for key, value in extra.items() if key not in dropped}
