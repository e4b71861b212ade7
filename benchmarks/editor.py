"""A tree editor in Chromium: from a key press to the redrawn tree of a constrained parse.

Usage: python benchmarks/editor.py CORPORA [--task dependencies] [--sentences 30] [--model M] [--trees 100]
"""

import argparse
import re
import shutil
import statistics
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from skimcoat.models import trees
from skimcoat.models.encoders import encoder_of
from skimcoat.models.formats import read_file
from skimcoat.models.formats.jsonl import write_record
from skimcoat.models.learners import get_learner
from skimcoat.models.structures import Constituent, Json, Record
from skimcoat.models.tasks import TASKS
from skimcoat.models.tasks.brackets.codec import PENN_LABELS
from skimcoat.models.tasks.task import Task

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.screen import PASSWORD, Screen
from support.server import Server, checked, wait_for

FILES = {
    "brackets": ("wsj-trees/train.mrg", "wsj-trees/test.mrg"),
    "dependencies": ("welsh/train.conllu", "welsh/dev.conllu"),
}
LENGTHS = range(23, 28)
expect.set_options(timeout=120_000)
# A task queued from an animation frame runs after that frame is painted.
STOPWATCH = """() => {
    window.redrawn = new Promise((resolve) => addEventListener("keydown", ({ timeStamp }) => {
        const status = document.querySelector(".parser-status");
        const observer = new MutationObserver(() => {
            if (status.textContent === "Parsing…") return;
            observer.disconnect();
            requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - timeStamp)));
        });
        observer.observe(status, { childList: true });
    }, { once: true, capture: true }));
}"""


def short_phrase(record: Record) -> Constituent:
    """The gold phrase nearest to four words. A long one would leave the parser little to do."""
    phrases = [each for each in trees.constituents(record.label) if each.end - each.start > 1]
    return min(phrases, key=lambda each: abs(each.end - each.start - 4))


def time_requirement(screen: Screen, record: Record) -> float:
    expect(screen.words).to_have_text(list(record.tokens))
    start, end, _ = short_phrase(record)
    screen.words.nth(start).click()
    screen.words.nth(end - 1).click(modifiers=["Shift"])
    screen.page.evaluate(STOPWATCH)
    screen.press("=")
    milliseconds = screen.page.evaluate("window.redrawn")
    expect(screen.message).to_have_text("")
    screen.press("Enter")
    screen.wait_until_saved()
    return milliseconds


def time_new_head(screen: Screen, record: Record) -> float:
    """Hangs the word in the middle of the sentence from its neighbour. All other cells stay open."""
    expect(screen.words).to_have_text(list(record.tokens))
    screen.words.nth(len(record.tokens) // 2).click()
    screen.page.evaluate(STOPWATCH)
    screen.press("Shift+ArrowRight")
    milliseconds = screen.page.evaluate("window.redrawn")
    expect(screen.page.locator(".parser-status")).not_to_contain_text(re.compile("parse", re.IGNORECASE))
    screen.press("Control+z", "Enter")
    screen.wait_until_saved()
    return milliseconds


@contextmanager
def trained_editor(
    task: Task, model: str, pool: list[Json], train: Sequence[Record], **more: Json
) -> Iterator[Screen]:
    """The Label page of a project that has learned from `train`, and serves `pool` in its order."""
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server, sync_playwright() as driver:
        if encoder := encoder_of(get_learner(task, model)):
            checked(server.admin.put("/api/v1/encoders", params={"name": encoder}))
        settings = {"selector": "sequential", "evaluation_share": 0, "random_share": 0, "batch_size": 1000}
        project = server.project(task.public_name, model=model, **settings, **more)
        project.upload(pool)
        project.upload([write_record(each, task) for each in train], mode="labelled")
        wait_for(lambda: not encoder or project.get("/rounds")["encoder"]["state"] == "in use", 1800)
        project.settled()
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        screen = Screen(browser.new_page(), project, project.member(password=PASSWORD), [])
        screen.open()
        yield screen


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--task", choices=FILES, default="brackets")
    parser.add_argument("--sentences", type=int, default=30)
    parser.add_argument("--model")
    parser.add_argument("--trees", type=int, help="train on only so many")
    arguments = parser.parse_args()
    task = TASKS[arguments.task]
    train, test = (read_file(arguments.corpora / name, task) for name in FILES[arguments.task])
    train = train[: arguments.trees]
    records = [record for record in test if len(record.tokens) in LENGTHS][: arguments.sentences]
    if arguments.task == "brackets":
        pool = [{"tokens": each.tokens, "tags": trees.tags(each.label)} for each in records]
        used = {name for each in train for name in task.codec.names(each.label)}
        labels = [*PENN_LABELS, *sorted(used.difference(PENN_LABELS))]
        time_edit, model, settings = time_requirement, "collins", {"labels": labels}
    else:
        pool = [{"tokens": each.tokens} for each in records]
        time_edit, model, settings = time_new_head, task.default_model, {}
    with trained_editor(task, arguments.model or model, pool, train, **settings) as screen:
        times = [time_edit(screen, record) for record in records]
    print(f"{len(times)} sentences of {LENGTHS[0]} to {LENGTHS[-1]} tokens; trained on {len(train):,} trees")
    median = statistics.median(times)
    print(f"key to redrawn tree: first {times[0]:.0f} ms, median {median:.0f} ms, most {max(times):.0f} ms")


if __name__ == "__main__":
    main()
