"""Importing and exporting through a real server: CPU seconds and peak memory of all its processes.

Usage: python benchmarks/files.py CORPORA [--sizes 100000 1000000]
"""

import argparse
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import cycle
from pathlib import Path
from threading import Event, Thread

import psutil
from service import cpu_seconds, spliced

from skimcoat.models.formats import read_file, write_file
from skimcoat.models.structures import Record, Tree
from skimcoat.models.tasks import TASKS

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.server import Project, Server, checked, wait_for

TAGS, BRACKETS = TASKS["tags"], TASKS["brackets"]
TREES = 10_000


def measured(server: Server, work: Callable[[], object]) -> str:
    """The web process and the coordinator, which do all of an import or export."""
    wait_for(lambda: server.worker().cpu_percent(interval=1) < 10)
    processes, peak, done = [psutil.Process(server.process.pid), server.worker()], 0, Event()

    def watch() -> None:
        nonlocal peak
        while not done.wait(0.05):
            peak = max(peak, *(process.memory_info().rss for process in processes))

    Thread(target=watch).start()
    before = cpu_seconds(processes)
    try:
        work()
    finally:
        done.set()
    return f"{cpu_seconds(processes) - before:.2f} CPU s, {peak / 1e6:.0f} MB"


def upload(project: Project, file: Path, mode: str) -> None:
    with file.open("rb") as stream:
        parameters = {"as": mode, "wait": True}
        checked(project.call("POST", "/imports", files={"file": stream}, params=parameters, timeout=3600))


def download(project: Project, name: str) -> None:
    with project.client.stream(
        "GET", f"{project.api}/export?format={name}&role=both", timeout=3600
    ) as response:
        assert sum(map(len, response.raise_for_status().iter_bytes()))


def time_format(folder: Path, records: list[Record], suffix: str) -> None:
    write_file(pool := folder / f"pool{suffix}", records, TAGS)
    write_file(tenth := folder / f"tenth{suffix}", records[: len(records) // 10], TAGS)
    with Server(folder, max_file_bytes=10**10) as server:
        empty, finished = server.project("tags"), server.project("tags")
        name = {".conll": "columns"}.get(suffix, suffix[1:])
        figures = measured(server, lambda: upload(empty, pool, "pool"))
        print(f"import {len(records):,} from {name}: {figures}")
        # As a test set, so that nothing is trained. The restart keeps the imports' memory out of the figure.
        upload(finished, tenth, "test")
        finished.settled()
        server.kill()
        server.start()
        figures = measured(server, lambda: download(finished, name))
        print(f"export {len(records) // 10:,} as {name}: {figures}")


def time_trees(folder: Path, source: Path) -> None:
    """Each tree gets a last word of its own, so that none is a copy."""
    trees = read_file(source, BRACKETS)
    records = [
        Record((*tree.tokens, word), Tree("S", (tree.label, Tree("CD", word=word))))
        for word, tree in zip(map(str, range(1, TREES + 1)), cycle(trees))
    ]
    write_file(file := folder / "trees.mrg", records, BRACKETS)
    with Server(folder) as server:
        project = server.project("brackets")
        print(f"import {TREES:,} trees: {measured(server, lambda: upload(project, file, 'test'))}")
        project.settled()
        for name in ("penn", "jsonl"):
            print(f"export {TREES:,} trees as {name}: {measured(server, partial(download, project, name))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--sizes", type=int, nargs="*", default=[100_000, 1_000_000])
    parser.add_argument("--suffixes", nargs="+", default=[".conllu", ".conll", ".jsonl"])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        time_trees(Path(folder), arguments.corpora / "wsj-trees/train.mrg")
    source = read_file(arguments.corpora / "ewt/train.conllu", TAGS)
    for size in arguments.sizes:
        records = [Record(each["tokens"], each["label"]) for each in spliced(source, size)]
        for suffix in arguments.suffixes:
            with tempfile.TemporaryDirectory() as folder:
                time_format(Path(folder), records, suffix)


if __name__ == "__main__":
    main()
