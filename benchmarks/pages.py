"""Every page and GET call of a large project, some searches, and a rename with its undo.

Usage: python benchmarks/pages.py CORPORA [--items 100000] [--labelled 20000]
"""

import argparse
import random
import statistics
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import psutil
from fastapi import FastAPI
from service import cpu_seconds, spliced

from skimcoat.app.web import api, pages
from skimcoat.app.worker.duties import DUTIES
from skimcoat.models.formats import read_file
from skimcoat.models.tasks import TASKS

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.server import Project, Server, checked, wait_for

REPEATS = 5
AT_ONCE = 1000
BUDGET_MS = 300
SEARCHES = (
    "words=the",
    "words=the&scope=all",
    "words=.&scope=all&offset=50000",
    "words=zzzzzz&scope=all",
    "words=of+the&scope=all",
    "name=NOUN",
    "words=that&name=PRON",
)
QUERIES = {"search": SEARCHES, "places": ("gold=NOUN&predicted=NOUN",)}


def conllu(records: list[dict]) -> bytes:
    """With all ten columns filled, as in a treebank, so that the rows are as large as a user's."""
    lines = []
    for record in records:
        lines += [f"# sent_id = {record['id']}", f"# text = {' '.join(record['tokens'])}"]
        lines += [
            f"{n}\t{word}\t{word.lower()}\t{tag}\t{tag[:2]}\tNumber=Sing\t{n - 1}\tdep\t{n - 1}:dep\t_"
            for n, (word, tag) in enumerate(zip(record["tokens"], record["label"], strict=True), 1)
        ]
        lines.append("")
    return "\n".join([*lines, ""]).encode()


def answer(person: Project, records: list[dict], count: int, slips: float) -> None:
    rng = random.Random(person.client.name)
    while count > 0:
        leased = person.lease(min(count, AT_ONCE))
        golds = [records[int(item["source_id"])]["label"] for item in leased]
        answers = [
            {"id": item["id"], "label": ["X" if rng.random() < slips else tag for tag in gold], "seconds": 20}
            for item, gold in zip(leased, golds, strict=True)
        ]
        checked(person.call("POST", "/annotations", json=answers))
        count -= len(leased)


def until_idle(server: Server) -> None:
    def idle() -> bool:
        with server.database.read() as connection:
            return not any(duty.due(connection) for duty in DUTIES)

    wait_for(idle, seconds=1800)


def timed(server: Server, call: Callable[[], object]) -> tuple[float, float]:
    """Wall-clock seconds, and the web process's CPU seconds."""
    web = [psutil.Process(server.process.pid)]
    before, started = cpu_seconds(web), time.perf_counter()
    call()
    return time.perf_counter() - started, cpu_seconds(web) - before


def build(server: Server, records: list[dict], labelled: int) -> Project:
    """Two annotators both label a tenth of the labelled items, and one of them the rest."""
    project = server.project("tags", overlap=2, batch_size=10_000)
    upload = partial(project.upload, conllu(records), "pool.conllu", mode="pool")
    print("import: {:.1f} s, {:.1f} CPU s".format(*timed(server, upload)))
    first, second = project.member(), project.member()
    answer(first, records, labelled // 10, slips=0)
    answer(second, records, labelled // 10, slips=0.01)
    checked(project.call("PATCH", json={"overlap": 1}))
    checked(project.call("POST", "/rounds"))
    answer(first, records, labelled - labelled // 10, slips=0.001)
    checked(project.call("PATCH", json={"batch_size": 100}))
    checked(project.call("POST", "/rounds"))
    checked(project.call("POST", "/suspects"))
    until_idle(server)
    return project


def addresses(project: Project) -> Iterator[str]:
    """From the routes. The item is a disputed one, and a route that needs another id is given 1."""
    app = FastAPI()
    app.include_router(pages.router)
    app.include_router(api.router, prefix="/api/v1")
    answered, settled = (
        {each["id"] for each in project.export(view=view)} for view in ("annotators", "resolved")
    )
    event = max(project.get("/coverage")["missing"], key=lambda event: event["pool"])
    values = defaultdict(lambda: 1, project=project.name, item=min(answered - settled), event=event["id"])
    for path, methods in app.openapi()["paths"].items():
        if "get" in methods and "{project}" in path:
            for query in QUERIES.get(path.rpartition("/")[2], ("",)):
                yield f"{path.format_map(values)}?{query}".rstrip("?")


def time_address(project: Project, address: str) -> None:
    """A download is no page, so it is timed once, and the budget does not apply."""
    downloads = f"{project.api}/export", "/selection/export", "/labels", "/release", "/archive"
    responses, download = [], address.endswith(downloads)
    runs = [
        timed(project.server, lambda: responses.append(project.client.get(address)))
        for _ in range(1 if download else REPEATS)
    ]
    walls, cpu = [1000 * wall for wall, _ in runs], 1000 * statistics.mean(cpu for _, cpu in runs)
    notes = [f"status {responses[0].status_code}"] * (responses[0].status_code != 200)
    notes += ["over budget"] * (max(walls) > BUDGET_MS and not download)
    shown = address.replace(project.page, "") or "/"
    print(f"{statistics.median(walls):8.0f}{max(walls):8.0f}{cpu:8.0f}  {shown}  {', '.join(notes)}")


def time_change(project: Project, title: str, path: str, **body: object) -> dict:
    """The lock is held for as long as the slowest of the small writes beside it has to wait."""
    results, waits = [], [0.0]
    call = partial(project.call, "POST", path, json=body)
    thread = threading.Thread(
        target=lambda: results.append(timed(project.server, lambda: results.append(call())))
    )
    thread.start()
    while thread.is_alive():
        started = time.perf_counter()
        with project.server.database.write():
            waits.append(time.perf_counter() - started)
        time.sleep(0.1)
    response, (wall, cpu) = results
    change = checked(response)
    print(f"{title}, {change['changed']:,} items: {wall:.1f} s, {cpu:.1f} CPU s; lock {max(waits):.1f} s")
    until_idle(project.server)
    return change


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--labelled", type=int, default=20_000)
    arguments = parser.parse_args()
    records = spliced(read_file(arguments.corpora / "ewt/train.conllu", TASKS["tags"]), arguments.items)
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        project = build(server, records, arguments.labelled)
        print("{items:,} items, {labelled:,} labelled, {disputed:,} disputed".format(**project.get()))
        print(f"milliseconds, of {REPEATS} requests\n  median  slowest    CPU")
        for address in addresses(project):
            time_address(project, address)
        rename = time_change(project, "rename", "/renames", old="PUNCT", new="MARK")
        time_change(project, "undo", f"/changes/{rename['id']}/undo")


if __name__ == "__main__":
    main()
