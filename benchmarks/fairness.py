"""What one project's heavy work costs another: python benchmarks/fairness.py CORPORA"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import median

import httpx2
import psutil
from load import Annotator
from service import cpu_seconds, spliced

import skimcoat
from skimcoat.models.formats import read_file
from skimcoat.models.tasks import TASKS

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.server import Project, Server, checked, scored, wait_for

PARTS = ("rounds", "predictions", "lexicon", "changes")
LEXICON_ENTRIES, POOL, CYCLES, ABANDONED_CALLS = 200_000, 20_000, 100, 41
LABELLED = 50_000


def seconds(act: Callable[[], object]) -> float:
    started = time.perf_counter()
    act()
    return time.perf_counter() - started


def retrain(project: Project) -> None:
    checked(project.call("POST", "/rounds"))
    while project.get("?texts=false")["training"]:
        time.sleep(0.05)


def filled(server: Server, task: str, records: list[dict], labelled: int, **settings: object) -> Project:
    project = server.project(task, evaluation_share=0, **settings)
    project.upload({"tokens": each["tokens"], "label": each["label"]} for each in records[:labelled])
    if pool := [{"id": at, "tokens": each["tokens"]} for at, each in enumerate(records) if at >= labelled]:
        project.upload(pool)
    scored(project)
    wait_for(lambda: not project.get("/coverage")["measuring"])
    return project


def rounds(small: Project, parser: Project) -> None:
    alone = median(seconds(lambda: retrain(small)) for _ in range(3))
    checked(parser.call("POST", "/rounds"))
    shared = []
    while parser.get()["training"]:
        shared.append(seconds(lambda: retrain(small)))
    print(f"small round: {alone:.1f} s alone, {median(shared):.1f} if shared (at most {max(shared):.1f})")


def predictions(server: Server, small: Project, parser: Project, trees: list[dict]) -> None:
    one, many = (
        [{"tokens": ["One", "sentence", "."]}],
        [{"tokens": each["tokens"]} for each in trees * 10][:30_000],
    )
    for project in (small, parser):
        checked(project.call("POST", "/predict", json=one))
    waits = []
    for _ in range(ABANDONED_CALLS):
        with suppress(httpx2.TimeoutException):
            parser.call("POST", "/predict", json=many, timeout=1.5)
        waits.append(seconds(lambda: checked(small.call("POST", "/predict", json=one))))
    refused = parser.call("POST", "/predict", json=[{"tokens": ["a"]}] * 500_000).status_code
    memory = psutil.Process(server.process.pid).memory_info().rss >> 20
    print(f"one prediction after each abandoned call of another project: at most {max(waits):.1f} s")
    print(f"500,000 records: status {refused}, and the web process has {memory} MB")


def lexicon(server: Server, records: list[dict]) -> None:
    entries = "".join(f"word{number}\tNOUN\n" for number in range(LEXICON_ENTRIES))
    web = psutil.Process(server.process.pid)
    for name, resource in (("without", ""), ("with", entries)):
        project = filled(server, "tags", records, 2000, resource=resource)
        round_seconds = min(seconds(lambda project=project: retrain(project)) for _ in range(2))
        person, before = Annotator(project, [each["label"] for each in records]), cpu_seconds([web])
        for _ in range(CYCLES):
            person.cycle()
        cycle = 1000 * (cpu_seconds([web]) - before) / CYCLES
        print(
            f"{name} a lexicon: a round takes {round_seconds:.1f} s, a lease and a submit {cycle:.1f} CPU ms"
        )
        checked(project.call("DELETE"))


def beside(title: str, act: Callable[[], httpx2.Response], person: Annotator, server: Server) -> dict:
    """How long a lease and a submit in another project take during a call."""
    web, waits, memory, started = psutil.Process(server.process.pid), [0.0], 0, time.perf_counter()
    with ThreadPoolExecutor(1) as thread:
        answer = thread.submit(act)
        while not answer.done():
            waits.append(person.cycle())
            memory = max(memory, web.memory_info().rss >> 20)
            time.sleep(0.05)
    took = time.perf_counter() - started
    print(f"{title}: {took:.1f} s; longest cycle beside it {max(waits):.2f} s; web process {memory} MB")
    return checked(answer.result())


def changes(server: Server, records: list[dict]) -> None:
    large = filled(server, "tags", records[POOL:], LABELLED, model="tnt")
    other = filled(server, "tags", records[:POOL], 200, model="tnt", batch_size=10_000)
    measure = partial(beside, person=Annotator(other, [each["label"] for each in records]), server=server)

    def post(title: str, path: str, **body: object) -> dict:
        answer = measure(title, lambda: large.call("POST", path, json=body or None, timeout=600))
        large.settled()
        return answer

    post("a rename's preview", "/renames/preview", old="NOUN", new="N")
    post("its undo", f"/changes/{post('the rename', '/renames', old='NOUN', new='N')['id']}/undo")
    fix = post("a fix of every NOUN", "/fixes", search={"name": "NOUN"}, to="X")
    post("its undo", f"/changes/{fix['id']}/undo")
    others = [each | {"label": ["X", *each["label"][1:]]} for each in records[POOL : POOL + LABELLED]]
    corrected = measure("importing other labels for all", lambda: large.send(others))
    large.settled()
    measure("removing that import", lambda: large.call("DELETE", f"/imports/{corrected['id']}", timeout=600))
    large.settled()
    added = large.upload([{"tokens": [*each["tokens"], "!"]} for each in others])
    assigned = post("assigning all its items", "/assignments", person="admin", filter={})
    measure("taking them back", lambda: large.call("DELETE", f"/assignments/{assigned['id']}", timeout=600))
    measure(
        "removing as many new items", lambda: large.call("DELETE", f"/imports/{added['id']}", timeout=600)
    )
    large.settled()
    files = {"file": ("large.zip", large.call("GET", "/archive", timeout=600).content)}
    address = "/api/v1/archives?name=moved&same=admin"
    measure("importing its archive", lambda: server.admin.post(address, files=files, timeout=600))
    measure("deleting it", lambda: large.call("DELETE", timeout=600))


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("corpora", type=Path)
    options.add_argument("--part", choices=PARTS, nargs="+", default=PARTS)
    arguments = options.parse_args()
    tagged = spliced(read_file(arguments.corpora / "ewt/train.conllu", TASKS["tags"]), POOL + LABELLED)
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder), processes=2) as server:
        if {"rounds", "predictions"}.intersection(arguments.part):
            trees = skimcoat.read(arguments.corpora / "wsj-trees/train.mrg", task="brackets")
            small, parser = (
                filled(server, "tags", tagged[:2000], 200),
                filled(server, "brackets", trees, 1500),
            )
            if "rounds" in arguments.part:
                rounds(small, parser)
            if "predictions" in arguments.part:
                predictions(server, small, parser, trees)
        if "lexicon" in arguments.part:
            lexicon(server, tagged[:POOL])
        if "changes" in arguments.part:
            changes(server, tagged)


if __name__ == "__main__":
    main()
