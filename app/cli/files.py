"""The commands that work on files alone. Each imports what it needs, so that --help stays quick."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from skimcoat.app.cli.file_options import (
    Encoding,
    InFormat,
    LabelColumn,
    OutFormat,
    Scheme,
    TextColumn,
    reading,
)
from skimcoat.models.errors import InputError
from skimcoat.models.structures import Record

if TYPE_CHECKING:
    from skimcoat.models.corpus import Corpus
    from skimcoat.models.protocols import Learner, Task

TaskName = Annotated[str, Option("--task", help="attachment, tags, spans or brackets.")]
ModelSpec = Annotated[str | None, Option(help="NAME or NAME:key=value. By default, the task's own.")]
Out = Annotated[Path, Option(help="The file to write. Its suffix gives the format.")]
Resource = Annotated[Path | None, Option(help="A UTF-8 file for the model, such as a parser's head rules.")]
WITH_MARKS = ("jsonl", "csv", "tsv", "conllu")
"""The formats that have a place for `predicted_by` and `confidence`."""


def convert(
    source: Annotated[Path, Argument(metavar="IN")],
    out: Annotated[Path, Argument(metavar="OUT")],
    task_name: TaskName,
    labelled: Annotated[
        bool | None,
        Option("--labelled/--unlabelled", help="Take the labels as meant, even if all are O, or drop them."),
    ] = None,
    format: InFormat = None,
    out_format: OutFormat = None,
    scheme: Scheme = None,
    encoding: Encoding = None,
    label_column: LabelColumn = None,
    text_column: TextColumn = None,
) -> None:
    """Write a file's items in another format."""
    from skimcoat.models.confidence import is_prediction, without_prediction
    from skimcoat.models.formats import stream_file, write_file, writer_for_path
    from skimcoat.models.tasks import get_task

    task = get_task(task_name)
    options = reading(format, encoding, label_column, text_column, labelled)
    writer = writer_for_path(out, task, out_format, scheme)
    counts = Counter[str]()

    def unlabelled(record: Record) -> Record:
        extra = without_prediction(record.extra) if is_prediction(record) else record.extra
        return replace(record, label=None, extra=extra)

    def counted() -> Iterator[Record]:
        records = stream_file(source, task, options)
        for record in map(unlabelled, records) if labelled is False else records:
            counts["items"] += 1
            counts["labels"] += record.label is not None
            counts["predictions"] += is_prediction(record)
            yield record

    write_file(out, counted(), task, writer.name, scheme)
    say(f"Wrote {items(counts['items'])} to {out}, {counts['labels']:,} with a label.")
    say_unmarked(counts["predictions"], writer.name)


def train(
    file: Path,
    task_name: TaskName,
    out: Annotated[Path, Option(help="The model file to write.")],
    model: ModelSpec = None,
    resource: Resource = None,
    limit: Annotated[int | None, Option(min=1, help="Use only the first N items.")] = None,
    format: InFormat = None,
    encoding: Encoding = None,
    label_column: LabelColumn = None,
    text_column: TextColumn = None,
) -> None:
    """Train a model on a file's labelled items."""
    from skimcoat.models.files import dump_model
    from skimcoat.models.formats import read_file, replacing
    from skimcoat.models.learners import get_learner
    from skimcoat.models.tasks import get_task

    task = get_task(task_name)
    learner = get_learner(task, model)
    if out.resolve() == file.resolve():
        raise InputError(f"--out would replace {file} with the model. Give the model a file of its own.")
    learner = learner.with_resource(read_resource(resource, learner))
    records = read_file(file, task, reading(format, encoding, label_column, text_column, labelled=None))
    training = for_training(records[:limit], file, take_filtered=True)
    if not training:
        raise InputError(f"{file} has no labelled training items. Are --format and --label-column right?")
    check_labels(training, file, task, learner)
    known = _corpus(training), [record.label for record in training]
    trained = learner.fit(task, *known)
    with replacing(out) as stream:
        stream.write(dump_model(task, learner, trained, *known))
    say(f"Trained {learner.name} on {items(len(training))} and wrote {out}.")


def select(
    task_name: TaskName,
    labelled: Annotated[Path, Option(help="The items labelled so far. The file may be empty.")],
    pool: Annotated[Path, Option(help="The items to choose from. Their labels are ignored.")],
    count: Annotated[int, Option(min=1, help="How many items to choose.")],
    out: Out,
    model: ModelSpec = None,
    resource: Resource = None,
    selector: Annotated[
        str | None, Option(help="NAME or NAME:key=value. By default, the task's own.")
    ] = None,
    seed: Annotated[int, Option(min=0, help="The same seed gives the same choice.")] = 0,
    format: InFormat = None,
    pool_format: Annotated[
        str | None, Option(help="The pool's format, if --format is not right for it.")
    ] = None,
    out_format: OutFormat = None,
    encoding: Encoding = None,
    label_column: LabelColumn = None,
    text_column: TextColumn = None,
) -> None:
    """Choose the pool's items that are most worth labelling, best first."""
    from numpy.random import default_rng

    from skimcoat.models.formats import EmptyFileError, read_file, write_file, writer_for_path
    from skimcoat.models.learners import get_learner
    from skimcoat.models.tasks import get_task
    from skimcoat.selection.rounds import configure, run_round

    task = get_task(task_name)
    method = configure(task, model, selector, read_resource(resource, get_learner(task, model)))
    writer = writer_for_path(out, task, out_format)
    try:
        known = read_file(labelled, task, reading(format, encoding, label_column, text_column, labelled=True))
    except EmptyFileError:
        known = []
    training = for_training(known, labelled, take_filtered=True)
    check_labels(training, labelled, task, method.learner)
    offered = read_file(
        pool, task, reading(pool_format or format, encoding, label_column, text_column, labelled=False)
    )
    labels = [record.label for record in training]
    size = min(count, len(offered))
    done = run_round(
        method, _corpus(training), labels, _corpus(offered), batch_size=size, rng=default_rng(seed)
    )
    picks = [_to_label(offered[pick.index], pick.reasons) for pick in done.picks[:size]]
    write_file(out, picks, task, writer.name)
    say(f"Wrote {items(len(picks))} of the pool's {len(offered):,} to {out}.")


def read_resource(path: Path | None, learner: "Learner") -> str:
    """Checked here, where an error can name the file."""
    if path is None:
        return ""
    try:
        text = path.read_text("utf-8-sig")
        learner.with_resource(text)
    except UnicodeError:
        raise InputError(f"{path}: This is not UTF-8 text. Save it as UTF-8.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return text


def _corpus(records: Sequence[Record]) -> "Corpus":
    from skimcoat.models.corpus import Corpus

    return Corpus.of(record.sentence for record in records)


def without_predictions(
    records: Sequence[Record], file: Path, *, take_filtered: bool = False
) -> list[Record]:
    from skimcoat.models.confidence import is_filtered, is_prediction

    kept = [each for each in records if not is_prediction(each) or (take_filtered and is_filtered(each))]
    if len(kept) < len(records):
        say(
            f"Left out {items(len(records) - len(kept))} labelled by a model in {file}. "
            "Remove predicted_by from those that people have checked"
            + (", or keep the reliable ones with --min-confidence." if take_filtered else ".")
        )
    if taken := sum(map(is_prediction, kept)):
        say(f"Took {items(taken)} labelled by a model and kept by --min-confidence in {file}.")
    return kept


def for_training(records: Sequence[Record], file: Path, *, take_filtered: bool = False) -> list[Record]:
    records = without_predictions(records, file, take_filtered=take_filtered)
    labelled = [record for record in records if record.label is not None]
    training = [record for record in labelled if record.extra.get("role") != "evaluation"]
    if len(labelled) < len(records):
        say(f"Left out {items(len(records) - len(labelled))} with no label in {file}.")
    if len(training) < len(labelled):
        say(f"Left out {items(len(labelled) - len(training))} reserved for evaluation in {file}.")
    return training


def check_labels(records: Sequence[Record], file: Path, task: "Task", learner: "Learner") -> None:
    """Refuse partial labels, unless the learner takes them."""
    from skimcoat.models.tasks import get_task, task_for

    for record in records:
        try:
            task_for(task, learner).codec.check_complete(record.label)
        except InputError as error:
            other = get_task(task.public_name, partial=True).default_model
            raise InputError(
                f"{file}, line {record.line}: {error} The model {learner.name} needs one. "
                f"Add it, or use the model {other}, which does not."
            ) from None


def _to_label(record: Record, reasons: Sequence[str]) -> Record:
    """Without its label, or the file's other columns, from which the label could be read off."""
    from skimcoat.models.confidence import without_prediction

    dropped = ("conllu", "columns")
    extra = {key: value for key, value in without_prediction(record.extra).items() if key not in dropped}
    if record.label is not None and record.sentence.tags == record.label:
        del extra["tags"]
    return replace(record, label=None, extra=extra | {"reasons": list(reasons)})


def say_unmarked(predictions: int, format: str) -> None:
    if predictions and format not in WITH_MARKS:
        say(
            f"The format {format} cannot mark a model's labels, so {items(predictions)} will pass for "
            "people's work. JSONL keeps the mark and the confidence."
        )


def items(count: int) -> str:
    return "1 item" if count == 1 else f"{count:,} items"


def say(message: str) -> None:
    typer.echo(message, err=True)
