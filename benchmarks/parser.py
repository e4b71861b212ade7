"""The parser's accuracy, speed and memory: python benchmarks/parser.py CORPORA [--split dev]

It is scored on the sentences of at most 40 tokens. The dev split is the last 400 training trees, held out.
"""

import argparse
import resource
from pathlib import Path
from statistics import median
from time import process_time

from skimcoat.models import trees
from skimcoat.models.capabilities import Constraints
from skimcoat.models.corpus import Corpus
from skimcoat.models.formats import read_file
from skimcoat.models.learners.collins import Collins, CollinsModel
from skimcoat.models.scoring import evaluate
from skimcoat.models.structures import Constituent, Record, Sentence
from skimcoat.models.tasks import get_task

TASK = get_task("brackets")
WSJ, ICELANDIC = "wsj-trees", "icelandic-trees"
SUFFIXES = {WSJ: ".mrg", ICELANDIC: ".psd"}
# Corpus, training trees, options, and whether tags are supplied. The first finds no tree prepared already.
RUNS = (
    (WSJ, None, {}, True),
    (WSJ, 1000, {}, True),
    (WSJ, 100, {}, True),
    *((WSJ, size, {"relax": False}, True) for size in (None, 1000, 100)),
    *((WSJ, size, {"smooth": False}, True) for size in (None, 1000, 100)),
    (WSJ, None, {}, False),
    (WSJ, None, {"heads": "learned"}, True),
    (ICELANDIC, None, {}, True),
    (ICELANDIC, None, {}, False),
)


def read(folder: Path, split: str) -> tuple[list[Record], list[Record]]:
    training, held_out = (
        read_file(folder / f"{it}{SUFFIXES[folder.name]}", TASK) for it in ("train", "test")
    )
    if split == "dev":
        training, held_out = training[:-400], training[-400:]
    return training, [record for record in held_out if len(record.tokens) <= 40]


def train(learner: Collins, records: list[Record]) -> CollinsModel:
    """With a first parse, which turns the counts into probabilities."""
    model = learner.fit(TASK, Corpus.of(it.sentence for it in records), [it.label for it in records])
    model.parse(records[0].sentence, relax=True)
    return model


def constrained_milliseconds(model: CollinsModel, records: list[Record]) -> list[float]:
    """Five best trees and the marginals of 25 words, under a gold constituent and under an arbitrary one."""
    times = []
    for record in (each for each in records if len(each.tokens) == 25):
        gold = trees.constituents(record.label)
        for required in (gold[len(gold) // 2], Constituent(5, 12, "NP")):
            start = process_time()
            forest = model.parse(record.sentence, relax=True, constraints=Constraints([required]))
            forest.best(5)
            forest.marginals()
            times.append(1000 * (process_time() - start))
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder that holds wsj-trees and icelandic-trees")
    parser.add_argument("--split", choices=("test", "dev"), default="test")
    arguments = parser.parse_args()
    corpora = {name: read(arguments.corpora / name, arguments.split) for name in SUFFIXES}
    # Load or compile every kernel before anything is timed.
    forest = train(Collins(), corpora[WSJ][0][:5]).parse(Sentence(corpora[WSJ][0][0].tokens), relax=True)
    forest.best(2)
    forest.marginals()

    print("| Corpus | Trees | Options | Tags | F1 | Coverage | Training, CPU s | Sentences per CPU s |")
    print("|---" * 8 + "|")
    for name, size, options, supplied in RUNS:
        training, held_out = corpora[name]
        corpus = Corpus.of(it.sentence if supplied else Sentence(it.tokens) for it in held_out)
        start = process_time()
        model = train(Collins(**options), training[:size])
        trained = process_time()
        predicted = model.predict(corpus)
        speed = len(corpus) / (process_time() - trained)
        found = evaluate(TASK, [record.label for record in held_out], predicted)
        written = ",".join(f"{key}={value}".lower() for key, value in options.items())
        print(
            f"| {name} | {len(training[:size]):,} | {written} | {'gold' if supplied else 'none'} "
            f"| {found['score']:.1f} | {found['coverage']:.1f} | {trained - start:.2f} | {speed:.0f} |"
        )
    for size in (100, len(corpora[WSJ][0])):
        times = constrained_milliseconds(train(Collins(), corpora[WSJ][0][:size]), corpora[WSJ][1])
        print(
            f"\nConstrained parse, {size:,} trees: median {median(times):.0f} CPU ms, most {max(times):.0f}"
        )
    print(f"\nPeak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    main()
