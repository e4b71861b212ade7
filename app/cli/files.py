"""The commands that work on files alone. Each imports what it needs, so that --help stays quick."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from skimcoat.app.cli.file_options import (
    ModelSpec,
    Multiple,
    Out,
    OutFormat,
    Resource,
    Scheme,
    TaskName,
    dash_as_stdout,
    say,
)
from skimcoat.app.cli.outputs import check_not_an_input
from skimcoat.app.library.forms import following_labels
from skimcoat.app.library.messages import items
from skimcoat.models.errors import InputError, quoted
from skimcoat.models.structures import Json, Record
from skimcoat.selection.all_cores import AllCores

if TYPE_CHECKING:
    from skimcoat.models.protocols import ReadOptions

_LABEL_FIGURES = ("precision", "recall", "f1")
_MOST_CONFUSIONS = 3

MinConfidence = Annotated[
    float | None, Option(help="Keep only the items with at least this confidence, from 0 to 1.")
]
PoolFormat = Annotated[str | None, Option(help="The pool's format, if it differs from --format.")]
Encoder = Annotated[
    str | None,
    Option(help="The model's encoder, by name or folder, if this machine has not used it before."),
]


@following_labels(say)
def convert(
    reading: "ReadOptions",
    source: Annotated[Path, Argument(metavar="IN")],
    out: Annotated[Path, Argument(metavar="OUT", callback=dash_as_stdout)],
    task_name: TaskName,
    labelled: Annotated[
        bool | None,
        Option("--labelled/--unlabelled", help="Treat items without spans as labelled, or drop all labels."),
    ] = None,
    role: Annotated[
        Literal["training", "evaluation"] | None,
        Option(help="Write only the training or the evaluation items, unmarked."),
    ] = None,
    out_format: OutFormat = None,
    scheme: Scheme = None,
    multiple: Multiple = None,
) -> None:
    """Write a file's items in another format."""
    from skimcoat.app.library.datasets import stream, write
    from skimcoat.models.formats import writer_for_path
    from skimcoat.models.tasks import get_task

    check_not_an_input(out, source)
    task = get_task(task_name, multiple=multiple)
    writer = writer_for_path(out, task, out_format, scheme)
    counts = Counter[str]()

    def counted() -> Iterator[Record]:
        for record in stream(source, task, replace(reading, labelled=labelled)):
            if role:
                if (record.extra.get("role") or "training") != role:
                    continue
                extra = {key: value for key, value in record.extra.items() if key not in ("role", "split")}
                record = replace(record, extra=extra)
            counts["items"] += 1
            counts["labels"] += record.label is not None
            yield record

    write(out, counted(), task, writer, scheme, say)
    say(f"Wrote {items(counts['items'])} to {out}, {counts['labels']:,} with a label.")


@following_labels(say)
def train(
    reading: "ReadOptions",
    file: Path,
    task_name: TaskName,
    out: Annotated[Path, Option(help="The model file to write.")],
    model: ModelSpec = None,
    resource: Resource = None,
    limit: Annotated[int | None, Option(min=1, help="Use only the first N items.")] = None,
    pool: Annotated[
        Path | None, Option(help="Unlabelled text to learn from. The model file keeps what it needs of it.")
    ] = None,
    pool_format: PoolFormat = None,
    multiple: Multiple = None,
) -> None:
    """Train a model on a file's labelled items."""
    from skimcoat.app.library import training
    from skimcoat.app.library.datasets import Dataset, format_of
    from skimcoat.models.files import LabelColumn
    from skimcoat.models.learners import get_learner
    from skimcoat.models.tasks import get_task

    if pool_format and not pool:
        raise InputError(
            "--pool-format describes a pool, and there is none. Add --pool FILE, or leave it out."
        )
    task = get_task(task_name, multiple=multiple)
    learner = get_learner(task, model)
    check_not_an_input(out, file, resource, pool)
    learner = learner.with_resource(training.read_resource(resource, learner))
    data = Dataset.read(file, task, reading)
    name, format = reading.label_column, format_of(file, task, reading)
    column = LabelColumn(format, name) if format and name else None
    first = replace(data, records=data.records[:limit])
    unlabelled = Dataset.read(pool, task, _for_pool(reading, pool_format)).records if pool else ()
    trained, count = training.train(task, learner, first, say, unlabelled, column)
    trained.write(out)
    beside = f", with a pool of {len(unlabelled):,}," if unlabelled and learner.uses_pool else ""
    say(f"Trained {learner.name} on {items(count)}{beside} and wrote {out}.")


def _for_pool(reading: "ReadOptions", pool_format: str | None) -> "ReadOptions":
    return replace(reading, format=pool_format or reading.format, labelled=False)


@following_labels(say)
def select(
    reading: "ReadOptions",
    task_name: TaskName,
    labelled: Annotated[Path, Option(help="The items labelled so far. The file may be empty.")],
    pool: Annotated[Path, Option(help="The items to choose from. Those that are labelled are left out.")],
    count: Annotated[int, Option(min=1, help="How many items to choose.")],
    out: Out,
    model: ModelSpec = None,
    resource: Resource = None,
    selector: Annotated[str | None, Option(help="NAME or NAME:key=value,…, or the task's default.")] = None,
    seed: Annotated[int, Option(min=0, help="The same seed gives the same choice.")] = 0,
    pool_format: PoolFormat = None,
    out_format: OutFormat = None,
    multiple: Multiple = None,
) -> None:
    """Choose the pool's items that are most worth labelling, best first."""
    from skimcoat.app.library import picking
    from skimcoat.app.library.datasets import Dataset, write
    from skimcoat.app.library.training import read_resource
    from skimcoat.models.formats import EmptyFileError, writer_for_path
    from skimcoat.models.learners import get_learner
    from skimcoat.models.tasks import get_task
    from skimcoat.selection.rounds import configure

    check_not_an_input(out, labelled, pool, resource)
    task = get_task(task_name, multiple=multiple)
    method = configure(task, model, selector, read_resource(resource, get_learner(task, model)))
    writer = writer_for_path(out, task, out_format)
    try:
        known = Dataset.read(labelled, task, replace(reading, labelled=True))
    except EmptyFileError:
        known = Dataset(str(labelled), [])
    offered = Dataset.read(pool, task, _for_pool(reading, pool_format))
    with AllCores() as cores:
        picks = picking.select(method, known, offered, count, seed, say, cores)
    write(out, picks, task, writer, None, say)
    say(f"Wrote {items(len(picks))} of the pool's {len(offered.records):,} to {out}.")


@following_labels(say)
def score(
    reading: "ReadOptions",
    gold: Path,
    predicted: Path,
    task_name: TaskName,
    max_length: Annotated[int | None, Option(min=1, help="Score only items of at most N tokens.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print the figures as one JSON object.")] = False,
    by: Annotated[
        str | None, Option(metavar="FIELD", help="Also score each value of this metadata field of GOLD.")
    ] = None,
    by_label: Annotated[
        bool, Option("--by-label", help="Also give each label's scores, and what it is confused with.")
    ] = False,
    multiple: Multiple = None,
) -> None:
    """Score predicted labels against gold ones for the same items."""
    from skimcoat.app.library import scoring
    from skimcoat.app.library.datasets import Dataset
    from skimcoat.models.tasks import get_task

    task = get_task(task_name, multiple=multiple)
    options = replace(reading, labelled=True)
    references, predictions = Dataset.read(gold, task, options), Dataset.read(predicted, task, options)
    figures = scoring.score(task, references, predictions, max_length, say, by=by, with_labels=by_label)
    if as_json:
        typer.echo(json.dumps(figures))
        return
    split = figures.pop("by", None)
    labels, confusions = figures.pop("labels", []), figures.pop("confusions", [])
    width = max(12, *map(len, figures))
    for name, value in figures.items():
        typer.echo(f"{name:<{width}} {value:{'.2f' if isinstance(value, float) else ''}}")
    if labels:
        _print_labels(labels, confusions)
    if split:
        _print_split(**split)


def _print_split(field: str, values: list[Json], other: Json, missing: Json) -> None:
    rows = [(quoted(each["value"]), each) for each in values]
    rows += [(f"{other['values']:,} rarer", other)] if other else []
    rows += [("without it", missing)] if missing else []
    width = max(len(field), *(len(title) for title, _ in rows))
    typer.echo(f"\n{field:<{width}}    items   score")
    for title, each in rows:
        typer.echo(f"{title:<{width}} {each['items']:>8} {each['score']:>7.2f}")


def _print_labels(labels: list[Json], confusions: list[Json]) -> None:
    width = max(len("label"), *(len(each["label"]) for each in labels))
    typer.echo(f"\n{'label':<{width}}   gold  precision  recall      F1  taken for")
    for each in labels:
        precision, recall, f1 = ("–" if each[key] is None else f"{each[key]:.2f}" for key in _LABEL_FIGURES)
        errors = [cell for cell in confusions if cell["gold"] == each["label"] != cell["predicted"]]
        others = (f"{cell['predicted'] or 'nothing'} ({cell['count']})" for cell in errors[:_MOST_CONFUSIONS])
        row = f"{each['label']:<{width}} {each['gold']:>6} {precision:>10} {recall:>7} {f1:>7}"
        typer.echo(f"{row}  {', '.join(others)}".rstrip())


def predict(
    reading: "ReadOptions",
    model: Path,
    file: Path,
    out: Out,
    min_confidence: MinConfidence = None,
    encoder: Encoder = None,
    out_format: OutFormat = None,
    scheme: Scheme = None,
) -> None:
    """Label a file's items with a model, in place of their labels. A parser keeps a tree's tags."""
    from skimcoat.app.library import prediction, training
    from skimcoat.app.library.datasets import write
    from skimcoat.models.confidence import check_threshold
    from skimcoat.models.formats import writer_for_path

    check_not_an_input(out, model, file)
    check_threshold(min_confidence)
    trained = training.read_model(model, say, encoder)
    task = trained.saved.task
    writer = writer_for_path(out, task, out_format, scheme)
    records = prediction.read_for(trained, file, replace(reading, labelled=False), say).records
    with AllCores() as cores:
        kept = prediction.predict(
            trained, records, min_confidence, say, reading.label_column, reading.tokeniser, cores
        )
    write(out, kept, task, writer, scheme, say)
    _say_kept(len(kept), len(records), min_confidence)
    lines = [record.line for record in kept if record.label is None]
    say(f"Wrote predictions for {items(len(kept) - len(lines))} to {out}.")
    if lines:
        say(
            f"Wrote {items(len(lines))} without a label, from {file}, line {lines[0]}. "
            "The model has none to give, as for a sentence that is too long for it."
        )


def rate(
    reading: "ReadOptions",
    model: Path,
    file: Path,
    out: Out,
    min_confidence: MinConfidence = None,
    encoder: Encoder = None,
    out_format: OutFormat = None,
    scheme: Scheme = None,
) -> None:
    """Give a model's confidence in each of a file's own labels."""
    from skimcoat.app.library import prediction, training
    from skimcoat.app.library.datasets import write
    from skimcoat.models.confidence import check_threshold, is_prediction
    from skimcoat.models.formats import writer_for_path
    from skimcoat.models.protocols import Holds

    check_not_an_input(out, model, file)
    check_threshold(min_confidence)
    trained = training.read_model(model, say, encoder)
    saved = trained.saved
    writer = writer_for_path(out, saved.task, out_format, scheme)
    data = prediction.read_for(trained, file, replace(reading, labelled=True), say)
    with AllCores() as cores:
        kept, found = prediction.rate(saved, data, min_confidence, say, cores)
    write(out, kept, saved.task, writer, scheme, say)
    mean = sum(rating.confidence or 0 for rating in found) / len(found)
    say(f"Rated the labels of {items(len(found))}, with a mean confidence of {mean:.2f}.")
    _say_kept(len(kept), len(data.records), min_confidence)
    say(f"Wrote {items(len(kept))} to {out}.")
    if Holds.CONFIDENCE not in writer.holds and not all(map(is_prediction, kept)):
        say(f"The format {writer.name} has no place for a confidence. To see each item's, write JSONL.")


def _say_kept(kept: int, total: int, min_confidence: float | None) -> None:
    if min_confidence is not None:
        say(f"Kept {kept:,} of {items(total)}, with a confidence of at least {min_confidence:g}.")
