"""Each task through each interface, small and large. The worst rows come first.

Usage: python benchmarks/everything.py CORPORA [--task tags spans] [--large 20000]

A row's time is set against what its work needs. For a command or a call, that is what the library takes for
the same work. For the library on the large input, it is the small one's time for each token. What a person
waits for, item by item, needs nothing. Each row's ratio has an allowance added to both sides, so that
a tenth of a second counts for little. A tenth of the items are labelled.
"""

import argparse
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from playwright.sync_api import Browser, expect, sync_playwright
from service import wait_until_idle

import skimcoat

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.screen import PASSWORD, Screen
from support.server import Project, Server, checked

# Where the corpora offer a choice, these are not the ones on which speed was tuned.
SOURCES = {
    "attachment": ("ppattach/dev.txt", ".txt", "quads"),
    "tags": ("welsh/train.conllu", ".conllu", "conllu"),
    "spans": ("uner-ewt/dev.iob2", ".conll", "columns"),
    "brackets": ("icelandic-trees/train.psd", ".psd", "penn"),
    "dependencies": ("ewt/dev.conllu", ".conllu", "conllu"),
    "classes": ("banking77/test.csv", ".csv", "csv"),
}
SMALL, PICKS, ANSWERS = 500, 50, 10
LONGEST = 40
"""Tokens. The parsers' time grows with the cube of the length, which would hide everything else."""
ALLOWANCE_SECONDS = {"library": 0.5, "command": 2.0, "REST": 0.5, "person": 0.1}
"""A command starts Python. A person is served item by item."""
PAGES = ("", "/items", "/scores", "/coverage", "/review", "/team", "/data")
FIRST_ITEM = """() => new Promise(function look(resolve) {
    if (document.querySelector("#sheet:not([hidden])")) resolve(performance.now());
    else requestAnimationFrame(() => look(resolve));
})"""
STOPWATCH = """() => {
    window.redrawn = new Promise((resolve) => addEventListener("keydown", ({ timeStamp }) => {
        const shown = () => document.querySelector("#stage").textContent;
        const before = shown();
        const look = () => {
            const done = (shown() && shown() !== before) || document.querySelector("#message").textContent;
            if (done) resolve(performance.now() - timeStamp);
            else requestAnimationFrame(look);
        };
        requestAnimationFrame(look);
    }, { once: true, capture: true }));
}"""
expect.set_options(timeout=120_000)


class Row(NamedTuple):
    ratio: float
    task: str
    items: int
    interface: str
    action: str
    seconds: float
    needed: float


@dataclass
class Input:
    task: str
    folder: Path
    labelled: Path
    pool: Path
    format: str
    items: int

    @classmethod
    def of(cls, task: str, corpora: Path, items: int, folder: Path) -> "Input":
        """The pool's items are distinct, each the start of one real item and the end of another."""
        source, suffix, format = SOURCES[task]
        real = [each for each in skimcoat.read(corpora / source, task=task) if len(each["tokens"]) <= LONGEST]
        rng, pool = random.Random(0), {}
        rng.shuffle(real)
        while len(pool) < items:
            first, second = (each["tokens"] for each in rng.sample(real, 2))
            pool[*first[: (len(first) + 1) // 2], *second[len(second) // 2 :]] = None
        made = cls(task, folder, folder / f"labelled{suffix}", folder / "pool.jsonl", format, items)
        skimcoat.write(real[: items // 10], made.labelled, task=task)
        skimcoat.write([{"tokens": list(tokens)} for tokens in pool], made.pool, task=task)
        return made


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def library(given: Input) -> dict[str, float]:
    times, task = {}, {"task": given.task}

    def timed(action: str, work: Callable[..., object], *arguments: object, **keywords: object) -> object:
        started = time.perf_counter()
        result = work(*arguments, **keywords)
        times[action] = time.perf_counter() - started
        return result

    labelled = timed("read labels", skimcoat.read, given.labelled, **task)
    pool = timed("read pool", skimcoat.read, given.pool, **task)
    timed("write", skimcoat.write, labelled, given.folder / f"written{given.labelled.suffix}", **task)
    model = timed("train", skimcoat.train, labelled, pool=pool, **task)
    predicted = timed("predict", model.predict, labelled)
    timed("score", skimcoat.score, labelled, predicted, **task)
    timed("select", skimcoat.select, labelled, pool, count=PICKS, **task)
    return times


def commands(given: Input) -> Iterator[tuple[str, float, list[str]]]:
    """Each with its time, and the library's actions that it stands for."""

    def run(*arguments: object) -> float:
        line = [sys.executable, "-m", "skimcoat", *map(str, arguments)]
        return seconds(partial(subprocess.run, line, check=True, capture_output=True))

    task, labelled, pool = ("--task", given.task), given.labelled, ("--pool", given.pool)
    model, out, both = given.folder / "model", given.folder / "out.jsonl", ["read labels", "read pool"]
    yield "convert", run("convert", *task, labelled, out), ["read labels", "write"]
    yield "train", run("train", *task, labelled, *pool, "--out", model), [*both, "train"]
    yield "predict", run("predict", model, labelled, "--out", out), ["read labels", "predict", "write"]
    yield "score", run("score", *task, labelled, out), ["read labels", "read labels", "score"]
    picks = ("--count", PICKS, "--out", out)
    yield "select", run("select", *task, "--labelled", labelled, *pool, *picks), [*both, "select"]


def calls(project: Project, given: Input) -> Iterator[tuple[str, float, list[str]]]:
    def call(method: str, path: str, **options: object) -> float:
        return seconds(lambda: project.call(method, path, **options).raise_for_status())

    def retrain() -> None:
        checked(project.call("POST", "/rounds"))
        project.settled()

    # Storing a record takes about as long again as reading it.
    yield "import pool", seconds(partial(project.upload, given.pool)), ["read pool"] * 2
    wait_until_idle(project.server)
    yield "import labels", seconds(partial(project.upload, given.labelled)), ["read labels"] * 2
    yield "first round", seconds(project.settled), ["select"]
    wait_until_idle(project.server)
    yield "round", seconds(retrain), ["select"]
    wait_until_idle(project.server)
    yield "export", call("GET", "/export", params={"format": given.format}), ["write"]
    records = [{"tokens": each["tokens"]} for each in project.export()]
    call("POST", "/predict", json=records[:1])
    yield "predict", call("POST", "/predict", json=records), ["predict"]


def time_save(screen: Screen) -> float:
    """From Enter to the next item on screen, or to the refusal of the suggestion."""
    screen.page.evaluate(STOPWATCH)
    screen.press("Enter")
    return screen.page.evaluate("window.redrawn") / 1000


def waits(project: Project, browser: Browser) -> Iterator[tuple[str, str, float]]:
    """What a person waits for: the interface, the action and its median time."""
    person = project.member(password=PASSWORD)

    def cycle() -> None:
        [item] = person.lease()
        if item["suggestion"] is None or not person.put(item["id"], item["suggestion"]).is_success:
            person.call("POST", f"/items/{item['id']}/skip").raise_for_status()

    yield "REST", "lease and submit", statistics.median(seconds(cycle) for _ in range(ANSWERS))
    for page in PAGES:
        times = [
            seconds(lambda page=page: project.client.get(project.page + page).raise_for_status())
            for _ in range(3)
        ]
        yield "page", page or "dashboard", statistics.median(times)
    screen = Screen(browser.new_page(), project, person, [])
    screen.open()
    screen.page.reload(wait_until="commit")
    yield "editor", "open", screen.page.evaluate(FIRST_ITEM) / 1000
    yield "editor", "save", statistics.median(time_save(screen) for _ in range(ANSWERS))
    screen.page.close()


def measure(
    task: str, given: Input, server: Server, browser: Browser, small: dict[str, float]
) -> Iterator[Row]:
    """`small` has the library's times on the small input, which the first call fills in."""

    def row(interface: str, action: str, took: float, needed: float, allowance: str) -> Row:
        extra = ALLOWANCE_SECONDS[allowance]
        return Row((took + extra) / (needed + extra), task, given.items, interface, action, took, needed)

    if not small:
        library(given)  # which loads or compiles the kernels
    own = library(given)
    for action, took in own.items():
        yield row("library", action, took, small.setdefault(action, took) * given.items / SMALL, "library")
    for action, took, parts in commands(given):
        yield row("command", action, took, sum(map(own.get, parts)), "command")
    project = server.project(task, evaluation_share=0)
    for action, took, parts in calls(project, given):
        yield row("REST", action, took, sum(map(own.get, parts)), "REST")
    for interface, action, took in waits(project, browser):
        yield row(interface, action, took, 0, "person")
    project.call("DELETE").raise_for_status()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--task", nargs="+", choices=SOURCES, default=list(SOURCES))
    parser.add_argument("--large", type=int, default=20_000)
    arguments, rows = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server, sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        for task in arguments.task:
            small: dict[str, float] = {}
            for items in (SMALL, arguments.large):
                with tempfile.TemporaryDirectory() as own:
                    given = Input.of(task, arguments.corpora, items, Path(own))
                    rows += measure(task, given, server, browser, small)
                print(f"{task}, {items:,} items: done", file=sys.stderr, flush=True)
    print("| Ratio | Task | Items | Interface | Action | Seconds | Needed |\n|--:|---|--:|---|---|--:|--:|")
    for row in sorted(rows, reverse=True):
        print("| {:.1f} | {} | {:,} | {} | {} | {:.2f} | {:.2f} |".format(*row))


if __name__ == "__main__":
    main()
