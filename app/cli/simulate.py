"""`skimcoat simulate`: a study on labelled files."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from skimcoat.app.cli.file_options import ModelSpec, Multiple, Resource, TaskName, say
from skimcoat.app.cli.outputs import check_not_an_input
from skimcoat.app.library.forms import following_labels
from skimcoat.models.errors import InputError

if TYPE_CHECKING:
    from skimcoat.models.protocols import ReadOptions
    from skimcoat.selection.studies.conduct import Results
    from skimcoat.selection.studies.study import Study
    from skimcoat.selection.studies.summary import Summary


@following_labels(say)
def simulate(
    reading: "ReadOptions",
    task_name: TaskName,
    selector: Annotated[
        list[str],
        Option(
            help="A selector to compare, or 'default'. Give it once for each. "
            "SELECTOR@MODEL selects with another model than the one that is trained and scored. "
            "SELECTOR@no-encoder does without the model's encoder, to show whether that helps."
        ),
    ],
    train: Annotated[Path, Option(help="Labelled items, which stand in for the pool and its annotator.")],
    out: Annotated[Path, Option(help="The folder for the results. The same command again resumes there.")],
    test: Annotated[
        Path | None, Option(help="Items to score on. Without it, runs are cross-validation folds.")
    ] = None,
    model: ModelSpec = None,
    initial: Annotated[int, Option(min=1, max=10**9, help="Random items to start from.")] = 100,
    batch: Annotated[int, Option(min=1, max=10**9, help="Items in each round.")] = 100,
    until: Annotated[int | None, Option(min=1, help="Items to end at. By default, all.")] = None,
    pool_size: Annotated[
        int | None,
        Option(min=1, help="Score a fresh random pool of N each round. By default, the model's window."),
    ] = None,
    runs: Annotated[int, Option(min=1, max=1000, help="How often to repeat the study.")] = 10,
    seed: Annotated[int, Option(min=0, max=2**62, help="The same seed gives the same curves.")] = 0,
    cost: Annotated[
        str | None, Option(help="items, tokens, words, brackets or corrections. By default, the task's own.")
    ] = None,
    workers: Annotated[
        int | None,
        Option(
            min=1, max=1024, envvar="SKIMCOAT_PROCESSES", help="Processes. By default, one for each core."
        ),
    ] = None,
    resource: Resource = None,
    multiple: Multiple = None,
) -> None:
    """Compare selectors on labelled data, before anyone is paid to label."""
    from skimcoat.app.library.datasets import Dataset
    from skimcoat.app.library.encoding import progress_notes
    from skimcoat.app.library.training import check_labels, read_resource, trainable, trusted
    from skimcoat.models.learners import get_learner
    from skimcoat.models.tasks import get_task
    from skimcoat.selection.studies.folder import OUTPUTS, encoded_in, write_outputs
    from skimcoat.selection.studies.study import Plan, Study, check_plan, method_of

    for name in OUTPUTS:
        check_not_an_input(out / name, train, test, resource)
    task = get_task(task_name, multiple=multiple)
    learner = get_learner(task, model)
    text = read_resource(resource, learner)
    sizes = {"initial": initial, "batch": batch, "until": until, "pool_size": pool_size}
    plan = Plan(model=model, selectors=selector, runs=runs, seed=seed, cost=cost, **sizes)
    check_plan(task, plan, text)
    if test and test.resolve() == train.resolve():
        raise InputError("--test is the training file. Leave it out to test on folds of that file.")
    options = replace(reading, labelled=True)
    gold = trusted(Dataset.read(test, task, options), say) if test else []
    tested = [record for record in gold if record.label is not None]
    if test and not tested:
        raise InputError(f"{test} has no labels to test on. Is --label-column right?")
    training = trainable(Dataset.read(train, task, options), say)
    for each in dict.fromkeys([learner, *(method_of(task, plan, name).learner for name in selector)]):
        check_labels(training, task, each)
    check_labels(Dataset(str(test), tested), task, learner)
    study = encoded_in(out, Study.of(task, plan, training.records, tested, text), say, progress_notes(say))
    _print(write_outputs(out, study, _with_progress(out, study, workers)))
    typer.echo(f"The report is {out / 'report.html'}", err=True)


def _with_progress(folder: Path, study: "Study", workers: int | None) -> "Results":
    from concurrent.futures import BrokenExecutor

    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from skimcoat.selection.studies.conduct import total_rounds
    from skimcoat.selection.studies.folder import conduct_in

    console, total, tenths = Console(stderr=True), total_rounds(study), set()
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, disable=not console.is_terminal) as bar:
        rounds = bar.add_task("Rounds", total=total)

        def report(done: int) -> None:
            bar.update(rounds, completed=done)
            if not console.is_terminal and 10 * done // total not in tenths:
                tenths.add(10 * done // total)
                typer.echo(f"{done:,} of {total:,} rounds done", err=True)

        try:
            return conduct_in(folder, study, report, workers)
        except BrokenExecutor:
            raise InputError("A worker process was killed. Run the same command again to resume.") from None


def _print(summary: "Summary") -> None:
    width = max(len("selector"), *map(len, summary.plan.selectors))
    wide = max(8, len(summary.score_name))
    typer.echo(f"{'selector':<{width}}  {summary.score_name:>{wide}}  saving at {summary.reference:.2f}")
    for each in summary.selectors:
        saving = "never reached" if each.saving.percent is None else f"{each.saving.percent:.1f}%"
        saving = "baseline" if each.selector == summary.baseline else saving
        typer.echo(f"{each.selector:<{width}}  {each.score.mean[-1]:>{wide}.2f}  {saving}")
