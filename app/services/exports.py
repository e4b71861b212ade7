"""Writing a project's labels to a file."""

import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from enum import StrEnum
from functools import lru_cache
from itertools import islice
from typing import IO, Literal, NamedTuple, cast

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import ColumnElement, Connection, and_, func, select

from skimcoat.app.services import projects, rounds
from skimcoat.app.services.finding.old_names import up_to_date
from skimcoat.app.services.items import ChosenBy, Side, Status, visible
from skimcoat.app.services.predictions import Predictor, mark_of
from skimcoat.app.services.projects import Project
from skimcoat.app.services.zips import ZipWriter
from skimcoat.app.store.database import AnyRow, AnySelect, Database
from skimcoat.app.store.tables import annotations, items, users
from skimcoat.models.confidence import (
    MIN_CONFIDENCE,
    PREDICTED_BY,
    Rating,
    check_threshold,
    ratings,
    without_prediction,
)
from skimcoat.models.errors import InputError
from skimcoat.models.files import load_model
from skimcoat.models.formats import writer_for
from skimcoat.models.formats.spool import spooled
from skimcoat.models.protocols import Format, Task
from skimcoat.models.structures import Json, Record, Sentence

AT_RANDOM = (ChosenBy.RANDOM, ChosenBy.EVALUATION)
WITH_KEYS = ("jsonl", "csv", "tsv")
"""The formats that hold an item's id beside its file's, its role, and further keys."""
_HISTORY = ("source_id", "role", "chosen_by", "annotator")
# An item that came from one of our own files may have brought these along, and they were true there.
_STALE = {*_HISTORY, "split", "project_key"}
_CHUNKS_IN_A_WINDOW = 50
_CONTENT = select(
    *items.c["id", "source_id", "role", "chosen_by", "document", "tokens", "tags", "extra"]
).order_by(items.c.position)
RECORDS = _CONTENT.add_columns(items.c.label)


class View(StrEnum):
    RESOLVED = "resolved"
    """Each labelled item once. Disputed items are left out."""
    ANNOTATORS = "annotators"
    """Each person's latest annotation of each item."""


class Wanted(BaseModel):
    """A mistyped option is refused: ignored, it could put evaluation items into a training file."""

    model_config = ConfigDict(extra="forbid")

    format: str = "jsonl"
    scheme: str | None = Field(None, description="How spans are written as tags. IOB2 by default.")
    view: View = View.RESOLVED
    role: Side | None = None
    chosen: Literal["random"] | None = Field(None, description="Keep the items chosen at random alone.")
    predictions: bool = Field(False, description="Add the pool, with the model's labels as `prediction`.")
    min_confidence: float | None = Field(
        None, description="Leave out less reliable predictions. From 0 to 1."
    )


class Export(NamedTuple):
    filename: str
    disputed: int
    """The items asked for that have no label, since their annotators disagree."""
    lacks: str


class Sizes(NamedTuple):
    """Items, by their status."""

    labelled: int
    disputed: int
    unlabelled: int


def writer_of(project: Project, wanted: Wanted) -> Format:
    """Refuses options that do not go together."""
    writer = writer_for(wanted.format, project.task, wanted.scheme)
    check_threshold(wanted.min_confidence, MIN_CONFIDENCE)
    if wanted.min_confidence is not None and not wanted.predictions:
        raise InputError(
            "Only predictions have a confidence. Add predictions=true, or leave min_confidence out."
        )
    if wanted.predictions and writer.name != "jsonl":
        raise InputError(
            f"{writer.name} cannot mark a label as predicted, so readers would take it for a person's. "
            "Export predictions as jsonl."
        )
    if wanted.predictions and (wanted.chosen or wanted.view is View.ANNOTATORS):
        raise InputError(
            "Predictions are for the pool, which nobody has chosen or labelled. "
            "Export them with the resolved labels of all items."
        )
    return writer


def sizes(connection: Connection, project: Project, wanted: Wanted) -> Sizes:
    query = select(items.c.status, func.count()).where(_part(project, wanted)).group_by(items.c.status)
    counts = {row[0]: row[1] for row in connection.execute(query)}
    return Sizes._make(counts.get(status, 0) for status in Sizes._fields)


def write_export(database: Database, project: Project, wanted: Wanted, file: IO[bytes]) -> Export:
    writer = writer_of(project, wanted)
    with database.read() as connection:
        project = projects.reload(connection, project.id)
        query = RECORDS.where(items.c.label.is_not(None))
        if wanted.view is View.ANNOTATORS:
            query = _by_annotator(project)
        query = query.where(_part(project, wanted))
        if _is_zipped(writer, wanted):
            _write_each_annotator(connection, project, writer, query, file)
        else:
            records = _records(connection, project.task, query, writer.name in WITH_KEYS)
            if writer.name == "jsonl":
                records = _keyed(project, records)
            file.writelines(map(str.encode, writer.write(records, project.task)))
        return _described(connection, project, writer, wanted)


def with_predictions(
    database: Database, predictor: Predictor, project: Project, wanted: Wanted
) -> tuple[Export, Iterator[bytes]]:
    """The file comes as it is predicted, which may take long, and holds no transaction meanwhile."""
    writer = writer_of(project, wanted)

    def stages() -> Iterator[Export | bytes]:
        with ExitStack() as stack:
            with database.read() as connection:
                now = projects.reload(connection, project.id)
                published = rounds.current_round(connection, now)
                model = rounds.model_file(connection, published.id)
                query = RECORDS.where(_part(now, wanted), items.c.status != Status.DISPUTED)
                keyed = _keyed(now, _records(connection, now.task, query, True))
                records = iter(stack.enter_context(spooled(keyed)))
                export = _described(connection, now, writer, wanted)
            yield export
            mark = mark_of(published)
            # Small enough for other callers of the predictor to get their turns.
            while chunk := list(islice(records, max(now.method.learner.window // _CHUNKS_IN_A_WINDOW, 1))):
                pool = [record.sentence for record in chunk if record.label is None]
                found = predictor.executor.submit(_predict, model, pool).result() if pool else []
                marked = _marked(now, chunk, iter(found), mark, wanted.min_confidence)
                yield "".join(writer.write(marked, now.task)).encode()

    content = stages()
    return cast(Export, next(content)), cast(Iterator[bytes], content)


def all_records(connection: Connection, project: Project) -> Iterator[Record]:
    """Labelled or not."""
    return _records(connection, project.task, RECORDS.where(_part(project, Wanted())), with_keys=False)


def record_of(task: Task, row: AnyRow, with_keys: bool) -> Record:
    """`row` is one of `RECORDS`. A format with room for one id gets the file's."""
    values = dict(zip(row._fields, row, strict=True))
    extra = {key: values[key] for key in _HISTORY if key in values} if with_keys else {}
    extra |= {key: values[key] for key in ("document", "tags") if values[key]}
    extra |= {key: value for key, value in without_prediction(values["extra"]).items() if key not in _STALE}
    label = None if values["label"] is None else task.codec.read(values["label"], values["tokens"])
    return Record(tuple(values["tokens"]), label, values["id" if with_keys else "source_id"], extra)


def _records(connection: Connection, task: Task, query: AnySelect, with_keys: bool) -> Iterator[Record]:
    for row in connection.execute(query.execution_options(yield_per=1000)):
        yield record_of(task, row, with_keys)


def _keyed(project: Project, records: Iterable[Record]) -> Iterator[Record]:
    key = {"project_key": project.key}
    return (replace(record, extra={**record.extra, **key}) for record in records)


def _part(project: Project, wanted: Wanted) -> ColumnElement[bool]:
    conditions = [visible(project), items.c.status != Status.ASIDE]
    if wanted.role:
        conditions.append(items.c.role == wanted.role)
    if wanted.chosen:
        conditions.append(items.c.chosen_by.in_(AT_RANDOM))
    return and_(*conditions)


def _is_zipped(writer: Format, wanted: Wanted) -> bool:
    return wanted.view is View.ANNOTATORS and writer.name not in WITH_KEYS


def _described(connection: Connection, project: Project, writer: Format, wanted: Wanted) -> Export:
    by_annotator = wanted.view is View.ANNOTATORS and wanted.view
    words = (project.name, wanted.role, wanted.chosen, by_annotator, wanted.predictions and "predictions")
    suffix = ".zip" if _is_zipped(writer, wanted) else writer.suffixes[0]
    filename = "-".join(word for word in words if word) + suffix
    return Export(filename, sizes(connection, project, wanted).disputed, writer.lacks(project.task))


def _by_annotator(project: Project) -> AnySelect:
    """What a repair had to guess at is nobody's label."""
    latest = (
        select(func.max(annotations.c.id))
        .where(annotations.c.project_id == project.id)
        .group_by(annotations.c.item_id, annotations.c.user_id)
    )
    return (
        _CONTENT.add_columns(annotations.c.label, users.c.name.label("annotator"))
        .join_from(annotations, items)
        .outerjoin_from(annotations, users)
        .where(annotations.c.id.in_(latest), ~annotations.c.guessed)
        .order_by(annotations.c.id)
    )


def _write_each_annotator(
    connection: Connection, project: Project, writer: Format, query: AnySelect, file: IO[bytes]
) -> None:
    people = query.with_only_columns(users.c.name).distinct().order_by(None)
    with ZipWriter(file) as archive:
        for number, name in enumerate(sorted(connection.scalars(people), key=lambda name: name or ""), 1):
            records = _records(connection, project.task, query.where(users.c.name == name), with_keys=False)
            # Numbered, since two names may differ only in what a file system cannot hold.
            stem = re.sub(r'[<>:"|?*]', "_", f"{number}-{name or 'imported files'}"[:60])
            archive.add_text(stem + writer.suffixes[0], writer.write(records, project.task))


def _marked(
    project: Project, records: Iterable[Record], found: Iterator[Rating], mark: str, least: float | None
) -> Iterator[Record]:
    """The label stays null, so whoever does not know the further key sees an unlabelled item."""
    for record in records:
        if record.label is not None:
            yield record
        elif (rating := next(found)).reaches(least):
            label = rating.label
            value: Json = None if label is None else project.task.codec.write(up_to_date(project, label))
            extra = {"prediction": value, PREDICTED_BY: mark, **record.extra}
            yield replace(record, extra=rating.noted(extra, least))


_loaded = lru_cache(maxsize=1)(load_model)


def _predict(model_file: bytes, sentences: list[Sentence]) -> list[Rating]:
    return ratings(_loaded(model_file).model, sentences)
