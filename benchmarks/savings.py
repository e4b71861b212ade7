"""What the defaults save, beside the targets: python benchmarks/savings.py CORPORA

Runs are kept in --cache, so the command can be interrupted and given again. Empty it after changing a method.
"""

import argparse
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from junk import Labeller, flat_tree, with_junk

from skimcoat.models.formats import read_file
from skimcoat.models.protocols import ReadOptions
from skimcoat.models.structures import Record
from skimcoat.models.tasks import get_task
from skimcoat.selection.studies.folder import conduct_in
from skimcoat.selection.studies.report import standalone_chart
from skimcoat.selection.studies.savings import Curves, saving
from skimcoat.selection.studies.study import Plan, Study

ROOT = Path(__file__).parents[1]
PLOT = ROOT / "docs" / "images" / "savings.svg"
SEED = 2027
"""No setting was chosen with it."""


class Data(NamedTuple):
    folder: str
    task: str
    suffix: str
    until: int | None
    runs: int = 5
    junk: tuple["Data", Labeller] | None = None
    """Where the other language comes from, and how junk is labelled. It replaces a fifth of the pool."""
    longest: float = np.inf
    """Test items of more tokens are left out."""
    seed: int = SEED
    batch: int = 100
    pool_size: int | None = None
    coarse: bool = False
    """For a slow model: `random` is scored only at the start and the end, as a saving needs no more."""

    @property
    def name(self) -> str:
        return f"{self.folder}-{self.task}" if self.task == "dependencies" else self.folder


class Method(NamedTuple):
    model: str = "default"
    selector: str = "default"


class Row(NamedTuple):
    title: str
    data: Data
    baseline: Method
    target: float
    """The saving that is aimed at, in percent."""
    method: Method = Method()


PPATTACH = Data("ppattach", "attachment", ".txt", None)
EWT = Data("ewt", "tags", ".conllu", 3000)
SWAHILI = Data("swahili-ner", "spans", ".txt", 3000)
WSJ = Data("wsj-trees", "brackets", ".mrg", 2000, runs=3, longest=40, seed=7002)
EWT_TREES = Data("ewt", "dependencies", ".conllu", 2000, runs=3, batch=317, pool_size=6000, coarse=True)
WELSH = Data("welsh", "dependencies", ".conllu", 500, runs=3, coarse=True)
DEFAULT, RANDOM, TNT = Method(), Method(selector="random"), Method("tnt", "random")


def junked(data: Data, until: int, foreign: Data, label: Labeller) -> Row:
    spoiled = data._replace(until=until, runs=3, junk=(foreign, label))
    return Row(f"random, with a fifth junk, to {until:,} items", spoiled, RANDOM, 0)


ROWS = [
    Row("random", PPATTACH, RANDOM, 55),
    Row("random", EWT, RANDOM, 45),
    Row("random", SWAHILI, RANDOM, 60),
    Row("random", WSJ, RANDOM, 30),
    Row("random", EWT_TREES, RANDOM, 30),
    Row("random", WELSH, RANDOM, 0),
    Row("`tnt` with random", EWT, TNT, 75),
    Row("`tnt` with random", SWAHILI, TNT, 85),
    junked(PPATTACH, 4000, SWAHILI, lambda tokens, rng: ("noun", "verb")[rng.integers(2)]),
    junked(EWT, 1000, SWAHILI, lambda tokens, rng: ("X",) * len(tokens)),
    junked(SWAHILI, 1000, EWT, lambda tokens, rng: ()),
    junked(WSJ, 400, SWAHILI, flat_tree),
]
RIVALS = {
    PPATTACH: (9000, ("uncertainty", "hybrid", "committee:size=5")),
    EWT: (2200, ("uncertainty", "count-uncertainty")),
    SWAHILI: (1600, ("uncertainty", "count-uncertainty")),
    WSJ: (2000, ("two-stage",)),
    EWT_TREES: (2000, ("uncertainty",)),
}
"""The strongest published selectors, for the default model, after the items at which their runs end."""


@cache
def read(path: Path, task: str) -> list[Record]:
    return read_file(path, get_task(task), ReadOptions(labelled=True))


@dataclass
class Bench:
    corpora: Path
    folder: Path
    split: str
    workers: int | None

    def __post_init__(self) -> None:
        self.curves: Callable[[Data, Method], Curves] = cache(self._curves)

    def records(self, data: Data, part: str) -> list[Record]:
        return read(self.corpora / data.folder / f"{part}{data.suffix}", data.task)

    def _curves(self, data: Data, method: Method) -> Curves:
        print(f"{data.name}: {method.model} with {method.selector}", file=sys.stderr, flush=True)
        train = self.records(data, "train")
        if data.junk:
            foreign, label = data.junk
            train = with_junk(train, 0.2, self.records(foreign, "train"), label)
        plan = Plan(
            model=method.model,
            selectors=[method.selector],
            until=data.until,
            runs=data.runs,
            seed=data.seed,
            batch=data.until if data.coarse and method == RANDOM else data.batch,
            pool_size=None if method == RANDOM else data.pool_size,
        )
        test = [record for record in self.records(data, self.split) if len(record.tokens) <= data.longest]
        study = Study.of(get_task(data.task), plan, train, test)
        runs = conduct_in(self.folder, study, lambda rounds: None, self.workers)[method.selector]
        costs = [np.cumsum(study.costs[run.chosen])[np.array(study.sizes) - 1] for run in runs]
        return Curves(np.array(costs, np.float64), np.array([run.scores for run in runs]))

    def saving(self, data: Data, curves: Curves, baseline: Method) -> tuple[float, str]:
        margin = 0.0 if data.until else get_task(data.task).scorer.plateau
        found = saving(curves, self.curves(data, baseline), margin, np.random.default_rng(0))
        percent, low, high = (
            "not reached" if each is None else f"{each:.1f}" for each in dict(found).values()
        )
        return found.percent or 0.0, f"{percent} ({low} to {high})"


def print_targets(bench: Bench, rows: list[Row]) -> None:
    print("| Corpus | The defaults against | Saving, % (95% interval) | Target | |\n|---|---|---|---|---|")
    for row in rows:
        percent, text = bench.saving(row.data, bench.curves(row.data, row.method), row.baseline)
        verdict = "met" if percent > row.target else "missed"
        print(f"| {row.data.name} | {row.title} | {text} | {row.target} | {verdict} |", flush=True)


def print_least_lead(bench: Bench) -> None:
    ours, random = bench.curves(PPATTACH, DEFAULT), bench.curves(PPATTACH, RANDOM)
    later = ours.costs[0] >= 500
    leads, sizes = (ours.scores - random.scores).mean(axis=0)[later], ours.costs[0][later]
    behind = f"{(leads < 0).sum()} of {len(leads)} sizes"
    print(f"\nOn ppattach from 500 labels on, the default is below random at {behind} (target: none).")
    print(f"Its least lead is {leads.min():.2f} points, at {sizes[leads.argmin()]:,.0f} labels.")


def print_rivals(bench: Bench, corpora: list[Data]) -> None:
    """The early score is at a tenth of the cost of all the random items."""
    print(
        "\n| Corpus | Selector | Saving against random, % | Early score | Last score |\n|---|---|---|---|---|"
    )
    for data in corpora:
        until, rivals = RIVALS[data]
        early = bench.curves(data, RANDOM).costs.mean(axis=0)[-1] / 10
        selectors = ["default", *rivals] if data.coarse else ["default", *rivals, "random"]
        for selector in selectors:
            ending = data._replace(until=until) if selector in rivals else data
            curves = bench.curves(ending, Method(selector=selector))
            costs, scores = (table.mean(axis=0) for table in curves)
            text = bench.saving(data, curves, RANDOM)[1]
            figures = f"{np.interp(early, costs, scores):.1f} | {scores[-1]:.2f} at {costs[-1]:,.0f}"
            print(f"| {data.name} | `{selector}` | {text} | {figures} |", flush=True)


def plot(bench: Bench) -> str:
    methods = {
        "Skimcoat's defaults": DEFAULT,
        "The same model, random items": RANDOM,
        "TnT, random items": TNT,
    }
    series = []
    for name, method in methods.items():
        costs, scores = (table.mean(axis=0)[1:].tolist() for table in bench.curves(SWAHILI, method))
        series.append({"name": name, "x": costs, "y": scores})
    return standalone_chart(series, "Labelled tokens", "F1 on Swahili names")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder that holds the corpora")
    parser.add_argument(
        "--only", action="append", help="one corpus to measure, as the table names it; may be repeated"
    )
    parser.add_argument("--rivals", action="store_true", help="also run the strongest published selectors")
    parser.add_argument("--split", choices=("test", "dev"), default="test")
    parser.add_argument("--cache", type=Path, default=ROOT / ".savings")
    parser.add_argument("--plot", type=Path, default=PLOT, help="written only for the test split")
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    bench = Bench(arguments.corpora, arguments.cache, arguments.split, arguments.workers)
    rows = [row for row in ROWS if not arguments.only or row.data.name in arguments.only]
    # wsj-trees has no dev file.
    rows = [row for row in rows if row.data.folder != WSJ.folder or arguments.split == "test"]
    measured = {row.data for row in rows}
    print_targets(bench, rows)
    if PPATTACH in measured:
        print_least_lead(bench)
    if SWAHILI in measured and arguments.split == "test":
        arguments.plot.write_text(plot(bench), encoding="utf-8")
    if arguments.rivals:
        print_rivals(bench, [data for data in RIVALS if data in measured])


if __name__ == "__main__":
    main()
