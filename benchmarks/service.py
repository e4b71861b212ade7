"""The time of a whole round in the service, at scale.

Usage: python benchmarks/service.py CORPORA [--items 100000]
"""

import argparse
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import psutil

from skimcoat.models.formats import read_file
from skimcoat.models.formats.jsonl import write_record
from skimcoat.models.structures import Record
from skimcoat.models.tasks import TASKS

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.server import Project, Server, wait_for

LABELLED = 2000
TREES = 1000
ROUNDS = 3


def spliced(records: list[Record], count: int) -> list[dict]:
    """Distinct sentences of natural length, each the start of one real sentence and the end of another."""
    rng = random.Random(0)
    sentences: dict[tuple[str, ...], tuple[str, ...]] = {}
    while len(sentences) < count:
        first, second = rng.sample(records, 2)
        head, tail = (len(first.tokens) + 1) // 2, len(second.tokens) // 2
        sentences[first.tokens[:head] + second.tokens[tail:]] = first.label[:head] + second.label[tail:]
    return [
        {"id": index, "tokens": tokens, "label": tags}
        for index, (tokens, tags) in enumerate(sentences.items())
    ]


def cpu_seconds(processes: list[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def time_round(project: Project, start: Callable[[], object] | None = None) -> tuple[float, float]:
    """From `start`, or a request, to seeing the round published: seconds, and the worker's CPU seconds."""
    before, started = cpu_seconds(project.server.descendants()), time.perf_counter()
    start() if start else project.call("POST", "/rounds")
    while project.get()["training"]:
        time.sleep(0.05)
    return time.perf_counter() - started, cpu_seconds(project.server.descendants()) - before


def wait_until_idle(server: Server) -> None:
    """A round is followed by its scores, its coverage survey and a new live model."""

    def is_idle() -> bool:
        before = cpu_seconds(server.descendants())
        time.sleep(1)
        return abs(cpu_seconds(server.descendants()) - before) < 0.2

    wait_for(is_idle)


def time_batch(project: Project, gold: dict[object, object]) -> tuple[float, float]:
    """The round that the last answer of a batch sets off."""
    annotator = project.member()
    while True:
        [item] = annotator.lease(1)
        answer = partial(annotator.put, item["id"], gold[item["source_id"]])
        if project.get()["until_round"] == 1:
            wait_until_idle(project.server)
            return time_round(project, answer)
        answer()


def report(project: Project, pool: list[dict], labelled: list[dict]) -> None:
    pool = [record | {"id": index} for index, record in enumerate(pool)]
    project.upload(pool, mode="pool")
    before = cpu_seconds(project.server.descendants())
    project.settled()
    spent = cpu_seconds(project.server.descendants()) - before
    print(f"the pool's summary and the first ranking, once: {spent:.1f} CPU s")
    project.upload(labelled)
    project.settled()
    tokens, settings = sum(len(record["tokens"]) for record in pool), project.get()
    print(f"pool: {len(pool):,} sentences, {tokens:,} tokens; {len(labelled):,} labelled")
    gold = {record["id"]: record["label"] for record in pool}
    for cause, timed in (("on request", time_round), ("after a batch", partial(time_batch, gold=gold))):
        times = []
        for _ in range(ROUNDS):
            wait_until_idle(project.server)
            times.append(timed(project))
        wall, cpu = map(statistics.median, zip(*times, strict=True))
        method = f"{settings['model']} and {settings['selector']}"
        print(f"round of {method} {cause}, median of {ROUNDS}: {wall:.1f} s, {cpu:.1f} CPU s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--model", default="crf")
    parser.add_argument("--labelled", type=int, default=LABELLED)
    parser.add_argument("--trees", metavar="SELECTOR", help="time `collins` with this selector instead")
    arguments = parser.parse_args()
    # With nothing reserved, a round scores every sentence of the pool.
    settings = {"batch_size": 100, "evaluation_share": 0}
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        if arguments.trees:
            task = TASKS["brackets"]
            trees = read_file(arguments.corpora / "wsj-trees/train.mrg", task)[: 2 * TREES]
            records = [write_record(tree, task) for tree in trees]
            report(
                server.project("brackets", selector=arguments.trees, **settings),
                records[TREES:],
                records[:TREES],
            )
        else:
            sentences = read_file(arguments.corpora / "ewt/train.conllu", TASKS["tags"])
            records = spliced(sentences, arguments.items + arguments.labelled)
            project = server.project("tags", model=arguments.model, **settings)
            report(project, records[: arguments.items], records[arguments.items :])


if __name__ == "__main__":
    main()
