"""Running the web process, with its worker."""

import errno
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from threading import Thread

import uvicorn
from fastapi import FastAPI
from filelock import BaseFileLock, FileLock, Timeout
from uvicorn.supervisors import Multiprocess

from skimcoat.app.logs import configure_logging
from skimcoat.app.settings import Settings, local_url
from skimcoat.app.store.database import Database
from skimcoat.app.store.migrate import connect
from skimcoat.app.web.application import create_app
from skimcoat.app.web.metrics import counting_together
from skimcoat.app.worker.process import supervised_worker
from skimcoat.models.errors import InputError
from skimcoat.selection.processes import end_with_parent

_LOCK_POLL_SECONDS = 0.5
_held: list[BaseFileLock] = []
"""Until the process ends."""


def listen(settings: Settings, *, or_any_port: bool = False) -> socket.socket:
    """Listening starts before the server does, so that a link works from the moment it is printed."""
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family, backlog=2048)
    except OSError as error:
        if not (or_any_port and error.errno == errno.EADDRINUSE):
            raise InputError(f"Cannot listen: {error.strerror}. Choose another port.") from None
        listener = socket.create_server((settings.host, 0), family=family)
    # asyncio sets this only on sockets of its own making, and without it each answer waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    settings.make_data_dir()
    _note_address(settings, f"{address_of(settings, listener)}\n{settings.public_url or ''}".rstrip("/\n"))
    return listener


def address_of(settings: Settings, listener: socket.socket) -> str:
    return local_url(settings.host, listener.getsockname()[1])


def _note_address(settings: Settings, address: str) -> None:
    """Of several servers on one folder, links lead to the oldest that still runs."""
    lock = FileLock(settings.address_file.with_suffix(".lock"), thread_local=False)
    _held.append(lock)

    def note(*, wait: bool) -> None:
        lock.acquire(blocking=wait, poll_interval=_LOCK_POLL_SECONDS)
        settings.address_file.write_text(address, encoding="utf-8")

    try:
        note(wait=False)
    except Timeout:
        Thread(target=partial(note, wait=True), daemon=True).start()


def run_server(settings: Settings, database: Database, listener: socket.socket) -> None:
    configure_logging()
    # uvicorn raises the signal again once it has stopped, and the worker must still be ended then.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: sys.exit())
    with supervised_worker(settings) if settings.worker else nullcontext():
        if settings.web_processes == 1:
            uvicorn.Server(_config(lambda: create_app(settings, database), settings)).run([listener])
        else:
            database.close()
            with counting_together():
                Multiprocess(_config(partial(_app_of_child, settings), settings), [listener]).run()


def _config(make_app: Callable[[], FastAPI], settings: Settings) -> uvicorn.Config:
    # No access log: the paths of sign-in links and invitations are secrets.
    return uvicorn.Config(
        make_app,
        factory=True,
        workers=settings.web_processes,
        access_log=False,
        forwarded_allow_ips=settings.trusted_proxies,
        log_config=None,
        server_header=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=10,
        timeout_worker_healthcheck=120,
    )


def _app_of_child(settings: Settings) -> FastAPI:
    end_with_parent()
    configure_logging()
    return create_app(settings, connect(settings.database))
