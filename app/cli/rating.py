"""The commands that run a model file over a file's items."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from skimcoat.app.cli.file_options import (
    Encoding,
    InFormat,
    LabelColumn,
    OutFormat,
    Scheme,
    TextColumn,
    reading,
)
from skimcoat.app.cli.files import WITH_MARKS, Out, items, say, say_unmarked
from skimcoat.models.errors import InputError
from skimcoat.models.structures import Record

if TYPE_CHECKING:
    from skimcoat.models.confidence import Rating
    from skimcoat.models.files import SavedModel
    from skimcoat.models.protocols import Learner, Task

MinConfidence = Annotated[
    float | None, Option(help="Keep only the items with at least this confidence, from 0 to 1.")
]


def predict(
    model: Path,
    file: Path,
    out: Out,
    min_confidence: MinConfidence = None,
    format: InFormat = None,
    out_format: OutFormat = None,
    scheme: Scheme = None,
    encoding: Encoding = None,
    label_column: LabelColumn = None,
    text_column: TextColumn = None,
) -> None:
    """Label a file's items with a model, in place of any labels that they have."""
    from skimcoat.models.confidence import PREDICTED_BY, check_threshold, ratings
    from skimcoat.models.formats import read_file, write_file, writer_for_path
    from skimcoat.models.formats.conllu import aim

    check_threshold(min_confidence, "--min-confidence")
    task, learner, trained = _load(model)
    writer = writer_for_path(out, task, out_format, scheme)
    records = read_file(file, task, reading(format, encoding, label_column, text_column, labelled=False))
    mark = {PREDICTED_BY: learner.name}
    records = [aim(replace(record, extra={**record.extra, **mark}), label_column) for record in records]
    kept = _reliable(records, ratings(trained, [record.sentence for record in records]), min_confidence)
    write_file(out, kept, task, writer.name, scheme)
    _say_kept(len(kept), len(records), min_confidence)
    lines = [record.line for record in kept if record.label is None]
    say(f"Wrote predictions for {items(len(kept) - len(lines))} to {out}.")
    if lines:
        say(
            f"Wrote {items(len(lines))} without a label, from {file}, line {lines[0]}. "
            "The model has none to give, as for a sentence that is too long for it."
        )
    say_unmarked(len(kept) - len(lines), writer.name)


def rate(
    model: Path,
    file: Path,
    out: Out,
    min_confidence: MinConfidence = None,
    format: InFormat = None,
    out_format: OutFormat = None,
    scheme: Scheme = None,
    encoding: Encoding = None,
    label_column: LabelColumn = None,
    text_column: TextColumn = None,
) -> None:
    """Give a model's confidence in each of a file's own labels."""
    from skimcoat.models.confidence import Rating, check_threshold, is_prediction, ratings
    from skimcoat.models.formats import read_file, write_file, writer_for_path

    check_threshold(min_confidence, "--min-confidence")
    task, learner, trained = _load(model)
    writer = writer_for_path(out, task, out_format, scheme)
    records = read_file(file, task, reading(format, encoding, label_column, text_column, labelled=True))
    labelled = _labelled(records, file)
    _say_unnamed(labelled, file, task, learner)
    found = ratings(trained, [each.sentence for each in labelled], [each.label for each in labelled])
    rest = iter(found)
    every = [Rating(None, 0.0) if record.label is None else next(rest) for record in records]
    kept = _reliable(records, every, min_confidence)
    write_file(out, kept, task, writer.name, scheme)
    mean = sum(rating.confidence or 0 for rating in found) / len(found)
    say(f"Rated the labels of {items(len(found))}, with a mean confidence of {mean:.2f}.")
    _say_kept(len(kept), len(records), min_confidence)
    say(f"Wrote {items(len(kept))} to {out}.")
    if writer.name not in WITH_MARKS:
        say(f"The format {writer.name} has no place for a confidence. To see each item's, write JSONL.")
    say_unmarked(sum(map(is_prediction, kept)), writer.name)


def _load(model: Path) -> "SavedModel":
    from skimcoat.models.files import load_model

    try:
        return load_model(model.read_bytes())
    except InputError as error:
        raise InputError(f"{model}: {error}") from None


def _labelled(records: Sequence[Record], file: Path) -> list[Record]:
    lines = [record.line for record in records if record.label is None]
    if len(lines) == len(records):
        raise InputError(
            f"{file} has no labels to rate. If they are elsewhere, give --label-column. "
            "For the model's own labels, use predict."
        )
    if lines:
        say(f"Gave confidence 0 to {items(len(lines))} with no label in {file}, from line {lines[0]}.")
    return [record for record in records if record.label is not None]


def _say_unnamed(records: Sequence[Record], file: Path, task: "Task", learner: "Learner") -> None:
    from skimcoat.models.tasks import partial_form

    if (partial := partial_form(task)) and partial.name not in learner.tasks:
        named, unnamed = task.codec.naming(record.label for record in records)
        if unnamed:
            say(
                f"No label on {unnamed:,} of the {named + unnamed:,} phrases in {file}, which {learner.name} "
                f"counts as wrong. To rate the brackets alone, train a {partial.default_model} model."
            )


def _reliable(records: Sequence[Record], found: Sequence["Rating"], least: float | None) -> list[Record]:
    return [
        Record(record.tokens, rating.label, record.id, rating.noted(record.extra, least), record.line)
        for record, rating in zip(records, found, strict=True)
        if rating.reaches(least)
    ]


def _say_kept(kept: int, total: int, least: float | None) -> None:
    if least is not None:
        say(f"Kept {kept:,} of {items(total)}, with a confidence of at least {least:g}.")
