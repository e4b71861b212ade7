"""Enters each long test sentence's gold tree over the suggestion, parses again, saves and exports.

It fails if a function tag, an index or an empty element is lost or moved. The editor's logic runs in node.

Usage: python benchmarks/tree_entry.py CORPORA [--least-tokens 25]
"""

import argparse
import sys
import tempfile
from pathlib import Path

from skimcoat.models import trees
from skimcoat.models.formats import read_file
from skimcoat.models.structures import Tree
from skimcoat.models.tasks import TASKS

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.inline import InlineService
from support.tree_entry import KINDS, WAYS, enter_all

CORPORA = {"wsj-trees": "mrg", "icelandic-trees": "psd"}
COLUMNS = ("sentences", "suggested", "parsed", "changed", *KINDS, "lost or moved", "added")


def read_trees(path: Path) -> list[Tree]:
    return [record.label for record in read_file(path, TASKS["brackets"])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--least-tokens", type=int, default=25)
    arguments = parser.parse_args()
    faults = 0
    print("corpus", "way", *COLUMNS, sep=" | ")
    with tempfile.TemporaryDirectory() as folder, InlineService(Path(folder)) as server:
        for corpus, suffix in CORPORA.items():
            training, tests = (
                read_trees(arguments.corpora / corpus / f"{part}.{suffix}") for part in ("train", "test")
            )
            long = [tree for tree in tests if len(trees.words(tree)) >= arguments.least_tokens]
            for way in WAYS:
                counts = enter_all(server, training, long, way)
                faults += counts["lost or moved"] + counts["added"]
                print(corpus, way, *(counts[column] for column in COLUMNS), sep=" | ", flush=True)
    sys.exit(faults > 0)


if __name__ == "__main__":
    main()
