"""Making a project from an archive: all of it is checked first, and then stored in one transaction."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack
from itertools import groupby, islice, repeat
from tempfile import TemporaryFile
from typing import IO, NamedTuple

from sqlalchemy import Connection, insert, select, update
from sqlalchemy.exc import IntegrityError

from skimcoat.app.services import advice, comparisons, curves, labelling, projects, scores
from skimcoat.app.services.archive import people
from skimcoat.app.services.archive.checking import MISFITS, Checker
from skimcoat.app.services.archive.parts import NAMED, PARTS, PEOPLE, Part, Values
from skimcoat.app.services.archive.people import Arrived, Decisions
from skimcoat.app.services.archive.reading import Archive, damaged
from skimcoat.app.services.errors import Conflict
from skimcoat.app.services.finding.words import index_words
from skimcoat.app.services.importing.jobs import Limits
from skimcoat.app.services.items import Status
from skimcoat.app.services.projects import Project
from skimcoat.app.services.resolution import opinions_of
from skimcoat.app.services.text import read_name
from skimcoat.app.store import tables
from skimcoat.app.store.database import Database, insert_columns
from skimcoat.app.store.tables import checks, items, models
from skimcoat.models.errors import quoted
from skimcoat.models.formats.spool import spooled

_ROWS_AT_ONCE = 2000
_INDEXED_AT_ONCE = 20_000


class Restored(NamedTuple):
    project: Project
    people: list[Arrived]


def restore(
    database: Database, executor: Executor, stream: IO[bytes], decisions: Decisions, limits: Limits
) -> Restored:
    """`executor` opens the models."""
    archive = Archive(stream, limits.max_bytes)
    name = read_name(decisions.name or archive.header.project.name, "project")
    persons = people.read_people(archive)
    with ExitStack() as stack:
        checker = Checker(archive, limits, stack.enter_context(TemporaryFile()))
        with database.read() as connection:
            _check_name(connection, name)
            people.check_decided(connection, persons, decisions)
        contents = [(part, stack.enter_context(spooled(checker.checked(part)))) for part in PARTS]
        checker.check_models(executor)
        with database.write() as connection:
            project = _add_project(connection, name, archive, checker)
            accounts, arrived = people.admit(connection, project.id, persons, decisions)
            ids: dict[str, Sequence[int]] = {PEOPLE: accounts}
            for part, rows in contents:
                _add_rows(connection, project, part, rows, ids)
            for number in archive.header.models:
                connection.execute(
                    insert(models), {"round_id": ids["rounds"][number - 1], "content": archive.model(number)}
                )
            _index(connection, project)
            _compare(connection, project, (ids["items"][line - 1] for line in checker.answered_by_several))
            if archive.header.mistakes_sought and project.labelled:
                connection.execute(insert(checks).values(project_id=project.id, requests=1))
            _try_the_figures(connection, project)
    return Restored(project, arrived)


def _check_name(connection: Connection, name: str) -> None:
    if projects.find_project(connection, name):
        raise Conflict(f"There is already a project called {quoted(name)}. Give this one another name.")


def _add_project(connection: Connection, name: str, archive: Archive, checker: Checker) -> Project:
    _check_name(connection, name)
    statuses = checker.statuses
    values = archive.header.project.model_dump() | {
        "name": name,
        "items": statuses.total() - statuses[Status.ASIDE],
        "labelled": statuses[Status.LABELLED] + statuses[Status.DISPUTED],
        "disputed": statuses[Status.DISPUTED],
        "aside": statuses[Status.ASIDE],
        "round": archive.size("rounds"),
    }
    return Project.of(
        connection.execute(insert(tables.projects).values(values).returning(tables.projects)).one()
    )


def _add_rows(
    connection: Connection,
    project: Project,
    part: Part,
    rows: Iterable[Values],
    ids: dict[str, Sequence[int]],
) -> None:
    """Adds the new rows' ids to `ids`, by line. Ids rise in the order of insertion."""
    table = part.table
    owner = {"project_id": repeat(project.id)} if "project_id" in table.c else {}
    inward: list[tuple[int, str, int]] = []
    stored = (_with_ids(part, line, row, ids, inward) for line, row in enumerate(rows, 1))
    try:
        while some := list(islice(stored, _ROWS_AT_ONCE)):
            insert_columns(connection, table, {name: [row[name] for row in some] for name in some[0]} | owner)
        if part.name in NAMED:
            query = select(table.c.id).where(*part.conditions(project)).order_by(table.c.id)
            own = ids[part.name] = connection.scalars(query).all()
            for line, column, other in inward:
                connection.execute(update(table).filter_by(id=own[line - 1]).values({column: own[other - 1]}))
    except IntegrityError:
        raise damaged(f"{part.name}.jsonl", "Two of its lines stand for the same thing.") from None


def _with_ids(
    part: Part, line: int, row: Values, ids: dict[str, Sequence[int]], inward: list[tuple[int, str, int]]
) -> Values:
    """Links within the part are left in `inward`, until its rows have their ids."""
    if part.inner_links:
        row |= part.inner_links(row, lambda name, other: ids[name][other - 1])
    for name, link in part.links.items():
        other = row.pop(name)
        if other and link.part == part.name:
            inward.append((line, link.column, other))
            other = None
        row[link.column] = other and ids[link.part][other - 1]
    return row


def _index(connection: Connection, project: Project) -> None:
    query = select(items.c.import_id, items.c.id, items.c.tokens, items.c.merged_into).filter_by(
        project_id=project.id
    )
    rows = connection.execute(query.order_by(items.c.id).execution_options(yield_per=_ROWS_AT_ONCE))
    for import_id, run in groupby(rows, lambda item: item.import_id):
        while some := list(islice(run, _INDEXED_AT_ONCE)):
            sentences = [() if merged_into else tokens for _, _, tokens, merged_into in some]
            index_words(connection, project.id, import_id, [item.id for item in some], sentences)


def _compare(connection: Connection, project: Project, item_ids: Iterable[int]) -> None:
    for item_id in item_ids:
        history = connection.execute(labelling.HISTORY, {"item": item_id})
        comparisons.compare(connection, project, item_id, opinions_of(history))


def _try_the_figures(connection: Connection, project: Project) -> None:
    """Better refused now than a dashboard that fails for good."""
    try:
        scores.get_scores(connection, project)
        advice.get_advice(connection, project, curves.get_curve(connection, project))
    except MISFITS:
        raise damaged("rounds.jsonl", "The scores do not fit together.") from None
