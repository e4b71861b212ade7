"""pltig's accuracy and speed: python benchmarks/pltig.py CORPORA [--split dev]

It is scored on sentences of every length. The dev split is the last 400 training trees, held out.
"""

import argparse
from pathlib import Path
from time import process_time

import numpy as np

from skimcoat.models import trees
from skimcoat.models.corpus import Corpus
from skimcoat.models.formats import read_file
from skimcoat.models.learners.pltig import Pltig, PltigModel
from skimcoat.models.scoring import evaluate
from skimcoat.models.structures import Record, Sentence, Tree
from skimcoat.models.tasks import get_task

TASK = get_task("brackets", partial=True)
WSJ, ICELANDIC = "wsj-trees", "icelandic-trees"
SUFFIXES = {WSJ: ".mrg", ICELANDIC: ".psd"}
DEFAULT = Pltig().sites
# Corpus, training trees, sites, the share of their brackets that is kept, and whether tags are supplied.
RUNS = (
    *((WSJ, size, DEFAULT, 1.0, True) for size in (100, 900, 1000, None)),
    *((WSJ, 900, sites, 1.0, True) for sites in ("L2R1", "L2R2")),
    *((WSJ, 900, DEFAULT, share, True) for share in (0.5, 0.25)),
    (WSJ, 900, DEFAULT, 1.0, False),
    *((ICELANDIC, 900, sites, 1.0, True) for sites in (DEFAULT, "L2R1", "L2R2")),
)


def read(folder: Path, split: str) -> tuple[list[Record], list[Record]]:
    training, test = (read_file(folder / f"{it}{SUFFIXES[folder.name]}", TASK) for it in ("train", "test"))
    return (training[:-400], training[-400:]) if split == "dev" else (training, test)


def thinned(tree: Tree, share: float, rng: np.random.Generator) -> Tree:
    return trees.nest([each for each in trees.constituents(tree) if rng.random() < share], trees.leaves(tree))


def train(sites: str, records: list[Record], share: float) -> tuple[PltigModel, float]:
    """With the CPU seconds."""
    rng = np.random.default_rng(0)
    labels = [thinned(record.label, share, rng) for record in records]
    start = process_time()
    model = Pltig(sites=sites).fit(TASK, Corpus.of(record.sentence for record in records), labels)
    return model, process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder that holds wsj-trees and icelandic-trees")
    parser.add_argument("--split", choices=("test", "dev"), default="test")
    arguments = parser.parse_args()
    corpora = {name: read(arguments.corpora / name, arguments.split) for name in SUFFIXES}
    # Load or compile every kernel before anything is timed.
    first = corpora[WSJ][0][:5]
    train(DEFAULT, first, 1.0)[0].predict(Corpus.of([Sentence(first[0].tokens)]))

    print(
        "| Corpus | Trees | Sites | Brackets kept | Tags | Consistent brackets | Training, CPU s "
        "| Parsed per CPU s | Scored per CPU s |"
    )
    print("|---" * 9 + "|")
    for name, size, sites, share, supplied in RUNS:
        training, held_out = corpora[name]
        corpus = Corpus.of(it.sentence if supplied else Sentence(it.tokens) for it in held_out)
        model, seconds = train(sites, training[:size], share)
        start = process_time()
        predicted = model.predict(corpus)
        parsed = process_time()
        entropies = [model.parse(sentence, relax=False).entropy for sentence in corpus]
        speeds = len(corpus) / (parsed - start), len(entropies) / (process_time() - parsed)
        score = evaluate(TASK, [record.label for record in held_out], predicted)["score"]
        print(
            f"| {name} | {len(training[:size]):,} | {sites} | {share:.0%} | {'gold' if supplied else 'none'} "
            f"| {score:.1f} | {seconds:.1f} | {speeds[0]:,.0f} | {speeds[1]:,.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
