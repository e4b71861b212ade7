"""People label while the service's processes are killed at random. Everything stays on loopback."""

import random
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from threading import Event

import httpx2
import psutil
from sqlalchemy import func, select

from skimcoat.app.services.projects.project import find_project
from skimcoat.app.store import tables
from support.programs import Programs, family_of, is_gone, spawned_by
from support.receiver import Receiver
from support.samples import quads
from support.server import Server, wait_for
from support.soak_lead import Lead

CLIENTS, OVERLAP = 32, 2


def answered(call):
    """The first answer that is not an outage, as the editor's outbox would wait for."""

    def attempt():
        with suppress(httpx2.TransportError):
            if (response := call()).status_code != 503:
                assert response.is_success, f"{response.status_code}: {response.text}"
                return [response.json()]
        time.sleep(0.5)
        return None

    return wait_for(attempt)[0]


class Annotator:
    def __init__(self, project, seed, pause):
        self.project, self._rng, self._pause = project, random.Random(seed), pause
        self.leased, self.acknowledged = set(), []

    def work(self, done):
        while not done.wait(self._rng.uniform(0, 2 * self._pause)):
            items = answered(lambda: self.project.call("POST", "/leases", json={"count": 2}))["items"]
            self.leased.update(item["id"] for item in items)
            # The second stays leased, so that leases are live whenever something is killed.
            item = items[0]["id"]
            labels = ["verb", "noun"] if self._rng.random() < 0.1 else ["noun"]
            for base, label in enumerate(labels):
                saved = answered(partial(self.project.put, item, label, base_revision=base))
                self.acknowledged.append((self.project.client.name, item, saved["revision"], label))


class Soak:
    """With `cluster`: two web processes, two coordinators, and Dask. Without: `skimcoat serve` alone."""

    def __init__(self, folder, postgres, *, cluster, seed):
        self._folder, self._postgres, self._cluster = folder, postgres, cluster
        self._rng, self._seed = random.Random(seed), seed
        self.kills, self.on_kill = Counter(), lambda count: None

    def run(self, kills, items, pause, leads_items=100):
        """`pause` is an annotator's mean time on an item. Returns how many labels were acknowledged."""
        settings = {"worker": False, "web_processes": 2} if self._cluster else {"processes": 1}
        url = self._postgres.new_database() if self._postgres else ""
        self._server = Server(self._folder, database_url=url, **settings)
        with self._server, Programs(self._folder) as self._programs, Receiver() as receiver:
            if self._cluster:
                self._start_cluster(url)
            self._project = self._server.project("attachment", model="backoff", batch_size=5, overlap=OVERLAP)
            for start in range(0, items, 20_000):
                self._project.upload(quads(min(20_000, items - start), start=start), mode="pool")
            people = [Annotator(self._project.member(), f"{self._seed} {n}", pause) for n in range(CLIENTS)]
            self.lead = Lead(self._server, receiver, answered, leads_items, pause)
            self._label_while_killing([*people, self.lead], kills)
            self.lead.check_webhooks()
            self._check_labels(people)
            self._shut_down()
        return sum(len(person.acknowledged) for person in people)

    def _start_cluster(self, url):
        scheduler = self._programs.add_scheduler()
        self._programs.add_dask_worker("dask-worker", scheduler)
        environment = {"SKIMCOAT_DATABASE_URL": url, "SKIMCOAT_DATA_DIR": str(self._folder)}
        for name in ("worker-1", "worker-2"):
            self._programs.add(name, ["skimcoat", "worker", "--scheduler", scheduler], environment)

    def _label_while_killing(self, people, kills):
        done = Event()
        with ThreadPoolExecutor(len(people)) as threads:
            self._working = [threads.submit(person.work, done) for person in people]
            try:
                self._await_a_round()
                for victim in self._victims(kills):
                    time.sleep(self._rng.random())
                    victim()
                    self.kills[victim.__name__.removeprefix("_kill_").replace("_", " ")] += 1
                    self.on_kill(self.kills.total())
                    # Otherwise the next failure comes while the service is still recovering from this one.
                    if self._rng.random() < 0.6:
                        self._await_a_round()
                self._await_a_round()
            finally:
                done.set()
        for each in self._working:
            each.result()

    def _victims(self, kills):
        """Each kind in turn, shuffled anew every time."""
        kinds = [self._kill_web, self._kill_coordinator]
        if self._cluster:
            kinds += [self._kill_one_web_process, self._kill_dask_worker, self._kill_scheduler]
        else:
            kinds += [self._kill_pool_process]
        kinds += [self._kill_postgresql] if self._postgres else []
        return [kind for _ in range(kills) for kind in self._rng.sample(kinds, len(kinds))][:kills]

    def _await_a_round(self):
        def number():
            for each in self._working:
                assert not each.done(), each.result()
            time.sleep(0.3)
            return answered(lambda: self._project.call("GET"))["round"]

        before = number()
        wait_for(lambda: number() > before)

    def _kill(self, pid):
        """Whatever the process started must end by itself."""
        family = family_of(pid)
        for process in family[:1]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        wait_for(lambda: all(map(is_gone, family)))

    def _kill_web(self):
        self._kill(self._server.process.pid)
        self._server.process.wait()
        self._server.start()

    def _kill_spawned_child(self, parent):
        def spawned():
            with suppress(psutil.NoSuchProcess):
                return spawned_by(parent())

        self._kill(self._rng.choice(wait_for(spawned)).pid)

    def _kill_one_web_process(self):
        self._kill_spawned_child(lambda: psutil.Process(self._server.process.pid))

    def _kill_pool_process(self):
        self._kill_spawned_child(self._server.worker)

    def _kill_coordinator(self):
        if not self._cluster:
            return self._kill(self._server.worker().pid)

        def last_began(name):
            lines = self._programs.logged(name).splitlines()
            return max((line for line in lines if "This worker coordinates" in line), default="")

        return self._kill(self._programs.running[max(("worker-1", "worker-2"), key=last_began)].pid)

    def _kill_dask_worker(self):
        self._kill(self._programs.running["dask-worker"].pid)

    def _kill_scheduler(self):
        self._kill(self._programs.running["scheduler"].pid)

    def _kill_postgresql(self):
        processes = self._postgres.processes()
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        wait_for(lambda: self._postgres.start(check=False))

    def _check_labels(self, people):
        items, annotations = tables.items, tables.annotations
        given = select(tables.users.c.name, *annotations.c["item_id", "revision", "label"]).join(annotations)
        with self._server.database.read() as connection:
            ours = find_project(connection, self._project.name).id
            given, counted = (
                given.filter_by(project_id=ours),
                select(func.count()).where(items.c.project_id == ours),
            )
            stored = list(map(tuple, connection.execute(given)))
            kinds = set(connection.scalars(select(annotations.c.kind).filter_by(project_id=ours)))
            labelled = connection.scalar(counted.where(items.c.status != "unlabelled"))
            live = connection.scalars(select(tables.leases.c.item_id).filter_by(state="live")).all()
            vacancies = dict(
                connection.execute(select(items.c.id, items.c.vacancies).where(items.c.overlap > 0)).all()
            )
        assert sorted(stored) == sorted(label for person in people for label in person.acknowledged)
        assert kinds == {"answer"}
        assert labelled == self._project.get()["labelled"] == len({item for _, item, _, _ in stored})
        assert max(Counter(item for person in people for item in person.leased).values()) == OVERLAP
        taken = Counter(live) + Counter(item for _, item, revision, _ in stored if revision == 1)
        assert {item: OVERLAP - count for item, count in taken.items()} == vacancies

    def _shut_down(self):
        """SIGTERM ends every process."""
        everyone = family_of(self._server.process.pid)
        for name in ("worker-1", "worker-2") if self._cluster else ():
            everyone += family_of(self._programs.running[name].pid)
            self._programs.stop(name)
            # A worker outlasts the failures of others, unless it has yet to reach the database.
            gave_up = [status for status in self._programs.endings[name] if status != -signal.SIGKILL]
            assert len(gave_up) == self._programs.logged(name).count("cannot be opened")
        self._server.process.terminate()
        wait_for(lambda: all(map(is_gone, everyone)))
