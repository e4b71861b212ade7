"""What labelling costs the server, by the size of the pool: python benchmarks/load.py CORPORA [--postgres]

Each size has a server of its own. Their cycles take turns, so that the machine's noise falls on all.
"""

import argparse
import http.client
import json
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import psutil
from service import LABELLED, cpu_seconds, spliced

from skimcoat.models.formats import read_file
from skimcoat.models.tasks import TASKS

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.postgres import Postgres
from support.server import Project, Server, checked, wait_for

CLIENTS, SECONDS = 16, 20
TURNS, CYCLES_IN_TURN = 5, 200
FILE_ITEMS = 100_000


class Annotator:
    """On `http.client`, which leaves more of the two cores to the server than httpx does."""

    def __init__(self, project: Project, gold: list[tuple[str, ...]]) -> None:
        member = project.member()
        self._api, self._gold = project.api, gold
        self._headers = {
            "Authorization": member.client.headers["Authorization"],
            "Content-Type": "application/json",
        }
        self._connection = http.client.HTTPConnection("127.0.0.1", project.server.port)

    def _call(self, method: str, path: str, body: dict) -> dict:
        self._connection.request(method, self._api + path, json.dumps(body).encode(), self._headers)
        response = self._connection.getresponse()
        assert response.status == 200, response.read()
        return json.load(response)

    def cycle(self) -> float:
        """The seconds that a lease and a submit take together."""
        started = time.perf_counter()
        [item] = self._call("POST", "/leases", {"count": 1})["items"]
        self._call("PUT", f"/items/{item['id']}/annotation", {"label": self._gold[item["source_id"]]})
        return time.perf_counter() - started


def filled(server: Server, records: list[dict], size: int) -> Project:
    project = server.project("tags", batch_size=10_000)
    for start in range(0, size, FILE_ITEMS):
        project.upload(records[start : min(start + FILE_ITEMS, size)], mode="pool")
    project.upload(records[-LABELLED:])
    last = project.settled()["round"]
    wait_for(lambda: project.get("/coverage")["round"] == last)
    return project


def web_process(project: Project) -> psutil.Process:
    return psutil.Process(project.server.process.pid)


def cycle_costs(
    projects: list[Project], gold: list[tuple[str, ...]], postgres: Postgres | None
) -> np.ndarray:
    """CPU milliseconds for a cycle: [project, (web, PostgreSQL)]."""
    people = [Annotator(project, gold) for project in projects]
    spent = np.zeros((len(people), 2))
    for _ in range(TURNS):
        for number, person in enumerate(people):
            groups = [web_process(projects[number])], postgres.processes() if postgres else []
            spent[number] -= list(map(cpu_seconds, groups))
            for _ in range(CYCLES_IN_TURN):
                person.cycle()
            spent[number] += list(map(cpu_seconds, groups))
    return 1000 * spent / (TURNS * CYCLES_IN_TURN)


def crowd(project: Project, gold: list[tuple[str, ...]]) -> str:
    """With batches of 50, a round is running all the time."""
    checked(project.call("PATCH", json={"batch_size": 50}))
    people, first = [Annotator(project, gold) for _ in range(CLIENTS)], project.get()["round"]
    end = time.monotonic() + SECONDS

    def work(person: Annotator) -> list[float]:
        times = []
        while time.monotonic() < end:
            times.append(person.cycle())
        return times

    with ThreadPoolExecutor(CLIENTS) as threads:
        times = np.concatenate(list(threads.map(work, people)))
    summary = project.get()
    assert summary["training"]
    project.settled()
    median, high = 1000 * np.percentile(times, [50, 95])
    return (
        f"{len(times) / SECONDS:.0f} cycles a second, median {median:.0f} ms, 95th percentile {high:.0f} ms, "
        f"{summary['round'] - first} rounds published"
    )


def peak_megabytes(process: psutil.Process) -> float:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1000


def stored_megabytes(server: Server, postgres: Postgres | None) -> float:
    if not postgres:
        return server.database.location.stat().st_size / 1e6
    with server.database.read() as connection:
        return connection.exec_driver_sql("SELECT pg_database_size(current_database())").scalar_one() / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--items", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--postgres", action="store_true")
    arguments = parser.parse_args()
    sentences = read_file(arguments.corpora / "ewt/train.conllu", TASKS["tags"])
    records = spliced(sentences, max(arguments.items) + LABELLED)
    gold = [record["label"] for record in records]
    with ExitStack() as stack:
        postgres = stack.enter_context(Postgres(fsync=True)) if arguments.postgres else None
        servers, projects = [], []
        for size in arguments.items:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            url = postgres.new_database() if postgres else ""
            servers.append(stack.enter_context(Server(folder, database_url=url)))
            projects.append(filled(servers[-1], records, size))
        costs = cycle_costs(projects, gold, postgres)
        for size, project, (web, database) in zip(arguments.items, projects, costs, strict=True):
            server = project.server
            print(f"{size:,} items, {stored_megabytes(server, postgres):,.0f} MB stored")
            print(f"  a lease and a submit: {web:.1f} ms of the web process, {database:.1f} of PostgreSQL")
            print(f"  {CLIENTS} clients: {crowd(project, gold)}")
            web_peak, worker_peak = map(peak_megabytes, (web_process(project), server.worker()))
            print(
                f"  peak memory: web process {web_peak:.0f} MB, coordinator {worker_peak:.0f} MB", flush=True
            )


if __name__ == "__main__":
    main()
