"""A real `skimcoat serve` on a free loopback port, and what it shares with the service of inline.py."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from itertools import count
from typing import ClassVar
from urllib.parse import quote

import httpx2
import psutil

from skimcoat.app.services.accounts import credentials
from skimcoat.app.services.accounts.people import create_user, get_user, hash_password, link_path, reset_user
from skimcoat.app.settings import Settings
from skimcoat.app.store.migrate import open_database

_numbers = count(1)


def wait_for(check, seconds=400):
    """The first true result of `check`, after inline workers have done what is due.

    The limit only stops a hung test.
    """
    catch_up()
    deadline, pause = time.monotonic() + seconds, 0.02
    while not (result := check()):
        if not catch_up():
            assert time.monotonic() < deadline, f"still not true after {seconds} s"
            time.sleep(pause := min(pause * 1.2, 0.3))
    return result


def scored(project):
    """The learning curve, once the last round is on it."""
    number = project.settled()["round"]
    wait_for(lambda: project.get("/scores")["round"] == number)
    return project.get("/curve")


def catch_up():
    """Has the inline workers do all that is due, and returns how many jobs that was."""
    return sum(service.work() for service in Service.running)


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def checked(response):
    assert response.is_success, f"{response.status_code}: {response.text}"
    return response.json() if response.content else None


def skimcoat(*arguments, **environment):
    line = [sys.executable, "-m", "skimcoat", *map(str, arguments)]
    return subprocess.run(line, env=os.environ | environment, capture_output=True, text=True, check=False)


class Service:
    """Use as a context manager. Keyword arguments are settings: `Server(folder, lease_seconds=1)`."""

    running: ClassVar = []

    def __init__(self, data_dir, **settings):
        self.data_dir = data_dir
        self.environment = {f"SKIMCOAT_{name.upper()}": str(value) for name, value in settings.items()}
        url = settings.get("database_url", "")
        self.environment["SKIMCOAT_DATABASE_URL"] = url
        self.database = open_database(
            Settings(data_dir=data_dir, database_url=url).database, backup_dir=data_dir
        )
        self.log = data_dir / "server.log"
        self.port = 0
        self.admin = None

    def __enter__(self):
        self.start()
        self.admin = self.person("admin", admin=True)
        Service.running.append(self)
        return self

    def __exit__(self, *_):
        with suppress(ValueError):
            Service.running.remove(self)
        self.stop()
        self.database.close()

    def work(self):
        """Does the jobs that wait for the test to wait, and counts them. A real worker leaves none."""
        return 0

    def person(self, name=None, *, admin=False, password=None):
        """A new account, as an HTTP client that sends its token. `.name` is the account's name."""
        with self.database.write() as connection:
            password_hash = hash_password(password) if password else None
            user = create_user(
                connection, name or f"person-{next(_numbers)}", admin=admin, password_hash=password_hash
            )
        token = credentials.create_token(self.database, user, "tests")
        client = self.client(headers={"Authorization": f"Bearer {token}"})
        client.name = user.name
        return client

    def browser(self, name):
        """A client that is signed in with a session, as the Account and People pages need."""
        with self.database.write() as connection:
            path = link_path(connection, get_user(connection, name))
        client = self.client()
        client.post(path)
        client.name = name
        return client

    def sign_in_link(self, name):
        """Resets the account, and returns the path of its one-time link."""
        return reset_user(self.database, name)

    def project(self, task, name=None, **settings):
        body = {"name": name or f"project-{next(_numbers)}", "task": task, **settings}
        checked(self.admin.post("/api/v1/projects", json=body))
        return Project(self, body["name"], self.admin)


class Server(Service):
    """The processes that users run. Mark a test that needs them `slow`."""

    def stop(self):
        family = self.descendants()
        self.process.terminate()
        self.process.wait(30)
        for process in psutil.wait_procs(family, timeout=5)[1]:
            with suppress(psutil.NoSuchProcess):
                process.kill()

    def start(self):
        """Also starts it again, on the same port, after a kill."""
        address = self.data_dir / "address"
        address.unlink(missing_ok=True)
        command = ["serve", "--port", str(self.port), "--data-dir", str(self.data_dir)]
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "skimcoat", *command],
                env=os.environ | self.environment,
                stderr=log,
                # Linux shares the cores out by session, so other tests cannot starve its background work.
                start_new_session=True,
            )

        def started():
            assert self.process.poll() is None, self.log.read_text()
            return address.exists() and address.read_text().partition("\n")[0]

        self.url = wait_for(started)
        self.port = int(self.url.rpartition(":")[2])
        checked(httpx2.get(f"{self.url}/healthz", timeout=60, trust_env=False))

    def command(self, *arguments):
        """Runs `skimcoat ARGUMENTS` on this server's database."""
        return skimcoat(*arguments, "--data-dir", self.data_dir, **self.environment)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def descendants(self):
        return (
            psutil.Process(self.process.pid).children(recursive=True) if self.process.poll() is None else []
        )

    def worker(self):
        children = psutil.Process(self.process.pid).children
        [worker] = wait_for(lambda: [child for child in children() if _is_worker(child)])
        return worker

    def client(self, address=None, **options):
        """`address` is the loopback address that its requests come from."""
        transport = httpx2.HTTPTransport(verify=False, local_address=address)
        return httpx2.Client(base_url=self.url, timeout=400, trust_env=False, transport=transport, **options)


def _is_worker(process):
    with suppress(psutil.Error):
        return "worker" in process.cmdline()


class Project:
    """One person's REST calls on one project. `.page` is the path of its dashboard, `.api` of its API."""

    def __init__(self, server, name, client):
        self.server, self.name, self.client = server, name, client
        self.page = f"/projects/{quote(name, safe='')}"
        self.api = f"/api/v1{self.page}"

    def member(self, role="annotator", name=None, password=None):
        """The same project as a new member sees it."""
        client = self.server.person(name, password=password)
        checked(self.server.admin.put(f"{self.api}/members/{client.name}", json={"role": role}))
        return Project(self.server, self.name, client)

    def call(self, method, path="", **options):
        return self.client.request(method, self.api + path, **options)

    def get(self, path=""):
        return checked(self.call("GET", path))

    def send(self, content, filename="items.jsonl", mode=None, **parameters):
        """Uploads records, bytes or a path, and returns the response."""
        if hasattr(content, "read_bytes"):
            content, filename = content.read_bytes(), content.name
        files = {"file": (filename, content if isinstance(content, bytes) else jsonl(content))}
        parameters = {"wait": True, **({"as": mode} if mode else {}), **parameters}
        return self.call("POST", "/imports", files=files, params=parameters)

    def upload(self, content, filename="items.jsonl", mode=None, **parameters):
        return checked(self.send(content, filename, mode, **parameters))

    def lease(self, count=1):
        return checked(self.call("POST", "/leases", json={"count": count}))["items"]

    def put(self, item_id, label, **more):
        return self.call("PUT", f"/items/{item_id}/annotation", json={"label": label, **more})

    def annotate(self, item_id, label, **more):
        return checked(self.put(item_id, label, **more))

    def export(self, **parameters):
        response = self.call("GET", "/export", params=parameters)
        assert response.is_success, response.text
        return [json.loads(line) for line in response.content.splitlines()]

    def settled(self):
        """The project's summary once no round is due or running."""
        return wait_for(lambda: not (summary := self.get())["training"] and summary)
