"""The whole loop through the service, with a script for an annotator: python benchmarks/loop.py CORPORA"""

import argparse
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.scripted import score_after
from support.server import Server

LOOPS = (
    ("attachment", "ppattach", ".txt", 1000),
    ("tags", "ewt", ".conllu", 1000),
    ("spans", "swahili-ner", ".txt", 1000),
    ("brackets", "wsj-trees", ".mrg", 500),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    corpora = parser.parse_args().corpora
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        for task, corpus, suffix, count in LOOPS:
            train, test = (corpora / corpus / f"{part}{suffix}" for part in ("train", "test"))
            score = score_after(server, task, train, test, count, Path(folder))
            print(f"| {corpus} | {count:,} | {score:.1f} |", flush=True)


if __name__ == "__main__":
    main()
