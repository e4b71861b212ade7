"""A model's labels and confidences on records: predict, mark and filter."""

from collections.abc import Sequence
from dataclasses import replace

from skimcoat.app.library.datasets import Dataset
from skimcoat.app.library.messages import Notify, items
from skimcoat.models.confidence import PREDICTED_BY, Rating, ratings
from skimcoat.models.errors import InputError, Option
from skimcoat.models.files import SavedModel
from skimcoat.models.structures import Record
from skimcoat.models.tasks import partial_form


def mark_and_filter(
    records: Sequence[Record], found: Sequence[Rating], min_confidence: float | None, predicted_by: str = ""
) -> list[Record]:
    """The records whose rating reaches the threshold, each with that rating's label and confidence.

    It takes ratings and no model, since the service keeps its models in another process.
    """
    mark = {PREDICTED_BY: predicted_by} if predicted_by else {}
    return [
        replace(record, label=rating.label, extra=rating.noted({**record.extra, **mark}, min_confidence))
        for record, rating in zip(records, found, strict=True)
        if rating.reaches(min_confidence)
    ]


def predict(saved: SavedModel, records: Sequence[Record], min_confidence: float | None) -> list[Record]:
    found = ratings(saved.model, [record.sentence for record in records])
    return mark_and_filter(records, found, min_confidence, saved.learner.name)


def rate(
    saved: SavedModel, data: Dataset, min_confidence: float | None, notify: Notify
) -> tuple[list[Record], list[Rating]]:
    """The records whose own labels the model trusts enough, and the ratings of all the labels."""
    labelled = [record for record in data.records if record.label is not None]
    if not labelled:
        raise InputError(
            f"{data.name} has no labels to rate. If they are elsewhere, give ",
            Option("label_column"),
            ". For the model's own labels, use predict.",
        )
    if missing := [data.position(record) for record in data.records if record.label is None]:
        notify(f"Gave confidence 0 to {items(len(missing))} with no label in {data.name}, from {missing[0]}.")
    _note_unnamed(saved, data, notify)
    found = ratings(saved.model, [each.sentence for each in labelled], [each.label for each in labelled])
    rest = iter(found)
    every = [Rating(None, 0.0) if record.label is None else next(rest) for record in data.records]
    return mark_and_filter(data.records, every, min_confidence), found


def _note_unnamed(saved: SavedModel, data: Dataset, notify: Notify) -> None:
    task, learner, _ = saved
    if (partial := partial_form(task)) and partial.name not in learner.tasks:
        named, unnamed = task.codec.naming(record.label for record in data.records)
        if unnamed:
            notify(
                f"No label on {unnamed:,} of the {named + unnamed:,} phrases in {data.name}, which "
                f"{learner.name} counts as wrong. To rate the brackets alone, "
                f"train a {partial.default_model} model."
            )
