"""The commands that run a model file over a file's items."""

from pathlib import Path
from typing import Annotated

from typer import Option

from skimcoat.app.cli.file_options import (
    Encoding,
    InFormat,
    LabelColumn,
    Out,
    OutFormat,
    Scheme,
    TextColumn,
    reading,
    say,
)
from skimcoat.app.library.messages import items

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
    from skimcoat.app.library import prediction, training
    from skimcoat.app.library.datasets import note_lost_marks
    from skimcoat.models.confidence import check_threshold
    from skimcoat.models.formats import read_file, write_file, writer_for_path
    from skimcoat.models.formats.conllu import aim

    check_threshold(min_confidence)
    saved = training.read_model(model).saved
    writer = writer_for_path(out, saved.task, out_format, scheme)
    records = read_file(
        file, saved.task, reading(format, encoding, label_column, text_column, labelled=False)
    )
    kept = prediction.predict(saved, [aim(record, label_column) for record in records], min_confidence)
    write_file(out, kept, saved.task, writer.name, scheme)
    _say_kept(len(kept), len(records), min_confidence)
    lines = [record.line for record in kept if record.label is None]
    say(f"Wrote predictions for {items(len(kept) - len(lines))} to {out}.")
    if lines:
        say(
            f"Wrote {items(len(lines))} without a label, from {file}, line {lines[0]}. "
            "The model has none to give, as for a sentence that is too long for it."
        )
    note_lost_marks(len(kept) - len(lines), writer.name, say)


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
    from skimcoat.app.library import prediction, training
    from skimcoat.app.library.datasets import WITH_MARKS, Dataset, note_lost_marks
    from skimcoat.models.confidence import check_threshold, is_prediction
    from skimcoat.models.formats import write_file, writer_for_path

    check_threshold(min_confidence)
    saved = training.read_model(model).saved
    writer = writer_for_path(out, saved.task, out_format, scheme)
    data = Dataset.read(file, saved.task, reading(format, encoding, label_column, text_column, labelled=True))
    kept, found = prediction.rate(saved, data, min_confidence, say)
    write_file(out, kept, saved.task, writer.name, scheme)
    mean = sum(rating.confidence or 0 for rating in found) / len(found)
    say(f"Rated the labels of {items(len(found))}, with a mean confidence of {mean:.2f}.")
    _say_kept(len(kept), len(data.records), min_confidence)
    say(f"Wrote {items(len(kept))} to {out}.")
    if writer.name not in WITH_MARKS:
        say(f"The format {writer.name} has no place for a confidence. To see each item's, write JSONL.")
    note_lost_marks(sum(map(is_prediction, kept)), writer.name, say)


def _say_kept(kept: int, total: int, least: float | None) -> None:
    if least is not None:
        say(f"Kept {kept:,} of {items(total)}, with a confidence of at least {least:g}.")
