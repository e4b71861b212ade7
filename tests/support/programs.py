"""Programs on loopback that are started again when they end, as a restart policy would."""

import os
import subprocess
import sys
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from threading import Event, Lock, Thread

import psutil

from support.postgres import free_port


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE or not process.is_running()
    except psutil.NoSuchProcess:
        return True


def family_of(pid):
    with suppress(psutil.NoSuchProcess):
        return [parent := psutil.Process(pid), *parent.children(recursive=True)]
    return []


def spawned_by(parent):
    """Its living `multiprocessing` children. A killed one stays a zombie until its place is needed."""
    found = []
    for child in parent.children():
        with suppress(psutil.NoSuchProcess):
            found += [child] if "spawn_main" in " ".join(child.cmdline()) else []
    return found


class Programs:
    """Use as a context manager. Each program has a folder of its own, which no other reads."""

    def __init__(self, folder):
        self._folder, self._commands, self.running = folder, {}, {}
        self.endings = defaultdict(list)
        self._lock, self._ending = Lock(), Event()
        self._keeper = Thread(target=self._keep)

    def __enter__(self):
        self._keeper.start()
        return self

    def __exit__(self, *_):
        self._ending.set()
        self._keeper.join()
        for name in self.running:
            for process in family_of(self.running[name].pid):
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            self.running[name].wait()

    def add(self, name, command, environment=None):
        (self._folder / name).mkdir(parents=True, exist_ok=True)
        with self._lock:
            self._commands[name] = command, environment or {}
            self._start(name)

    def add_scheduler(self):
        """Returns its address."""
        port = free_port()
        self.add("scheduler", ["dask", "scheduler", "--host=127.0.0.1", f"--port={port}", *_NO_DASHBOARD])
        return f"tcp://127.0.0.1:{port}"

    def add_dask_worker(self, name, scheduler, threads=1):
        options = "--host=127.0.0.1", f"--nthreads={threads}", "--no-nanny", *_NO_DASHBOARD
        self.add(name, ["dask", "worker", scheduler, *options])

    def stop(self, name):
        """SIGTERM, with no restart. Returns the exit status."""
        with self._lock:
            del self._commands[name]
        self.running[name].terminate()
        return self.running[name].wait(120)

    def logged(self, name):
        return (self._folder / f"{name}.log").read_text()

    def run_beside(self, name, command):
        """As `docker compose exec` would."""
        return subprocess.run(
            command, **self._surroundings(name), capture_output=True, text=True, check=False
        )

    def _surroundings(self, name):
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        folder = self._folder / name
        own = {"PATH": path, "DASK_TEMPORARY_DIRECTORY": str(folder), "no_proxy": "*"}
        return {"env": os.environ | own | self._commands[name][1], "cwd": folder}

    def _start(self, name):
        with (self._folder / f"{name}.log").open("ab") as log:
            command = self._commands[name][0]
            self.running[name] = subprocess.Popen(command, **self._surroundings(name), stdout=log, stderr=log)

    def _keep(self):
        while not self._ending.wait(0.1):
            with self._lock:
                for name in self._commands:
                    if (status := self.running[name].poll()) is not None:
                        self.endings[name].append(status)
                        self._start(name)


_NO_DASHBOARD = "--no-dashboard", "--dashboard-address=127.0.0.1:0"
