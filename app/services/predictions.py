"""Predictions on request. They run in processes of their own, and so never wait behind a round."""

from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, Executor
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, NamedTuple, TypeVar

from skimcoat.app.services import projects, rounds
from skimcoat.app.services.errors import NotFound
from skimcoat.app.services.projects import Project
from skimcoat.app.store.database import AnyRow, Database, Location
from skimcoat.app.store.migrate import connect
from skimcoat.models.confidence import MIN_CONFIDENCE, PREDICTED_BY, Rating, check_threshold, ratings
from skimcoat.models.errors import InputError
from skimcoat.models.files import SavedModel, load_model
from skimcoat.models.formats.jsonl import read_record, write_record
from skimcoat.models.structures import Json, Record, Sentence

T = TypeVar("T")
# These would pass a prediction off as an item's own label.
_NOT_RETURNED = ("source_id", "role", "chosen_by", "annotator", "project_key", "prediction")


class _ModelKey(NamedTuple):
    database: Location
    project_id: int
    published_at: float
    """Not the round's number, which comes again after a model has been withdrawn."""


class Predictor:
    """Runs the projects' current models on an executor, whose process keeps them loaded."""

    def __init__(self, database: Database, executor: Executor) -> None:
        self.executor = executor
        self._database = database
        self._prepared: dict[int, _ModelKey] = {}

    def ask(self, project: Project, question: Callable[..., T], *arguments: Any) -> T:
        """The result of `question(saved_model, *arguments)`."""
        job = partial(_answer, self._key(project), question, *arguments)
        try:
            return self.executor.submit(job).result()
        except BrokenExecutor:
            return self.executor.submit(job).result()

    def current_round(self, project: Project) -> AnyRow:
        with self._database.read() as connection:
            return rounds.current_round(connection, projects.reload(connection, project.id))

    def _key(self, project: Project) -> _ModelKey:
        return _ModelKey(self._database.location, project.id, self.current_round(project).published_at)

    def prepare(self, project: Project, sentence: Sentence) -> None:
        """Load a new round's model and try it on a sentence, before anyone is waiting for it."""
        with suppress(NotFound):
            if project.round and self._prepared.get(project.id) != (key := self._key(project)):
                self._prepared[project.id] = key
                self.executor.submit(_answer, key, _predict, [sentence])


def _answer(key: _ModelKey, question: Callable[..., T], *arguments: Any) -> T:
    return question(_load(key), *arguments)


@lru_cache(maxsize=8)
def _load(key: _ModelKey) -> SavedModel:
    database = connect(key.database)
    try:
        with database.read() as connection:
            current = rounds.current_round(connection, projects.reload(connection, key.project_id))
            return load_model(rounds.model_file(connection, current.id))
    finally:
        database.close()


def mark_of(published: AnyRow) -> str:
    """A prediction's `predicted_by`."""
    return f"{published.model}, round {published.number}"


def predict_records(
    predictor: Predictor, project: Project, values: Sequence[Json], max_tokens: int, least: float | None
) -> list[Json]:
    """The records with the current model's labels in place of their own, but for the unreliable ones."""
    check_threshold(least, MIN_CONFIDENCE)
    records = [_read(number, value, project, max_tokens) for number, value in enumerate(values, 1)]
    found = predictor.ask(project, _predict, [record.sentence for record in records])
    mark = {PREDICTED_BY: mark_of(predictor.current_round(project))}
    return [
        write_record(
            replace(record, label=rating.label, extra=rating.noted({**record.extra, **mark}, least)),
            project.task,
        )
        for record, rating in zip(records, found, strict=True)
        if rating.reaches(least)
    ]


def _read(number: int, value: Json, project: Project, max_tokens: int) -> Record:
    kept = {key: further for key, further in value.items() if key not in _NOT_RETURNED}
    try:
        return read_record({**kept, "label": None}, project.task, max_tokens)
    except InputError as error:
        raise InputError(f"Record {number}: {error}") from None


def _predict(saved: SavedModel, sentences: list[Sentence]) -> list[Rating]:
    return ratings(saved.model, sentences)
