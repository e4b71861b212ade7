"""Prometheus metrics: of requests as they are answered, and of the database as it is scraped."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

from prometheus_client import CollectorRegistry, Counter, Histogram, disable_created_metrics, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector
from sqlalchemy.exc import SQLAlchemyError

from skimcoat.app.services import heartbeat
from skimcoat.app.services.evaluation.monitoring import project_vitals
from skimcoat.app.store.database import Database

_SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
_MEMORY = "/dev/shm"
_LABELS = ("method", "route", "status")
_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)
_OF_PROJECTS = (
    ("items", GaugeMetricFamily, "items", "Items in all."),
    ("labelled", GaugeMetricFamily, "labelled_items", "Items with a label."),
    ("disputed", GaugeMetricFamily, "disputed_items", "Items whose annotators disagree."),
    ("revision", CounterMetricFamily, "label_changes", "Labels given or changed."),
    ("live_leases", GaugeMetricFamily, "live_leases", "Items in annotators' hands."),
    ("round", GaugeMetricFamily, "round", "The number of the published round."),
    ("round_age", GaugeMetricFamily, "round_age_seconds", "Since the round was published."),
    ("training_age", GaugeMetricFamily, "round_running_seconds", "Since the running round began."),
    ("failing", GaugeMetricFamily, "round_failing", "1 if the latest attempt at a round failed."),
)

log = logging.getLogger(__name__)


@contextmanager
def counting_together() -> Iterator[None]:
    """Processes that start meanwhile keep their counts in one folder, and each reports the sum."""
    # The files are mapped into memory, so on a full disk a count would kill its process.
    parent = _MEMORY if os.access(_MEMORY, os.W_OK) else None
    with TemporaryDirectory(prefix="skimcoat-metrics-", dir=parent) as folder:
        os.environ[_SHARED_FOLDER] = folder
        try:
            yield
        finally:
            del os.environ[_SHARED_FOLDER]


class Metrics:
    def __init__(self, database: Database) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self._registry = CollectorRegistry()
        self._registry.register(_FromDatabase(database))
        if shared := _SHARED_FOLDER in os.environ:
            MultiProcessCollector(self._registry)  # type: ignore[no-untyped-call]
        own = None if shared else self._registry
        self._requests = Counter("skimcoat_requests", "Requests answered.", _LABELS, registry=own)
        self._seconds = Histogram(
            "skimcoat_request_seconds", "Time taken to answer.", _LABELS, registry=own, buckets=_BUCKETS
        )

    def note_request(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests.labels(method, route, status).inc()
        self._seconds.labels(method, route, status).observe(seconds)

    def scrape(self) -> bytes:
        return generate_latest(self._registry)


class _FromDatabase(Collector):
    def __init__(self, database: Database) -> None:
        self._database = database

    def collect(self) -> Iterator[Metric]:
        """Without the database, the counts of requests are still reported."""
        try:
            found = list(self._read())
        except SQLAlchemyError as error:
            log.error("The metrics cannot be read from the database: %s.", type(error).__name__)
            found = []
        yield GaugeMetricFamily("skimcoat_database_up", "1 if the database answered.", bool(found))
        yield from found

    def _read(self) -> Iterator[Metric]:
        with self._database.read() as connection:
            projects, age = project_vitals(connection), heartbeat.age(connection)
        yield GaugeMetricFamily("skimcoat_worker_heartbeat_age_seconds", "Since a worker was seen.", age)
        for column, kind, name, meaning in _OF_PROJECTS:
            family = kind(f"skimcoat_{name}", meaning, labels=["project"])
            for project in projects:
                if (value := project[column]) is not None:
                    family.add_metric([project["name"]], value)
            yield family
