"""The worker as a process: running one, and keeping one running beside the server."""

import logging
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Thread

from sqlalchemy.exc import DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from skimcoat.app.logs import configure_logging
from skimcoat.app.services import heartbeat
from skimcoat.app.settings import Settings
from skimcoat.app.store.database import Database, cause_of
from skimcoat.app.store.migrate import open_database, schema_of
from skimcoat.app.worker.compiling import compiling_ahead
from skimcoat.app.worker.coordinator import Coordinator
from skimcoat.app.worker.executors import start_executors
from skimcoat.selection.processes import collect_garbage_seldom

_RESTART_SECONDS = 1
_STOP_SECONDS = 5
_SWITCH_SECONDS = 0.0003

log = logging.getLogger(__name__)


def run_worker(settings: Settings, *, supervised: bool) -> None:
    """Coordinate until told to stop. While another worker holds the lock, stand by."""
    configure_logging()
    collect_garbage_seldom()
    # A thread that holds a project's lock waits this long after each statement, while another computes.
    sys.setswitchinterval(_SWITCH_SECONDS)
    stop = Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: Thread(target=stop.set).start())
    if supervised:
        Thread(target=_stop_with_supervisor, args=(_take_stdin(), stop), daemon=True).start()
    database = open_database(settings.database, backup_dir=settings.data_dir)
    with compiling_ahead(database):
        _serve(settings, database, stop)


def _serve(settings: Settings, database: Database, stop: Event) -> None:
    while not stop.is_set():
        try:
            _serve_a_term(settings, database, stop)
        except heartbeat.Deposed:
            log.warning("Another worker took over, or a backup was restored. Work in progress was dropped.")
        except DBAPIError as error:
            log.error("The database cannot be used: %s.", cause_of(error))
        except (OSError, PoolTimeout) as error:
            log.error("The worker cannot go on: %s", error)
        stop.wait(_RESTART_SECONDS)


def _serve_a_term(settings: Settings, database: Database, stop: Event) -> None:
    """The executors come first: a worker that cannot compute must leave the lock to one that can."""
    with start_executors(settings) as executors, database.coordinator_lock() as has_lock:
        if not has_lock():
            log.info("Another worker coordinates. Standing by.")
        while not has_lock():
            if stop.wait(_RESTART_SECONDS) or not executors.alive():
                return
        # A standby may have waited through an upgrade.
        schema_of(database)
        coordinator = Coordinator(heartbeat.begin_term(database, executors.alive), executors, stop)
        log.info("This worker coordinates %s.", database)
        coordinator.run(has_lock)


def _take_stdin() -> int:
    """On Windows, starting a child hangs while a thread reads the standard input that the child inherits."""
    pipe = os.dup(sys.stdin.fileno())
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), sys.stdin.fileno())
    return pipe


def _stop_with_supervisor(pipe: int, stop: Event) -> None:
    """The supervisor's end closes however that process ends."""
    os.read(pipe, 1)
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
