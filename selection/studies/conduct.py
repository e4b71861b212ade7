"""Carrying out a study's runs on an executor, in short time slices that are saved as they finish."""

import hashlib
import pickle
from collections import deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from functools import lru_cache
from typing import Protocol

from skimcoat import __version__
from skimcoat.models.encoders import encoder_of
from skimcoat.selection.studies.runs import Run, advance
from skimcoat.selection.studies.study import CORRECTIONS, Study

_TIME_SLICE_SECONDS = 2.0
_BYTES_FOR_ANOTHER_SECOND = 20_000_000
"""A study travels with each time slice, and its encodings can make it large."""

Results = dict[str, list[Run]]
"""Each selector's runs."""


class RunStore(Protocol):
    """Where runs are kept, so that an interrupted study goes on where it was."""

    def load(self, key: str) -> bytes | None: ...

    def save(self, key: str, content: bytes) -> None: ...


def total_rounds(study: Study) -> int:
    return len(study.plan.selectors) * study.plan.runs * len(study.sizes)


def conduct(
    study: Study,
    executor: Executor,
    workers: int,
    store: RunStore,
    report: Callable[[int], None],
    version: str = __version__,
) -> Results:
    """`report` is told how many rounds are done, of `total_rounds`. Runs of another `version` stay unused."""
    keys = run_keys(study, version)
    runs = {job: Run.from_bytes(store.load(key)) for job, key in keys.items()}
    waiting = deque(job for job, run in runs.items() if len(run.scores) < len(study.sizes))
    packed = pickle.dumps(study)
    running: dict[Future[bytes], tuple[str, int]] = {}
    while True:
        report(sum(len(run.scores) for run in runs.values()))
        while waiting and len(running) < workers:
            job = waiting.popleft()
            running[executor.submit(_run_time_slice, packed, *job, runs[job])] = job
        if not running:
            return {
                name: [runs[name, number] for number in range(study.plan.runs)]
                for name in study.plan.selectors
            }
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            job, content = running.pop(future), future.result()
            store.save(keys[job], content)
            runs[job] = Run.from_bytes(content)
            if len(runs[job].scores) < len(study.sizes):
                waiting.append(job)


def run_keys(study: Study, version: str) -> dict[tuple[str, int], str]:
    """A key covers all that decides a run and no more, so a study with another selector reuses the rest."""
    plan = study.plan
    common = hashlib.sha256(repr((list(study.corpus), study.labels, study.training_items)).encode())
    common.update(repr((version, study.task.public_name, study.resource, study.folds)).encode())
    common.update(repr((study.sizes, plan.pool_size, plan.seed)).encode())
    common.update(repr(study.held_out).encode() if study.folds and any(study.documents) else b"")
    common.update(study.task.form.encode())
    common.update(CORRECTIONS.encode() if plan.cost == CORRECTIONS else b"")
    keys = {}
    for selector in plan.selectors:
        method, scored = study.method(selector), study.scored(selector)
        digests = [study.encoded[name].digest for name in map(encoder_of, (method.learner, scored)) if name]
        for number in range(plan.runs):
            key = common.copy()
            key.update(repr((method.learner, method.selector, number)).encode())
            key.update("".join(digests).encode())
            if method.learner != scored:
                key.update(repr(scored).encode())
            keys[selector, number] = key.hexdigest()[:32]
    return keys


def _run_time_slice(packed: bytes, selector: str, number: int, run: Run) -> bytes:
    seconds = _TIME_SLICE_SECONDS + len(packed) / _BYTES_FOR_ANOTHER_SECOND
    advance(_unpacked(packed), selector, number, run, seconds)
    return run.to_bytes()


@lru_cache(maxsize=2)
def _unpacked(packed: bytes) -> Study:
    """Kept between time slices, with whatever the learner has derived from the words."""
    study: Study = pickle.loads(packed)
    return study
