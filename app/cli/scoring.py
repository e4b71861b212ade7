"""`skimcoat score`: one file's labels against another's."""

import json
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from skimcoat.app.cli.file_options import Encoding, InFormat, LabelColumn, TextColumn, reading
from skimcoat.app.cli.files import TaskName, items, say
from skimcoat.models.errors import InputError, quoted
from skimcoat.models.structures import Label, Record
from skimcoat.models.trees.spelling import escape

if TYPE_CHECKING:
    from skimcoat.models.protocols import Task


def score(
    gold: Path,
    predicted: Path,
    task_name: TaskName,
    max_length: Annotated[int | None, Option(min=1, help="Score only items of at most N tokens.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print the figures as one JSON object.")] = False,
    format: InFormat = None,
    encoding: Encoding = None,
    label_column: LabelColumn = None,
    text_column: TextColumn = None,
) -> None:
    """Score predicted labels against gold ones for the same items."""
    from skimcoat.models.confidence import is_filtered, is_prediction
    from skimcoat.models.formats import read_file
    from skimcoat.models.scoring import evaluate
    from skimcoat.models.tasks import get_task

    task = get_task(task_name)
    options = reading(format, encoding, label_column, text_column, labelled=True)
    right, guessed = read_file(gold, task, options), read_file(predicted, task, options)
    if all(is_filtered(record) for record in guessed):
        right = _kept_part(right, guessed, predicted)
    _check_same_items(right, guessed, gold, predicted)
    short = [
        index for index, record in enumerate(right) if not max_length or len(record.tokens) <= max_length
    ]
    if not short:
        raise InputError(f"No item of {gold} is within --max-length {max_length}.")
    scored = [index for index in short if right[index].label is not None]
    unanswered = sum(guessed[index].label is None for index in scored)
    if unanswered == len(scored):
        raise InputError(f"{predicted if scored else gold} has no labels to score. Is --label-column right?")
    if len(scored) < len(short):
        say(f"Left out {items(len(short) - len(scored))} with no label in {gold}.")
    if unanswered:
        say(f"Counted as wrong {items(unanswered)} with no label in {predicted}.")
    wanted, found = ([records[index].label for index in scored] for records in (right, guessed))
    if by_model := sum(is_prediction(right[index]) for index in scored):
        say(f"A model labelled {items(by_model)} of {gold}. The gold file comes first: are the two swapped?")
    figures = evaluate(_judge(task, wanted, found, gold, predicted), wanted, found)
    if as_json:
        typer.echo(json.dumps(figures))
        return
    width = max(12, *map(len, figures))
    for name, value in figures.items():
        typer.echo(f"{name:<{width}} {value:{'.2f' if isinstance(value, float) else ''}}")


def _judge(
    task: "Task", wanted: Sequence[Label | None], found: Sequence[Label | None], gold: Path, predicted: Path
) -> "Task":
    """The form of the task to score by. A few stray phrases without a label do not change the measure."""
    from skimcoat.models.tasks import partial_form

    if not (partial := partial_form(task)):
        return task
    namings = [(gold, task.codec.naming(wanted)), (predicted, task.codec.naming(found))]
    for file, (named, unnamed) in namings:
        if unnamed > named:
            if not any(task.codec.naming(wanted)):
                raise InputError(f"{gold} has no phrases, so any tree would score 100. Bracket some.")
            say(
                f"Most phrases in {file} have no label, so the score is {partial.scorer.name}, "
                f"which cannot be compared with {task.scorer.name}."
            )
            return partial
    for file, (named, unnamed) in namings:
        if unnamed:
            say(
                f"No label on {unnamed:,} of the {named + unnamed:,} phrases in {file}. "
                "Such a phrase matches no labelled one."
            )
    return task


def _kept_part(right: list[Record], guessed: Sequence[Record], predicted: Path) -> list[Record]:
    """The gold items of those that passed a threshold. All of them, if some cannot be found."""
    rest, kept = iter(right), list[Record]()
    for found in guessed:
        kept += islice((each for each in rest if _first_difference(each.tokens, found.tokens) is None), 1)
    if not len(guessed) == len(kept) < len(right):
        return right
    say(f"Scored the {len(kept):,} of {items(len(right))} that --min-confidence kept in {predicted}.")
    return kept


def _check_same_items(
    right: Sequence[Record], guessed: Sequence[Record], gold: Path, predicted: Path
) -> None:
    from skimcoat.models.confidence import is_filtered

    advice = "Both files must hold the same tokens in the same order."
    if len(guessed) < len(right) and not any(map(is_filtered, guessed)):
        advice += " If --min-confidence left items out, have it write JSONL, which can be scored."
    for wanted, found in zip(right, guessed, strict=False):
        if (place := _first_difference(wanted.tokens, found.tokens)) is not None:
            due, given = ([*map(quoted, item.tokens), "nothing"][place] for item in (wanted, found))
            raise InputError(
                f"{predicted}, line {found.line}: Token {place + 1} of this item is {given}, "
                f"where {gold}, line {wanted.line} has {due}. {advice}"
            )
    if len(right) != len(guessed):
        raise InputError(f"{gold} has {items(len(right))} and {predicted} has {len(guessed):,}. {advice}")


def _first_difference(wanted: Sequence[str], found: Sequence[str]) -> int | None:
    """A bracket matches its treebank spelling, which tokenisers also write."""
    for place, (due, given) in enumerate(zip(wanted, found, strict=False)):
        if due != given and escape(due) != escape(given):
            return place
    return None if len(wanted) == len(found) else min(len(wanted), len(found))
