"""The span parser's accuracy and speed: python benchmarks/chart.py CORPORA [--keep FOLDER] [--split dev]

It is scored on the sentences of at most 40 tokens. The dev split is the last 600 training trees, held out.
Times leave out the encoder. The whole run takes about 9 CPU minutes: `--only` chooses parts of it.
"""

import argparse
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean, median
from time import process_time

import numpy as np
from kept_encodings import encoded

from skimcoat.models import trees
from skimcoat.models.capabilities import Constraints
from skimcoat.models.corpus import Corpus
from skimcoat.models.formats import read_file
from skimcoat.models.learners import get_learner
from skimcoat.models.learners.chart import Chart, ChartModel
from skimcoat.models.learners.chart.inventory import phrase_labels
from skimcoat.models.scoring import evaluate
from skimcoat.models.structures import Constituent, Sentence, Tree
from skimcoat.models.tasks import get_task
from skimcoat.selection.batches import pick_batches
from skimcoat.selection.selectors import get_selector

TASK, PARTIAL = get_task("brackets"), get_task("brackets", partial=True)
SUFFIXES = {"wsj-trees": ".mrg", "icelandic-trees": ".psd"}
HELD_OUT, BATCH = 600, 50


@dataclass(frozen=True)
class Treebank:
    corpus: Corpus
    labels: Sequence[Tree]

    def take(self, indices: Sequence[int]) -> "Treebank":
        return Treebank(self.corpus.take(indices), [self.labels[index] for index in indices])


@dataclass
class Bench:
    learner: Chart
    train: Treebank
    test: Treebank

    def __post_init__(self) -> None:
        self._models: dict[int, tuple[ChartModel, float]] = {}

    def fit(self, known: Treebank, previous: ChartModel | None = None) -> tuple[ChartModel, float]:
        learner, start = self.learner.continuing(previous) if previous else self.learner, process_time()
        return learner.fit(TASK, known.corpus, known.labels), process_time() - start

    def model(self, size: int) -> tuple[ChartModel, float]:
        if size not in self._models:
            self._models[size] = self.fit(self.train.take(range(size)))
        return self._models[size]

    def f1(self, predicted: Sequence[Tree | None]) -> float:
        return evaluate(TASK, self.test.labels, predicted)["score"]


def read(corpora: Path, name: str, part: str, encoder: str, keep: Path | None) -> Treebank:
    records = read_file(corpora / name / f"{part}{SUFFIXES[name]}", TASK)
    corpus = Corpus.of(Sentence(record.tokens) for record in records)
    corpus = encoded(corpus, encoder, keep, f"{name}-{part}")
    return Treebank(corpus, [record.label for record in records])


def function_tags(tree: Tree) -> Iterator[tuple[Constituent, frozenset[str]]]:
    tags = (frozenset(trees.function_tags(label)) for label in phrase_labels(tree))
    return zip(trees.constituents(tree), tags, strict=True)


def function_tag_share(gold: Sequence[Tree], predicted: Sequence[Tree | None]) -> float:
    """Of the correct phrases that have function tags, those with exactly the right ones."""
    right = total = 0
    for wanted, found in zip(gold, predicted, strict=True):
        offered = Counter(function_tags(found) if found else ())
        brackets = {bracket for bracket, _ in offered}
        due = Counter(each for each in function_tags(wanted) if each[1] and each[0] in brackets)
        right, total = right + (due & offered).total(), total + due.total()
    return 100 * right / max(total, 1)


def accuracy(bench: Bench, sizes: Sequence[int]) -> None:
    print("| Trees | F1 | With gold tags | Tags | Function tags | Confidence | Training, CPU s | Parses/s |")
    print("|--:" * 8 + "|")
    gold = bench.test.labels
    tagged = replace(bench.test.corpus, tags=list(map(trees.tags, gold)))
    for size in (min(size, len(bench.train.labels)) for size in sizes):
        (model, seconds), start = bench.model(size), process_time()
        predicted, confidence = model.rate(bench.test.corpus)
        speed, found = len(gold) / (process_time() - start), evaluate(TASK, gold, predicted)
        print(
            f"| {size:,} | {found['score']:.1f} | {bench.f1(model.predict(tagged)):.1f} "
            f"| {found['tagging']:.1f} | {function_tag_share(gold, predicted):.1f} "
            f"| {confidence.mean():.2f} | {seconds:.0f} | {speed:.0f} |",
            flush=True,
        )


def later_round(bench: Bench, sizes: Sequence[int]) -> None:
    model, seconds = bench.fit(bench.train.take(range(1000 + BATCH)), bench.model(1000)[0])
    score = bench.f1(model.predict(bench.test.corpus))
    print(f"A round that goes on from 1,000 trees with {BATCH} more: {seconds:.1f} CPU s, F1 {score:.1f}")


def editor(bench: Bench, sizes: Sequence[int]) -> None:
    """Five trees and the marginals, under a gold constituent and under an arbitrary one."""
    model, times = bench.model(sizes[0])[0], []
    for item in np.flatnonzero(bench.test.corpus.lengths >= 25)[:50].tolist():
        gold = trees.constituents(bench.test.labels[item])
        for required in (gold[len(gold) // 2], Constituent(5, 12, gold[-1].category)):
            start = process_time()
            [forest] = model.forests(bench.test.corpus.take([item]), Constraints([required]))
            model.propose(forest, 5)
            forest.marginals()
            times.append(1000 * (process_time() - start))
    print(f"A constrained parse of 25 to 40 tokens: median {median(times):.0f} CPU ms, most {max(times):.0f}")


def live(bench: Bench, sizes: Sequence[int]) -> None:
    model, known, times = bench.model(100)[0], bench.train.take(range(100)), []
    learning = bench.learner.live(TASK, model, known.corpus, known.labels)
    for item in range(100, 100 + BATCH):
        new, start = bench.train.take([item]), process_time()
        learning.learn(new.corpus, new.labels)
        times.append(1000 * (process_time() - start))
    before, after = (
        evaluate(TASK, bench.test.labels, [label for label, _ in each.suggest(bench.test.corpus)])
        for each in (model, learning)
    )
    print(
        f"Learning {BATCH} trees one by one after a round of 100: median {median(times):.0f} CPU ms, "
        f"mean {mean(times):.0f}; F1 from {before['score']:.1f} to {after['score']:.1f}, "
        f"tags from {before['tagging']:.1f} to {after['tagging']:.1f}"
    )


def partial(bench: Bench, sizes: Sequence[int]) -> None:
    known, rng = bench.train.take(range(100)), np.random.default_rng(0)
    labels = [
        trees.nest(
            [each._replace(category="") for each in trees.constituents(tree) if rng.random() < 0.5],
            trees.leaves(tree),
        )
        for tree in known.labels
    ]
    for learner in (bench.learner, bench.learner.without_encoder(PARTIAL)):
        predicted, confidence = learner.fit(PARTIAL, known.corpus, labels).rate(bench.test.corpus)
        score = evaluate(PARTIAL, bench.test.labels, predicted)["score"]
        print(
            f"{learner.name}, 100 trees with half their brackets and no categories: {score:.1f} consistent, "
            f"with a mean confidence of {confidence.mean():.2f}"
        )


def selection(bench: Bench, sizes: Sequence[int]) -> None:
    """From 100 trees, four rounds that each add 1,000 brackets, from a window of 400 sentences."""
    for spec in ("random", "gaps"):
        selector = get_selector(bench.learner, spec)
        rng, chosen, model = np.random.default_rng(bench.learner.seed), list(range(100)), bench.model(100)[0]
        for _ in range(4):
            window = rng.permutation(np.setdiff1d(range(len(bench.train.labels)), chosen))[:400]
            pool = bench.train.take(window.tolist())
            measures = selector.measure(model, pool.corpus, rng)
            ranking, strata = selector.rank(pool.corpus, measures), selector.strata(pool.corpus)
            picks = pick_batches(ranking, strata, BATCH, 2, rng)
            costs = np.cumsum([len(trees.constituents(pool.labels[pick])) for pick in picks])
            chosen += window[picks][costs <= 1000].tolist()
            model, _ = bench.fit(bench.train.take(chosen), model)
        print(
            f"{spec}, 100 trees and 4,000 more brackets: F1 {bench.f1(model.predict(bench.test.corpus)):.1f}"
        )


PARTS = {part.__name__: part for part in (accuracy, later_round, editor, live, partial, selection)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder that holds wsj-trees and icelandic-trees")
    parser.add_argument("--corpus", choices=SUFFIXES, default="wsj-trees")
    parser.add_argument("--keep", type=Path, help="a folder that keeps one encoder's vectors between runs")
    parser.add_argument("--split", choices=("test", "dev"), default="test")
    parser.add_argument("--model", default="chart", help="with any options, as in chart:seed=1")
    parser.add_argument("--trees", type=int, nargs="+", default=[100, 1000, 100_000])
    parser.add_argument("--only", choices=PARTS, nargs="+", default=PARTS)
    arguments = parser.parse_args()
    learner = get_learner(TASK, arguments.model)
    source = arguments.corpora, arguments.corpus
    train = read(*source, "train", learner.encoder, arguments.keep)
    if arguments.split == "dev":
        items = range(len(train.labels))
        train, test = train.take(items[:-HELD_OUT]), train.take(items[-HELD_OUT:])
    else:
        test = read(*source, "test", learner.encoder, arguments.keep)
    bench = Bench(learner, train, test.take(np.flatnonzero(test.corpus.lengths <= 40).tolist()))
    # Load torch, and load or compile every kernel, before anything is timed.
    bench.model(1)[0].predict(train.corpus.take([0]))
    for name in arguments.only:
        PARTS[name](bench, arguments.trees)


if __name__ == "__main__":
    main()
