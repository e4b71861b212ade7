"""How often the stopping advice is right.

    python benchmarks/stopping.py CORPORA RUNS [--split dev] [--model NAME]

RUNS is a folder that keeps the simulated runs. The held-out file is the truth. A project sees only a sample
of it, drawn with replacement, of one item for every nine that it trains on.

- "Stop" is right if doubling the labelled items gains less than one point, and "go on" if it gains that much.
- A projection is right if the true curve first meets the target within its interval. Where the pool ends
  first, it is right if the interval goes on beyond the pool.
- "Out of reach" is right if the true curve never meets the target.

A verdict that is right 9 times in 10 belongs in the learner's `proven_advice`.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from skimcoat.models.corpus import Corpus
from skimcoat.models.formats import read_file
from skimcoat.models.learners import LEARNERS
from skimcoat.models.pool import summarise
from skimcoat.models.protocols import ReadOptions
from skimcoat.models.scoring import score, tallies
from skimcoat.models.tasks import get_task
from skimcoat.selection import stopping
from skimcoat.selection.coverage import assess
from skimcoat.selection.rounds import configure, run_round
from skimcoat.selection.stopping import Verdict


class Data(NamedTuple):
    name: str
    task: str
    pool: str
    held_out: str
    column: str | None = None


SPLITS = {
    "dev": (
        Data("ppattach", "attachment", "ppattach/train.txt", "ppattach/dev.txt"),
        Data("ewt", "tags", "ewt/train.conllu", "ewt/dev.conllu"),
        Data("swahili-ner", "spans", "swahili-ner/train.txt", "swahili-ner/dev.txt"),
    ),
    "test": (
        Data("ppattach", "attachment", "ppattach/train.txt", "ppattach/test.txt"),
        Data("ewt", "tags", "ewt/train.conllu", "ewt/test.conllu"),
        Data("swahili-ner", "spans", "swahili-ner/train.txt", "swahili-ner/test.txt"),
        Data("wsj-pos", "tags", "wsj-pos/train.txt", "wsj-pos/test.txt", "2"),
        Data("uner-ewt", "spans", "uner-ewt/dev.iob2", "uner-ewt/test.iob2"),
        Data("banking77", "classes", "banking77/train.csv", "banking77/test.csv"),
        Data("welsh", "dependencies", "welsh/train.conllu", "welsh/test.conllu"),
        Data("tamil", "dependencies", "tamil/train.conllu", "tamil/test.conllu"),
        Data("wsj-trees", "brackets", "wsj-trees/train.mrg", "wsj-trees/test.mrg"),
    ),
}
SEEDS = {"dev": (0, 1, 2), "test": (100, 101, 102)}
SELECTORS = ("default", "random")
MODELS = {
    "attachment": ("logistic", "backoff"),
    "tags": ("crf", "tnt-smooth"),
    "spans": ("crf", "tnt-smooth"),
    "classes": ("linear",),
    "dependencies": ("graph",),
    "brackets": ("collins",),
}
FIRST_SIZE = 50
DOUBLING = 4
"""Rounds."""
LAGS = (2, 3, 4, 6)
WINDOW = 3000
SAMPLES = 3
"""Evaluation sets for each run."""
TARGETS = (1, 2, 5)
"""Points above the true score."""
VIEWS = {
    "defaults": slice(None, None, -1),
    "no evaluation items": slice(None, None, -1),
    "batches of 1.8 times the labelled items": slice(None, None, -6),
    "only the last 30% labelled in the project": slice(None, -4, -1),
}
"""The rounds that a project has had, latest first."""


def simulate(corpora: Path, data: Data, model_name: str, selector: str, seed: int) -> dict[str, np.ndarray]:
    """A run to the end of the pool, with each round's results on the held-out file."""
    task, rng = get_task(data.task), np.random.default_rng(seed)
    method = configure(task, model_name, selector)
    options = ReadOptions(labelled=True, label_column=data.column)
    pool, held_out = (read_file(corpora / name, task, options) for name in (data.pool, data.held_out))
    corpus = Corpus.of(record.sentence for record in [*pool, *held_out])
    if method.learner.uses_pool:
        method = replace(method, learner=method.learner.with_pool(summarise(corpus.between(0, len(pool)))))
    unseen, gold = corpus.between(len(pool), len(corpus)), [record.label for record in held_out]
    compared = stopping.stop_set_size(method.learner.window)
    stop_set = corpus.take(rng.permutation(len(pool))[:compared])
    steps = np.arange(DOUBLING * np.log2(len(pool) / FIRST_SIZE))
    sizes = np.round(FIRST_SIZE * 2 ** (steps / DOUBLING)).astype(int)
    chosen = rng.permutation(len(pool))[:FIRST_SIZE]
    counts, coverages, predictions = [], [], []
    for batch in [*np.diff(sizes), 0]:
        window = rng.permutation(np.setdiff1d(np.arange(len(pool)), chosen))[: max(WINDOW, 4 * batch)]
        model, picks = run_round(
            method,
            corpus.take(chosen),
            [pool[place].label for place in chosen],
            corpus.take(window if batch else []),
            batch_size=batch,
            rng=rng,
            explain=False,
        )
        predicted, coverage = assess(model, corpus.take(chosen), unseen)
        chosen = np.append(chosen, window[[pick.index for pick in picks]])
        counts.append(tallies(task, gold, predicted)[:, :2])
        coverages.append(coverage)
        predictions.append((predicted[:compared], model.predict(stop_set)))
    changes = np.full((len(sizes), max(LAGS) + 1, 2), np.nan)  # [round, lag, held out or from the pool]
    for lag in LAGS:
        for place in range(lag, len(sizes)):
            pairs = zip(predictions[place - lag], predictions[place], strict=True)
            changes[place, lag] = [stopping.changed(task, *pair) for pair in pairs]
    return {"sizes": sizes, "tallies": np.array(counts), "coverages": np.array(coverages), "changes": changes}


def run_of(
    corpora: Path, folder: Path, data: Data, model_name: str, selector: str, seed: int
) -> dict[str, np.ndarray]:
    file = folder / f"{data.name}-{model_name}-{selector}-{seed}.npz"
    if not file.exists():
        np.savez_compressed(file, **simulate(corpora, data, model_name, selector, seed))
    return dict(np.load(file))


def evidence(run: dict, view: str, place: int, sample: np.ndarray) -> tuple:
    """The trend and the expected gain, as a project would have them after round `place`."""
    rounds = np.arange(place + 1)[VIEWS[view]][::-1]
    sizes, evaluated = run["sizes"][rounds], view != "no evaluation items"
    start = stopping.reference(sizes)
    if start is None:
        return None, None
    change = run["changes"][place, place - rounds[start], 0 if evaluated else 1]
    change = None if np.isnan(change) else stopping.per_doubling(change, sizes[start], sizes[-1])
    counts = run["tallies"][rounds][:, sample[: sizes[-1] // 9]]
    trend = stopping.trend(sizes, counts, np.random.default_rng(place)) if evaluated else None
    return trend, stopping.next_gain(change, trend)


def judge_verdict(run: dict, place: int, gain: stopping.Estimate | None, gained: float) -> Iterator[str]:
    verdict = stopping.verdict(run["sizes"][place], gain, run["coverages"][place])
    due = Verdict.STOP if gained < stopping.WORTHWHILE else Verdict.GO_ON
    yield from ("cases", verdict, f"due {due}")
    if verdict is due:
        yield f"{verdict} right"
    if verdict is Verdict.STOP and gained >= 2 * stopping.WORTHWHILE:
        yield "costly stop"


def judge_projection(
    sizes: np.ndarray, scores: np.ndarray, target: float, reach: stopping.Reach
) -> list[str]:
    """`sizes` and `scores` are the true curve from the present round on."""
    if met := np.flatnonzero(scores >= target).tolist():
        around = slice(met[0] - 1, met[0] + 1)
        needed = np.interp(target, scores[around], sizes[around])
        found = ["met", "inside" if reach.low <= needed <= reach.high else "outside"]
        found += ["later"] * bool(needed > reach.high) + ["open"] * bool(reach.high > sizes[-1])
    else:
        found = ["unmet"] + ["unmet right"] * bool(reach.high > sizes[-1])
    if reach.low > sizes[-1]:
        found += ["out of reach"] + ["out of reach right"] * (not met)
    return found


def judge(run: dict, view: str, rng: np.random.Generator) -> Counter:
    sizes, scores, found = run["sizes"], score(run["tallies"].sum(axis=1)), Counter()
    for _ in range(SAMPLES):
        sample = rng.integers(run["tallies"].shape[1], size=sizes[-1] // 9)
        for place in range(DOUBLING, len(sizes) - DOUBLING):
            trend, gain = evidence(run, view, place, sample)
            found.update(judge_verdict(run, place, gain, scores[place + DOUBLING] - scores[place]))
            for target in np.add(scores[place], TARGETS) if trend else ():
                reach = stopping.reach(target, sizes[place], sizes[-1], trend.score, gain)
                found.update(judge_projection(sizes[place:], scores[place:], target, reach))
    return found


def share(found: Counter, part: str, whole: str) -> str:
    return f"{100 * found[part] / found[whole]:.0f}% of {found[whole]:,}" if found[whole] else "none"


COLUMNS = (
    {
        "Stopping was due": ("due stop", "cases"),
        "Cannot tell": ("cannot_tell", "cases"),
        "Go on: right": ("go_on right", "go_on"),
        "Stop: right": ("stop right", "stop"),
        "Stop: lost 2 points or more": ("costly stop", "stop"),
    },
    {
        "Target met: in the interval": ("inside", "met"),
        "Later than it": ("later", "met"),
        "Interval ran past the pool": ("open", "met"),
        "Target not met: interval ran past the pool": ("unmet right", "unmet"),
        "Out of reach: right": ("out of reach right", "out of reach"),
    },
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("runs", type=Path)
    parser.add_argument("--split", choices=SPLITS, default="test")
    parser.add_argument("--model", choices=LEARNERS, help="only this model, on the corpora of its tasks")
    arguments = parser.parse_args()
    arguments.runs.mkdir(parents=True, exist_ok=True)
    by_corpus, by_view = defaultdict(Counter), defaultdict(Counter)
    subjects = [
        (data, name)
        for data in SPLITS[arguments.split]
        for name in ([arguments.model] if arguments.model else MODELS[data.task])
        if data.task in LEARNERS[name].tasks
    ]
    for (data, model_name), selector, seed in product(subjects, SELECTORS, SEEDS[arguments.split]):
        run = run_of(arguments.corpora, arguments.runs, data, model_name, selector, seed)
        found = {view: judge(run, view, np.random.default_rng(seed)) for view in VIEWS}
        by_corpus[f"{data.name}, `{model_name}`"] += found["defaults"]
        for view in VIEWS:
            by_view[f"All, {view}"] += found[view]
    for columns in COLUMNS:
        print(f"| | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
        for name, counts in (by_corpus | by_view).items():
            print(f"| {name} | {' | '.join(share(counts, *keys) for keys in columns.values())} |")
        print()


if __name__ == "__main__":
    main()
