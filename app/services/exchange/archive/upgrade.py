"""Turning an archive of version 1 or 2, from before the ledger, into one of today's.

The result is then checked like any other, so nothing here needs to trust what it reads.
"""

import json
from collections.abc import Iterable, Iterator
from itertools import chain, count, groupby
from operator import itemgetter
from typing import IO

from pydantic import RootModel

from skimcoat.app.services.corpus.items import fingerprint
from skimcoat.app.services.exchange.archive.parts import PARTS, PEOPLE, Values
from skimcoat.app.services.exchange.archive.reader import DAMAGED, MISFITS, Archive, damaged
from skimcoat.app.services.exchange.archive.rows import HEADER, VERSION, ProjectRow, model_name
from skimcoat.app.services.exchange.archive.writer import add_lines
from skimcoat.app.services.exchange.zips import ZipWriter
from skimcoat.migrations.ledger_upgrade import SMALL_TABLES, LedgerUpgrade
from skimcoat.models.errors import InputError
from skimcoat.models.formats.spool import spooled

_PARTS = {part.name: part for part in PARTS}
_OLD_LINKS = {"person": "user_id", "repair": "repair_id"}


def upgraded(old: Archive, scratch: IO[bytes]) -> Archive:
    try:
        with ZipWriter(scratch) as new:
            _write(old, new)
    except InputError as error:
        raise error if str(error).startswith(DAMAGED) else damaged("annotations.jsonl", error) from None
    except (*MISFITS, AttributeError) as error:
        raise damaged(HEADER, f"Its parts do not fit together ({type(error).__name__}: {error}).") from None
    # It has grown, by no fault of the sender's.
    return Archive(scratch, old.max_bytes, check_its_size=False)


def _write(old: Archive, new: ZipWriter) -> None:
    def read(name: str) -> Iterator[Values]:
        """As rows of the database, with their lines for ids."""
        columns = _OLD_LINKS | _PARTS[name].columns
        for line, (_, row) in enumerate(old.rows(name, RootModel[Values]), 1):
            yield {columns.get(field, field): value for field, value in row.root.items()} | {"id": line}

    def write(name: str, rows: Iterable[Values]) -> None:
        columns = _PARTS[name].columns
        lines[name] = add_lines(
            new,
            name,
            ({field: row[column] for field, column in columns.items() if column in row} for row in rows),
        )

    def items() -> Iterator[tuple[Values, list[Values]]]:
        annotated = groupby(read("annotations"), itemgetter("item_id"))
        item_id, rows = next(annotated, (0, iter(())))
        for item in read("items"):
            own = list(rows) if item_id == item["id"] else []
            yield item | {"fingerprint": fingerprint(item["tokens"])}, own
            item_id, rows = next(annotated, (0, iter(()))) if own else (item_id, rows)
        if item_id:
            raise InputError("Annotations must be in the order of their items.")

    header, lines = old.fields, dict(old.contents.lines)
    project, small = (
        {"partial": False, **header["project"]},
        {name: list(read(name)) for name in SMALL_TABLES},
    )
    upgrade = LedgerUpgrade(
        project, small, read("remarks"), read("versions"), items, count(len(small["changes"]) + 1)
    )
    with spooled(upgrade.items()) as converted:
        write("items", (each.item for each in converted))
        write("annotations", (row for each in converted for row in each.annotations))
        write("copies", (row for each in converted for row in each.copies))
        write("changes", chain(upgrade.changes, (row for each in converted for row in each.changes)))
    upgrade.finish(old.contents.models)
    for name in (PEOPLE, *_PARTS):
        if name in small and name != "changes":
            write(name, small[name])
        elif name in old.contents.lines and name not in ("items", "annotations", "changes"):
            add_lines(new, name, (row.root for _, row in old.rows(name, RootModel[Values])))
    for number in old.contents.models:
        new.add(model_name(number), [old.model(number)])
    settings = {name: project[name] for name in ProjectRow.model_fields if name in project}
    new.add_text(HEADER, [json.dumps(header | {"version": VERSION, "project": settings, "lines": lines})])
