"""Writing a project's labels to a file."""

import json
import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from enum import StrEnum
from functools import partial
from itertools import islice
from typing import IO, Any, Final, Literal, NamedTuple, cast

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import ColumnElement, Connection, and_, func, select

from skimcoat.app.services.corpus.items import ChosenBy, Side, Status, visible
from skimcoat.app.services.corpus.outside import with_outside
from skimcoat.app.services.exchange import increments
from skimcoat.app.services.exchange.source_ids import rows_for_each_id
from skimcoat.app.services.exchange.zips import ZipWriter
from skimcoat.app.services.ledger.entries import histories
from skimcoat.app.services.ledger.resolution import replay
from skimcoat.app.services.projects.project import Project, load_project
from skimcoat.app.services.training.predictions import Predictor, chunk_size, marked, predict_with_file
from skimcoat.app.services.training.published import current_round, model_file
from skimcoat.app.store.database import AnySelect, Database
from skimcoat.app.store.tables import items, users
from skimcoat.models.confidence import (
    PREDICTED_BY,
    check_threshold,
    without_prediction,
)
from skimcoat.models.corpus import Corpus
from skimcoat.models.errors import InputError
from skimcoat.models.formats import writer_for
from skimcoat.models.formats.capabilities import takes_unread
from skimcoat.models.formats.spool import spooled
from skimcoat.models.formats.suggested import SUGGESTION
from skimcoat.models.outside import given_in
from skimcoat.models.protocols import Format, Holds, Task
from skimcoat.models.structures import Json, Record

AT_RANDOM = (ChosenBy.RANDOM, ChosenBy.EVALUATION)
BOTH: Final = "both"
_HISTORY = ("source_id", "role", "chosen_by", "annotator")
# An item that came from one of our own files may have brought these along, and they were true there.
_STALE = {*_HISTORY, "split", "project_key"}
_SELECTED_AT_ONCE = 5000
RECORDS = select(
    *items.c[
        "id", "source_id", "role", "chosen_by", "document", "tokens", "tags", "extra", "label", "prediction"
    ]
).order_by(items.c.position)


class View(StrEnum):
    RESOLVED = "resolved"
    """Each labelled item once. Disputed items are left out."""
    ANNOTATORS = "annotators"
    """Each person's latest annotation of each item."""


class ExportOptions(BaseModel):
    """A mistyped option is refused: ignored, it could put evaluation items into a training file."""

    model_config = ConfigDict(extra="forbid")

    format: str = "jsonl"
    scheme: str | None = Field(None, description="How spans are written as tags. IOB2 by default.")
    view: View = View.RESOLVED
    role: Side | Literal["both"] | None = Field(
        None, description="Left out, both if the format can mark evaluation items, and otherwise training."
    )
    chosen: Literal["random"] | None = Field(None, description="Keep the items chosen at random alone.")
    predictions: bool = Field(False, description="Add the pool, with the model's labels as `prediction`.")
    min_confidence: float | None = Field(
        None, description="Leave out less reliable predictions. From 0 to 1."
    )
    since: str | None = Field(
        None, description="An earlier export's `Skimcoat-Cursor`. Gives what has changed, with withdrawals."
    )


class Export(NamedTuple):
    filename: str
    disputed: int
    """The items asked for that have no label, since their annotators disagree."""
    lacks: str
    left_out: int
    """The evaluation items that the format cannot mark."""
    cursor: str
    """Empty for a selection."""


class Sizes(NamedTuple):
    """Items, by their status."""

    labelled: int
    disputed: int
    unlabelled: int


def writer_of(project: Project, wanted: ExportOptions) -> Format:
    """Refuses options that do not go together."""
    writer = writer_for(wanted.format, project.task, wanted.scheme)
    check_threshold(wanted.min_confidence)
    if wanted.min_confidence is not None and not wanted.predictions:
        raise InputError(
            "Only predictions have a confidence. Add predictions=true, or leave min_confidence out."
        )
    if wanted.predictions and Holds.WHOLE_RECORDS not in writer.holds:
        raise InputError(
            f"{writer.name} cannot mark a label as predicted, so readers would take it for a person's. "
            "Export predictions as jsonl."
        )
    if wanted.predictions and (wanted.chosen or wanted.view is View.ANNOTATORS):
        raise InputError(
            "Predictions are for the pool, which nobody has chosen or labelled. "
            "Export them with the resolved labels of all items."
        )
    if wanted.since and Holds.WHOLE_RECORDS not in writer.holds:
        raise InputError(f"{writer.name} cannot say that a label is withdrawn. Export changes as jsonl.")
    if wanted.since and (wanted.predictions or wanted.view is View.ANNOTATORS):
        raise InputError("since follows the resolved labels alone. Leave out predictions and view, or since.")
    return writer


def sizes(connection: Connection, project: Project, wanted: ExportOptions) -> Sizes:
    query = select(items.c.status, func.count()).where(_part(project, wanted)).group_by(items.c.status)
    counts = {row[0]: row[1] for row in connection.execute(query)}
    return Sizes._make(counts.get(status, 0) for status in Sizes._fields)


def evaluation_left_out(connection: Connection, project: Project, wanted: ExportOptions) -> int:
    """How many items with labels an export lacks because its format cannot mark them."""
    if wanted.role or _sides(project, wanted) == BOTH:
        return 0
    others = sizes(connection, project, wanted.model_copy(update={"role": Side.EVALUATION}))
    return others.labelled + others.disputed * (wanted.view is View.ANNOTATORS)


def write_export(database: Database, project: Project, wanted: ExportOptions, file: IO[bytes]) -> Export:
    writer = writer_of(project, wanted)
    with database.read() as connection:
        project = load_project(connection, project.id)
        keyed, with_role = Holds.KEYS in writer.holds, _with_role(writer, wanted)
        own = _own_records(connection, project, wanted, keyed, with_role)
        if _is_zipped(writer, wanted):
            _write_each_annotator(project.task, writer, own, file)
        else:
            labelled = RECORDS.where(_part(project, wanted), items.c.label.is_not(None))
            if wanted.since:
                last = increments.read_cursor(connection, project, _part_name(project, wanted), wanted.since)
                labelled = labelled.where(increments.changed_after(project, last))
                file.writelines(_withdrawals(connection, project, wanted, last, labelled))
            records = (
                _under_each_id(connection, project, labelled, keyed, with_role, unread=takes_unread(writer))
                if wanted.view is View.RESOLVED
                else (record for _, record in own)
            )
            records = _keyed(project, records) if Holds.WHOLE_RECORDS in writer.holds else records
            file.writelines(map(str.encode, writer.write(records, project.task)))
        return _described(connection, project, writer, wanted)


def with_predictions(
    database: Database, predictor: Predictor, project: Project, wanted: ExportOptions
) -> tuple[Export, Iterator[bytes]]:
    """The file comes as it is predicted, which may take long, and holds no transaction meanwhile."""
    writer = writer_of(project, wanted)

    def stages() -> Iterator[Export | bytes]:
        with ExitStack() as stack:
            with database.read() as connection:
                now = load_project(connection, project.id)
                published = current_round(connection, now)
                model = model_file(connection, published.id)
                query = RECORDS.where(_part(now, wanted), items.c.status != Status.DISPUTED)
                keyed = _keyed(now, _under_each_id(connection, now, query, True))
                records = iter(stack.enter_context(spooled(_with_given_cells(connection, now, keyed))))
                export = _described(connection, now, writer, wanted)
            encodings = predictor.encodings(now, published.encoder)
            yield export
            while pairs := list(islice(records, chunk_size(now, published))):
                chunk = [record for record, _ in pairs]
                pool = [record for record in chunk if record.label is None]
                given = [cells for record, cells in pairs if record.label is None]
                corpus = encodings.added_to(Corpus.of(each.sentence for each in pool))
                job = partial(predict_with_file, model, corpus, given)
                found = predictor.executor.submit(job).result() if pool else []
                predicted = {
                    (each.id, each.extra["source_id"]): each
                    for each in marked(now, published, pool, found, wanted.min_confidence)
                }
                yield "".join(writer.write(_with_predictions(now.task, chunk, predicted), now.task)).encode()

    content = stages()
    return cast(Export, next(content)), cast(Iterator[bytes], content)


def write_items(
    database: Database, project: Project, item_ids: Sequence[int], wanted: ExportOptions, file: IO[bytes]
) -> Export:
    """These items, in import order like their ids, whatever their status. Only the labelled have a label."""
    writer = writer_of(project, wanted)
    with database.read() as connection:
        project, side = load_project(connection, project.id), _sides(project, wanted)
        parts = [
            RECORDS.add_columns(items.c.status).where(
                items.c.id.in_(item_ids[start : start + _SELECTED_AT_ONCE]), items.c.merged_into.is_(None)
            )
            for start in range(0, len(item_ids), _SELECTED_AT_ONCE)
        ]
        counts = Counter[str]()

        def on_the_side(rows: Iterable[Mapping[Any, Json]]) -> Iterator[Mapping[Any, Json]]:
            for row in rows:
                if side in (BOTH, row["role"]):
                    counts.update(("written", row["status"]))
                    yield row
                else:
                    counts["left out"] += 1

        rows = on_the_side(row for part in parts for row in rows_for_each_id(connection, project, part))
        keyed, with_role = Holds.KEYS in writer.holds, _with_role(writer, wanted)
        records: Iterable[Record] = (record_of(project.task, row, keyed, with_role) for row in rows)
        records = _keyed(project, records) if Holds.WHOLE_RECORDS in writer.holds else records
        file.writelines(map(str.encode, writer.write(records, project.task)))
    if counts["left out"] and not counts["written"]:
        raise InputError(
            f"These are all evaluation items, which {writer.name} cannot mark as such. "
            "Filter by that role to export them all the same, or export jsonl."
        )
    filename = f"{project.name}-{'training-' * bool(counts['left out'])}selection{writer.suffixes[0]}"
    return Export(filename, counts[Status.DISPUTED], writer.lacks(project.task), counts["left out"], "")


def all_records(connection: Connection, project: Project, without: Container[int]) -> Iterator[Record]:
    """Labelled or not, but for the items with these ids."""
    query = RECORDS.where(_part(project, ExportOptions())).execution_options(yield_per=1000)
    rows = connection.execute(query).mappings()
    return (record_of(project.task, row, with_keys=False) for row in rows if row["id"] not in without)


def record_of(
    task: Task, values: Mapping[Any, Json], with_keys: bool, with_role: bool = False, *, unread: bool = False
) -> Record:
    """`values` are a row of `RECORDS`. A format with room for one id gets the file's."""
    extra = {key: values[key] for key in _HISTORY if key in values} if with_keys else {}
    extra |= {key: values[key] for key in ("document", "tags", *["role"] * with_role) if values[key]}
    extra |= {key: value for key, value in without_prediction(values["extra"]).items() if key not in _STALE}
    extra |= values["prediction"] or {}
    read = task.codec.unread if unread else task.codec.read
    label = None if values["label"] is None else read(values["label"], values["tokens"])
    return Record(tuple(values["tokens"]), label, values["id" if with_keys else "source_id"], extra)


def _under_each_id(
    connection: Connection,
    project: Project,
    query: AnySelect,
    with_keys: bool,
    with_role: bool = False,
    *,
    unread: bool = False,
) -> Iterator[Record]:
    rows = rows_for_each_id(connection, project, query)
    return (record_of(project.task, row, with_keys, with_role, unread=unread) for row in rows)


def _sides(project: Project, wanted: ExportOptions) -> Side | Literal["both"]:
    """Unmarked, evaluation items would be trained on, so they are written only if they are asked for."""
    marked = Holds.STANDARD_ROLE in writer_for(wanted.format, project.task).holds
    return wanted.role or (BOTH if marked else Side.TRAINING)


def _with_role(writer: Format, wanted: ExportOptions) -> bool:
    """One side alone needs no mark."""
    return Holds.STANDARD_ROLE in writer.holds and wanted.role in (None, BOTH)


def _keyed(project: Project, records: Iterable[Record]) -> Iterator[Record]:
    key = {"project_key": project.key}
    return (replace(record, extra={**record.extra, **key}) for record in records)


def _part(project: Project, wanted: ExportOptions) -> ColumnElement[bool]:
    conditions = [visible(project), items.c.status != Status.ASIDE]
    if (side := _sides(project, wanted)) != BOTH:
        conditions.append(items.c.role == side)
    if wanted.chosen:
        conditions.append(items.c.chosen_by.in_(AT_RANDOM))
    return and_(*conditions)


def _part_name(project: Project, wanted: ExportOptions) -> str:
    return ".".join(filter(None, (_sides(project, wanted), wanted.chosen)))


def _withdrawals(
    connection: Connection, project: Project, wanted: ExportOptions, last: int, changed: AnySelect
) -> Iterator[bytes]:
    """They go first, since another item may have taken over a withdrawn one's source id."""
    sides = _sides(project, wanted)
    still_there = set(connection.scalars(changed.with_only_columns(items.c.id)))
    roles = set(Side) if sides == BOTH else {sides}
    for withdrawal in increments.withdrawals(connection, project, last, roles, still_there):
        yield (json.dumps(withdrawal, ensure_ascii=False) + "\n").encode()


def _is_zipped(writer: Format, wanted: ExportOptions) -> bool:
    return wanted.view is View.ANNOTATORS and Holds.KEYS not in writer.holds


def _described(connection: Connection, project: Project, writer: Format, wanted: ExportOptions) -> Export:
    by_annotator = wanted.view is View.ANNOTATORS and wanted.view
    left_out = evaluation_left_out(connection, project, wanted)
    side = Side.TRAINING if left_out else wanted.role != BOTH and wanted.role
    words = (
        project.name,
        side,
        wanted.chosen,
        by_annotator,
        wanted.predictions and "predictions",
        wanted.since and "changes",
    )
    suffix = ".zip" if _is_zipped(writer, wanted) else writer.suffixes[0]
    filename = "-".join(word for word in words if word) + suffix
    cursor = increments.next_cursor(connection, project, _part_name(project, wanted))
    disputed = sizes(connection, project, wanted).disputed
    return Export(filename, disputed, writer.lacks(project.task), left_out, cursor)


def _own_records(
    connection: Connection, project: Project, wanted: ExportOptions, with_keys: bool, with_role: bool
) -> Iterator[tuple[str | None, Record]]:
    """Each person's latest label and each file's that counts, by annotator. A repair's guess is nobody's."""
    names = {user.id: user.name for user in connection.execute(select(users.c.id, users.c.name))}
    query = RECORDS.where(_part(project, wanted), items.c.status != Status.UNLABELLED)
    for rows in connection.execute(query.execution_options(yield_per=1000)).mappings().partitions():
        found = histories(connection, (row["id"] for row in rows))
        standings = {
            item.id: replay(project.task, project.label_history, item, entries) for item, entries in found
        }
        for row in rows:
            standing = standings[row["id"]]
            files = (each for each in standing.counting() if each.user_id is None)
            for _, each in sorted({each.id: each for each in (*standing.latest.values(), *files)}.items()):
                own = {
                    "annotator": names.get(each.user_id),
                    "label": each.label,
                    "prediction": each.prediction,
                }
                if not each.guessed:
                    record = record_of(project.task, {**row, **own}, with_keys, with_role)
                    yield own["annotator"], record


def _write_each_annotator(
    task: Task, writer: Format, own: Iterable[tuple[str | None, Record]], file: IO[bytes]
) -> None:
    with ZipWriter(file) as archive, spooled(own) as labels:
        for number, name in enumerate(sorted({name for name, _ in labels}, key=lambda name: name or ""), 1):
            # Numbered, since two names may differ only in what a file system cannot hold.
            stem = re.sub(r'[<>:"|?*]', "_", f"{number}-{name or 'imported files'}"[:60])
            archive.add_text(
                stem + writer.suffixes[0], writer.write((record for by, record in labels if by == name), task)
            )


def _with_given_cells(
    connection: Connection, project: Project, records: Iterable[Record]
) -> Iterator[tuple[Record, Record]]:
    """Each with its tokens alone, and as their suggestion any cells that a file gave."""
    remaining = iter(records)
    while part := list(islice(remaining, _SELECTED_AT_ONCE)):
        pool = {cast(int, each.id): each.sentence for each in part if each.label is None}
        sentences = with_outside(connection, project, pool)
        for record in part:
            cells = given_in(sentences[cast(int, record.id)].outside) if record.label is None else None
            extra = {SUGGESTION: project.task.codec.write_partial(cells)} if cells else {}
            yield record, Record(record.tokens, extra=extra)


def _with_predictions(
    task: Task, records: Iterable[Record], predicted: Mapping[Any, Record]
) -> Iterator[Record]:
    """The label stays null, so whoever does not know the further key sees an unlabelled item."""
    for record in records:
        if record.label is not None:
            yield record
        elif found := predicted.get((record.id, record.extra["source_id"])):
            value = None if found.label is None else task.codec.write(found.label)
            yield replace(record, extra={"prediction": value, **found.kept(PREDICTED_BY), **found.extra})
