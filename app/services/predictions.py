"""Predictions on request. They run in processes of their own, and so never wait behind a round."""

from collections.abc import Sequence
from concurrent.futures import BrokenExecutor, Executor
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from skimcoat.app.services import rounds
from skimcoat.app.services.projects import Project
from skimcoat.app.store.database import Database
from skimcoat.models.corpus import Corpus
from skimcoat.models.errors import InputError
from skimcoat.models.files import SavedModel, load_model
from skimcoat.models.formats.jsonl import read_record, write_record
from skimcoat.models.structures import Json, Label, Record, Sentence


def predict_records(
    database: Database, project: Project, executor: Executor, values: Sequence[Json], max_tokens: int
) -> list[Json]:
    """The records, each with the current model's label in place of its own."""
    records = [_read(number, value, project, max_tokens) for number, value in enumerate(values, 1)]
    with database.read() as connection:
        round_id = rounds.current_round(connection, project).id
    job = (database.file, round_id, [record.sentence for record in records])
    try:
        labels = executor.submit(_predict, *job).result()
    except BrokenExecutor:
        labels = executor.submit(_predict, *job).result()
    return [
        write_record(replace(record, label=label), project.task)
        for record, label in zip(records, labels, strict=True)
    ]


def _read(number: int, value: Json, project: Project, max_tokens: int) -> Record:
    try:
        return read_record({**value, "label": None}, project.task, max_tokens)
    except InputError as error:
        raise InputError(f"Record {number}: {error}") from None


def _predict(database_file: Path, round_id: int, sentences: Sequence[Sentence]) -> list[Label | None]:
    return _load(database_file, round_id).model.predict(Corpus.of(sentences))


@lru_cache(maxsize=8)
def _load(database_file: Path, round_id: int) -> SavedModel:
    database = Database(database_file)
    with database.read() as connection:
        content = rounds.model_file(connection, round_id)
    database.close()
    return load_model(content)
