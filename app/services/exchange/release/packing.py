"""Writing a release."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import IO, Literal

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection, select

from skimcoat.app.services.corpus.items import Status, visible
from skimcoat.app.services.errors import Conflict
from skimcoat.app.services.exchange.exports import AT_RANDOM, RECORDS, WITH_KEYS, record_of
from skimcoat.app.services.exchange.release.card import Contents, data_card
from skimcoat.app.services.exchange.release.splits import Split, placed_snapshot, release_id, splits_of
from skimcoat.app.services.exchange.zips import ZipWriter
from skimcoat.app.services.projects.project import Project
from skimcoat.app.services.training.published import current_round, model_file
from skimcoat.app.store.database import Database
from skimcoat.app.store.tables import items, placements
from skimcoat.models.confidence import PREDICTED_BY
from skimcoat.models.errors import InputError
from skimcoat.models.formats import writer_for
from skimcoat.models.formats.spool import spooled
from skimcoat.models.protocols import Format
from skimcoat.models.structures import Json, Record


class ReleaseOptions(BaseModel):
    model_config = ConfigDict(extra="forbid")

    formats: list[str] = Field([], description="Left out, the task's customary format and jsonl.")
    chosen: Literal["random"] | None = Field(None, description="Keep the items chosen at random alone.")


def write_release(database: Database, project: Project, wanted: ReleaseOptions, file: IO[bytes]) -> None:
    names = dict.fromkeys(wanted.formats or (project.task.formats[0], "jsonl"))
    writers = [writer_for(name, project.task) for name in names]
    if project.labelled == project.disputed:
        raise Conflict("There are no labels to release yet. Label or import some items first.")
    with placed_snapshot(database, project.id) as (connection, project), ZipWriter(file) as archive:
        contents = Contents(project.task, writers, random_only=bool(wanted.chosen))
        with spooled(_records(connection, project, contents)) as records:
            if not contents.splits:
                raise Conflict("No labelled item was chosen at random. Release all the items instead.")
            for split in contents.splits:
                for writer in writers:
                    _add_split(archive, project, writer, split, records)
            archive.add_text("items.jsonl", _lines(map(_entry, records)))
        archive.add_text("left-out.jsonl", _lines(_left_out(connection, project)))
        if project.round:
            archive.add("model.zip", [model_file(connection, current_round(connection, project).id)])
        archive.add_text("README.md", [data_card(connection, project, contents)])
        archive.add_text("SHA256SUMS", [f"{digest}  {name}\n" for name, digest in archive.digests.items()])


def _records(connection: Connection, project: Project, contents: Contents) -> Iterator[Record]:
    splits = splits_of(connection, project)
    query = (
        RECORDS.add_columns(items.c.fingerprint, placements.c.number)
        .join_from(items, placements)
        .where(visible(project), items.c.label.is_not(None))
    )
    if contents.random_only:
        query = query.where(items.c.chosen_by.in_(AT_RANDOM))
    for row in connection.execute(query.execution_options(yield_per=1000)).mappings():
        record, split = record_of(project.task, row, with_keys=True), splits[row["fingerprint"]]
        contents.count(record, split, row["chosen_by"])
        yield replace(record, id=release_id(row["number"]), extra={"split": split.value, **record.extra})


def _add_split(
    archive: ZipWriter, project: Project, writer: Format, split: Split, records: Iterable[Record]
) -> None:
    part = (record for record in records if record.extra["split"] == split)
    name = f"{writer.name}/{split}{writer.suffixes[0]}"
    try:
        archive.add_text(
            name, writer.write(part if writer.name in WITH_KEYS else map(_own_id, part), project.task)
        )
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _own_id(record: Record) -> Record:
    """A format with room for one id keeps the one that the item came with."""
    source_id = record.extra["source_id"]
    return record if source_id is None else replace(record, id=source_id)


def _entry(record: Record) -> dict[str, Json]:
    kept = record.kept("split", "source_id", "chosen_by", PREDICTED_BY)
    return {"id": record.id, **kept, "random": kept["chosen_by"] in AT_RANDOM}


def _left_out(connection: Connection, project: Project) -> Iterator[dict[str, Json]]:
    query = select(placements.c.number, items.c.source_id, items.c.status).join_from(items, placements)
    query = query.where(
        visible(project), items.c.status.in_((Status.DISPUTED, Status.ASIDE)), items.c.merged_into.is_(None)
    )
    for number, source_id, status in connection.execute(query.order_by(items.c.position)):
        yield {"id": release_id(number), "source_id": source_id, "why": status}


def _lines(values: Iterable[Mapping[str, Json]]) -> Iterator[str]:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    return (encode(value) + "\n" for value in values)
