"""Executors on a Dask cluster. Its workers need Skimcoat installed, and neither the database nor a disk."""

import logging
import pickle
from collections.abc import Callable
from concurrent.futures import Executor, Future, InvalidStateError
from contextlib import suppress
from functools import partial
from threading import Lock
from typing import Any, ParamSpec, TypeVar, cast
from weakref import WeakSet

import dask.config
from distributed import Client

from skimcoat import __version__
from skimcoat.models.errors import InputError, quoted

P = ParamSpec("P")
T = TypeVar("T")

_CONNECT_SECONDS = 5
_ONE_AT_A_TIME = Lock()

log = logging.getLogger(__name__)


class Cluster:
    """One connection to a scheduler. Once that is lost, work in flight fails and a new one is needed."""

    def __init__(self, address: str) -> None:
        # The client would log a traceback for each attempt to reach a lost scheduler.
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
        # A pool is meant to travel with its task.
        dask.config.set({"distributed.admin.large-graph-warning-threshold": "10GB"})
        try:
            self._client: Any = cast(Any, Client)(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (ValueError, KeyError) as error:
            raise InputError(
                f"{quoted(address)} is no scheduler's address, such as tcp://HOST:8786: {error}"
            ) from None
        self._connection = self._client.scheduler_comm
        self._waiting: WeakSet[Future[Any]] = WeakSet()
        try:
            self._client.wait_for_workers(1, _CONNECT_SECONDS)
        except OSError:
            self._client.close()
            raise ConnectionError(f"the scheduler at {address} has no Dask workers") from None

    def executor(self, priority: int) -> Executor:
        return _Prioritised(self, priority)

    def workers(self) -> int:
        return len(self._client.nthreads())

    def alive(self) -> bool:
        return self._client.status == "running" and self._client.scheduler_comm is self._connection

    def run(self, call: Callable[[], T], priority: int) -> Future[T]:
        """Pickled here, since Dask would rebuild lists and tuples, and hand back read-only arrays."""
        outcome: Future[T] = Future()
        self._waiting.add(outcome)
        outcome.set_running_or_notify_cancel()
        task = self._client.submit(_run, __version__, pickle.dumps(call), priority=priority, pure=False)
        self._client.loop.add_callback(_relay, task, outcome)
        return outcome

    def close(self) -> None:
        if not self.alive():
            log.warning("The scheduler was lost. Work in progress was dropped.")
        self._client.close()
        for outcome in list(self._waiting):
            with suppress(InvalidStateError):
                outcome.set_exception(ConnectionError("The scheduler was lost."))


class _Prioritised(Executor):
    """Dask's own executor takes no priority, and waits for ever if a result cannot be fetched."""

    def __init__(self, cluster: Cluster, priority: int) -> None:
        self._cluster, self._priority = cluster, priority

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        return self._cluster.run(partial(fn, *args, **kwargs), self._priority)


async def _relay(task: Any, outcome: Future[Any]) -> None:
    with suppress(InvalidStateError):
        try:
            outcome.set_result(pickle.loads(await task))
        except Exception as error:
            outcome.set_exception(error)


def _run(version: str, call: bytes) -> bytes:
    if version != __version__:
        raise RuntimeError(f"A Dask worker has Skimcoat {__version__}, and the coordinator {version}.")
    # Learners cache what they derive, and are not written for a worker's threads to share.
    with _ONE_AT_A_TIME:
        return pickle.dumps(pickle.loads(call)())
