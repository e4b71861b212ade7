"""The worker as a process: running one, and keeping one running beside the server."""

import gc
import logging
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread

from filelock import FileLock, Timeout

from skimcoat.app.settings import Settings, configure_logging
from skimcoat.app.store.migrate import open_database
from skimcoat.app.worker.coordinator import Coordinator
from skimcoat.app.worker.duties import Executors
from skimcoat.selection.processes import ProcessPool

_NICENESS = 5
"""Annotators' requests go before training."""
_BACKGROUND_NICENESS = 19
_RESTART_SECONDS = 1
_STOP_SECONDS = 5

log = logging.getLogger(__name__)


def run_worker(settings: Settings, *, supervised: bool) -> None:
    """Coordinate until told to stop. While another worker holds the lock, stand by."""
    configure_logging()
    # Rounds and imports make millions of small objects that hold no cycles.
    gc.set_threshold(200_000)
    stop = Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: Thread(target=stop.set).start())
    if supervised:
        Thread(target=_stop_with_supervisor, args=(stop,), daemon=True).start()
    database = open_database(settings.database_file)
    lock = FileLock(settings.data_dir / "worker.lock")
    while not stop.is_set():
        with (
            suppress(Timeout),
            lock.acquire(timeout=1),
            ProcessPool(settings.processes, niceness=_NICENESS) as live,
            ProcessPool(settings.processes, niceness=_BACKGROUND_NICENESS) as background,
        ):
            Coordinator(database, Executors(live, background, settings.processes), stop).run()


def _stop_with_supervisor(stop: Event) -> None:
    """Standard input is a pipe from the supervisor, which closes however that process ends."""
    os.read(sys.stdin.fileno(), 1)
    stop.set()


@contextmanager
def supervised_worker(settings: Settings) -> Iterator[None]:
    stop = Event()
    supervisor = Thread(target=_supervise, args=(settings, stop), daemon=True)
    supervisor.start()
    try:
        yield
    finally:
        stop.set()
        supervisor.join()


def _supervise(settings: Settings, stop: Event) -> None:
    command = [sys.executable, "-P", "-m", "skimcoat", "worker", "--supervised"]
    while not stop.is_set():
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, env=os.environ | settings.environment()
        ) as worker:
            while worker.poll() is None and not stop.wait(0.2):
                pass
            worker.terminate()
            with suppress(subprocess.TimeoutExpired):
                worker.wait(_STOP_SECONDS)
            worker.kill()
        if not stop.wait(_RESTART_SECONDS):
            log.warning("The worker ended with status %d. Starting another.", worker.returncode)
