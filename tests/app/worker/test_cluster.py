"""docker-compose.yml's own commands on loopback: a real Dask scheduler, workers and PostgreSQL."""

import json
import os
import re
import shutil
import subprocess
from contextlib import closing
from pathlib import Path

import httpx2
import numpy as np
import pytest

from skimcoat.app.worker.cluster import Cluster
from skimcoat.models.corpus import Corpus
from skimcoat.models.structures import Sentence
from skimcoat.models.tasks import TASKS
from skimcoat.selection.processes import ProcessPool
from skimcoat.selection.rounds import configure, run_round
from support.postgres import free_port
from support.postgres import programs as postgres_programs
from support.programs import Programs
from support.samples import label_from_gold, sample
from support.server import Project, checked, wait_for

ROOT = Path(__file__).parents[3]
PORTS = ("8000", "8786", "8787", "8788")


def compose_config(**environment):
    for command in (["docker-compose"], ["docker", "compose"]):
        if (
            shutil.which(command[0])
            and not subprocess.run([*command, "version"], capture_output=True).returncode
        ):
            line = [*command, "--env-file", os.devnull, "config", "--format", "json"]
            inherited = {name: os.environ[name] for name in ("PATH", "HOME")}
            return subprocess.run(line, cwd=ROOT, env=inherited | environment, capture_output=True, text=True)
    pytest.skip("needs Docker Compose, but no Docker engine (see docs/development/tests.md)")


@pytest.mark.slow
def test_compose_has_no_secret_and_no_root_and_publishes_the_web_port_alone():
    assert "POSTGRES_PASSWORD" in compose_config().stderr
    config = json.loads(compose_config(POSTGRES_PASSWORD="made-up").stdout)
    services = config["services"]
    assert set(services) == {"database", "web", "worker", "scheduler", "dask-worker"}
    assert [name for name, service in services.items() if "ports" in service] == ["web"]
    assert services["web"]["ports"][0]["host_ip"] == "127.0.0.1"
    [image_user] = re.findall(r"^USER (\S+)", (ROOT / "Dockerfile").read_text(), re.M)
    for name, service in services.items():
        assert service["restart"] == "unless-stopped"
        assert service.get("user", "build" in service and image_user) not in (False, "0", "root")
        assert name in ("web", "worker") or all(
            config["networks"][each]["internal"] for each in service["networks"]
        )
    for name in ("scheduler", "dask-worker"):
        assert "made-up" not in json.dumps(services[name])
        assert not services[name]["networks"].keys() & services["database"]["networks"].keys()


class Stack:
    """Each service runs as the file says, but for its hosts and ports, which become this machine's."""

    def __init__(self, programs, postgres):
        self.programs = programs
        self._ports = {port: str(free_port()) for port in PORTS} | {"5432": str(postgres.port)}
        self.services = json.loads(compose_config(POSTGRES_PASSWORD=postgres.password).stdout)["services"]
        postgres.new_database(name=self.services["database"]["environment"]["POSTGRES_DB"])
        self.url = self.local("http://127.0.0.1:8000")
        self.scheduler = self.local("tcp://scheduler:8786")

    def local(self, text):
        text = re.sub(r"(?<=[@/])(database|scheduler)(?=:)|0\.0\.0\.0", "127.0.0.1", text)
        return re.sub(r"\b\d{4}\b", lambda port: self._ports.get(port[0], port[0]), text)

    def up(self, service, name=None):
        given = self.services[service].get("environment", {})
        environment = {key: self.local(value) for key, value in given.items() if value is not None}
        self.programs.add(
            name or service, list(map(self.local, self.services[service]["command"])), environment
        )

    def healthy(self, service):
        kind, program, *arguments = map(self.local, self.services[service]["healthcheck"]["test"])
        assert kind == "CMD"
        if service == "database":
            return not subprocess.run(
                [postgres_programs() / program, *arguments], capture_output=True
            ).returncode
        return not self.programs.run_beside(service, [program, *arguments]).returncode


@pytest.fixture(scope="module")
def stack(postgres, tmp_path_factory):
    with Programs(tmp_path_factory.mktemp("compose")) as programs:
        stack = Stack(programs, postgres)
        for service in ("scheduler", "dask-worker", "web"):
            stack.up(service)
        # A user's own Dask worker, with threads.
        programs.add_dask_worker("threaded", stack.scheduler, threads=2)
        yield stack


def test_the_services_of_compose_label_train_and_study_and_a_standby_takes_over(stack):
    programs = stack.programs
    wait_for(lambda: "Skimcoat is at" in programs.logged("web"))
    assert programs.run_beside("web", ["skimcoat", "worker", "--check"]).returncode == 1
    stack.up("worker")
    wait_for(lambda: "This worker coordinates" in programs.logged("worker"))
    stack.up("worker", "standby")
    link = programs.run_beside("web", ["skimcoat", "user", "add", "lead", "--admin"]).stdout
    assert link.startswith(stack.url)
    token = programs.run_beside("web", ["skimcoat", "token", "create", "lead"]).stdout.strip()
    for service in stack.services:
        wait_for(lambda service=service: stack.healthy(service))

    client = httpx2.Client(
        base_url=stack.url, headers={"Authorization": f"Bearer {token}"}, timeout=400, trust_env=False
    )
    checked(client.post("/api/v1/projects", json={"name": "tides", "task": "tags", "batch_size": 10}))
    project, records = Project(None, "tides", client), sample("tags")
    project.upload(records[:100] + [{**record, "label": None} for record in records[100:]])
    assert project.settled().items() >= {"round": 1, "error": None}.items()
    plan = {"model": "tnt", "selectors": ["random", "gaps"], "initial": 20, "batch": 30, "runs": 2}
    study = f"/studies/{checked(project.call('POST', '/studies', json=plan))['id']}"
    assert wait_for(lambda: (state := project.get(study)["state"]) != "running" and state) == "done"
    wait_for(lambda: project.get("/scores")["round"] == project.get("/coverage")["round"] == 1)

    wait_for(lambda: "Standing by" in programs.logged("standby"))
    assert "This worker coordinates" not in programs.logged("standby")
    assert programs.stop("worker") == 0
    assert "selector" in {item["chosen_by"] for item in label_from_gold(project, records, 10)}
    assert project.settled().items() >= {"round": 2, "error": None}.items()
    assert "This worker coordinates" in programs.logged("standby")
    assert programs.stop("web") == 0
    for name in ("web", "worker", "standby"):
        assert "Traceback" not in programs.logged(name), programs.logged(name)


def test_dask_and_the_local_pool_give_the_same_ranking(stack):
    wait_for(lambda: stack.healthy("scheduler"))
    with closing(Cluster(stack.scheduler)) as cluster, ProcessPool(1) as pool:
        for name, task in TASKS.items():
            records = sample(name)[:120]
            sentences = [Sentence(tuple(record["tokens"])) for record in records]
            labels = [task.codec.read(record["label"], record["tokens"]) for record in records[:40]]
            corpus = Corpus.of(sentences)
            for selector in ("default", "committee:size=2"):
                given = (
                    configure(task, None, selector),
                    corpus.between(0, 40),
                    labels,
                    corpus.between(40, 120),
                )
                local, remote = (
                    run_round(
                        *given, batch_size=10, batches=2, rng=np.random.default_rng(5), executor=each
                    ).picks
                    for each in (pool, cluster.executor(1))
                )
                assert len(local) == 20
                assert remote == local, (name, selector)
