"""A throwaway PostgreSQL server on a free loopback port."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from itertools import count
from pathlib import Path

import psutil
import psycopg

_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0
# PostgreSQL refuses to run as root.
_ACCOUNT = {"user": "postgres", "group": "postgres", "extra_groups": []} if _ROOT else {}


def programs():
    """The folder of `initdb` and `pg_ctl`, which Debian keeps off the PATH, or None."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return found and Path(found).resolve().parent


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Postgres:
    """Use as a context manager. Text sorts as in English, not as in SQLite, as it does on most servers."""

    def __init__(self, *, fsync=False):
        self.folder = Path(tempfile.mkdtemp(prefix="skimcoat-postgres-"))
        self.port, self.password = free_port(), secrets.token_hex(12)
        self._options = f"-p {self.port} -h 127.0.0.1 -k '' -c fsync={fsync}"
        self._names = (f"skimcoat_{number}" for number in count(1))

    def __enter__(self):
        (self.folder / "password").write_text(self.password)
        if _ROOT:
            shutil.chown(self.folder, "postgres", "postgres")
        access = "--username=skimcoat", "--auth=scram-sha-256", "--pwfile=password"
        text = "--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en-US"
        self._run("initdb", "--no-sync", *access, *text)
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def stop(self):
        self._run("pg_ctl", "stop", "--mode=immediate", check=False)

    def _run(self, program, *arguments, check=True):
        line = [programs() / program, "-D", self.folder / "data", *arguments]
        done = subprocess.run(line, cwd=self.folder, capture_output=True, text=True, **_ACCOUNT)
        assert not (check and done.returncode), done.stderr + self.logged()
        return not done.returncode

    def logged(self):
        log = self.folder / "log"
        return log.read_text() if log.exists() else ""

    def start(self, check=True):
        """After a kill, it fails for as long as the old processes linger."""
        options = "--wait", "--timeout=300", "--log=log", f"--options={self._options}"
        return self._run("pg_ctl", "start", *options, check=check)

    def processes(self):
        pid = int((self.folder / "data" / "postmaster.pid").read_text().split()[0])
        return [postmaster := psutil.Process(pid), *postmaster.children()]

    def limit_files(self, size):
        for process in self.processes():
            subprocess.run(["prlimit", f"--pid={process.pid}", f"--fsize={size}:"], check=False, **_ACCOUNT)

    def url(self, database):
        return f"postgresql://skimcoat:{self.password}@127.0.0.1:{self.port}/{database}"

    def new_database(self, options="", name=None):
        """The URL of an empty database."""
        name = name or next(self._names)
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} {options}")
        return self.url(name)
