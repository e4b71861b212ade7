"""Making a project from an archive: all of it is checked first, and it stays hidden until it is whole."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager
from itertools import count, groupby, islice, repeat
from tempfile import TemporaryFile
from typing import IO, NamedTuple

from sqlalchemy import ColumnElement, Connection, and_, func, insert, select, update
from sqlalchemy.exc import IntegrityError

from skimcoat.app.services.corpus.items import Status, relabelled_since, visible
from skimcoat.app.services.corpus.word_index import index_words
from skimcoat.app.services.evaluation.advice import get_advice
from skimcoat.app.services.evaluation.curves import get_curve
from skimcoat.app.services.evaluation.scores import get_scores
from skimcoat.app.services.exchange.archive import people
from skimcoat.app.services.exchange.archive.checks import Checker
from skimcoat.app.services.exchange.archive.parts import NAMED, PARTS, PEOPLE, Part, Values
from skimcoat.app.services.exchange.archive.people import Arrived, Decisions, check_decided, read_people
from skimcoat.app.services.exchange.archive.reader import MISFITS, Archive, damaged
from skimcoat.app.services.exchange.archive.rows import VERSION
from skimcoat.app.services.exchange.archive.upgrade import upgraded
from skimcoat.app.services.exchange.imports.state import Limits
from skimcoat.app.services.exchange.progress import Progress, unreported
from skimcoat.app.services.exchange.resuming import resume_abandoned
from skimcoat.app.services.ledger.entries import annotated_since
from skimcoat.app.services.ledger.writer import count_items, settle_items
from skimcoat.app.services.projects.deletion import hidden
from skimcoat.app.services.projects.holds import Hold, LongWrite, long_write
from skimcoat.app.services.projects.project import (
    Project,
    check_name_is_free,
    insert_project,
    load_project,
    update_project,
    wait_while_hidden,
)
from skimcoat.app.services.text import read_name
from skimcoat.app.services.training.encoder_list import drop_lost_encoder
from skimcoat.app.store.database import Database, insert_columns
from skimcoat.app.store.tables import checks, items, models, rounds
from skimcoat.models.errors import InputError
from skimcoat.models.formats.spool import spooled

_ROWS_AT_ONCE = 2000
_INDEXED_AT_ONCE = 20_000


class Restored(NamedTuple):
    project: Project
    people: list[Arrived]


def restore(
    database: Database,
    executor: Executor,
    stream: IO[bytes],
    decisions: Decisions,
    limits: Limits,
    progress: Progress = unreported,
    finish: Callable[[Connection, Restored], None] | None = None,
) -> Restored:
    """`executor` opens the models. `finish` is the last step of the transaction that stores the project."""
    with ExitStack() as stack:
        archive = Archive(stream, limits.max_bytes)
        if archive.fields["version"] < VERSION:
            progress("Converting it from an earlier release")
            archive = upgraded(archive, stack.enter_context(TemporaryFile()))
        name, persons = (
            read_name(decisions.name or archive.header.project.name, "project"),
            read_people(archive),
        )
        checker = Checker(archive, limits, stack.enter_context(TemporaryFile()))
        with database.read() as connection:
            wait_while_hidden(connection, name)
            check_name_is_free(connection, name)
            check_decided(connection, persons, decisions)
        lines, total = count(), sum(archive.size(part.name) for part in PARTS) or 1

        def checked(part: Part) -> Iterator[Values]:
            for row in checker.checked(part):
                progress("Checking it", next(lines) / total)
                yield row

        contents = [(part, stack.enter_context(spooled(checked(part)))) for part in PARTS]
        progress("Checking its models")
        digests = checker.check_models(executor)
        progress("Storing it")
        with _storing(database) as write:
            connection = write.connection
            project = insert_project(connection, archive.header.project.model_dump() | {"name": name})
            accounts, arrived = people.admit(connection, project.id, persons, decisions)
            write.works_on(project.id)
            hold = hidden([account for account, person in zip(accounts, arrived, strict=True) if person.new])
            ids: dict[str, Sequence[int]] = {PEOPLE: accounts}
            for part, rows in contents:
                _add_rows(write, hold, project, part, rows, ids)
            for number, digest in digests.items():
                round_id = ids["rounds"][number - 1]
                connection.execute(insert(models), {"round_id": round_id, "content": archive.model(number)})
                connection.execute(update(rounds).filter_by(id=round_id).values(encoder=digest))
                write.give_way(hold)
            _index(write, hold, ids["items"])
            project = _settled(write, hold, project, ids["items"])
            if any(digests.values()):
                drop_lost_encoder(connection, project)
            if archive.header.mistakes_sought and project.labelled:
                connection.execute(insert(checks).values(project_id=project.id, requests=1))
            _try_the_figures(connection, project)
            if finish:
                finish(connection, Restored(project, arrived))
    return Restored(project, arrived)


@contextmanager
def _storing(database: Database) -> Iterator[LongWrite]:
    """What a refused archive has left is removed at once, so that its name is free for the next."""
    write = None
    try:
        with long_write(database) as write:
            yield write
    except InputError:
        if write and write.stored:
            resume_abandoned(database, write.project_id)
        raise


def _add_rows(
    write: LongWrite,
    hold: Hold,
    project: Project,
    part: Part,
    rows: Iterable[Values],
    ids: dict[str, Sequence[int]],
) -> None:
    """Adds the new rows' ids to `ids`, by line. Ids rise in the order of insertion."""
    connection, table = write.connection, part.table
    owner = {"project_id": repeat(project.id)} if "project_id" in table.c else {}
    inward: list[tuple[int, str, int]] = []
    stored = (_with_ids(part, line, row, ids, inward) for line, row in enumerate(rows, 1))
    try:
        while some := list(islice(stored, _ROWS_AT_ONCE)):
            insert_columns(connection, table, {name: [row[name] for row in some] for name in some[0]} | owner)
            write.give_way(hold)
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


def _index(write: LongWrite, hold: Hold, item_ids: Sequence[int]) -> None:
    query = select(*items.c["import_id", "id", "tokens", "merged_into"]).order_by(items.c.id)
    for start in range(0, len(item_ids), _INDEXED_AT_ONCE):
        rows = write.connection.execute(
            query.where(_among(write, item_ids[start : start + _INDEXED_AT_ONCE]))
        )
        for import_id, run in groupby(rows.all(), lambda item: item.import_id):
            sentences = {item: () if merged_into else tokens for _, item, tokens, merged_into in run}
            index_words(write.connection, write.project_id, import_id, [*sentences], [*sentences.values()])
        write.give_way(hold)


def _among(write: LongWrite, run_of_ids: Sequence[int]) -> ColumnElement[bool]:
    """The sum keeps the project's indexes out of the plan, as they would read all its items."""
    return and_(items.c.project_id + 0 == write.project_id, items.c.id.between(run_of_ids[0], run_of_ids[-1]))


def _settled(write: LongWrite, hold: Hold, project: Project, item_ids: Sequence[int]) -> Project:
    """The ledger works out the totals, agreement and every label again. No label may change."""
    connection = write.connection
    for part in write.parts(item_ids, hold):
        count_items(connection, project.id, _among(write, part))
    counted, loop = load_project(connection, project.id), ("revision", "due_revision", "requests")
    begun = connection.scalars(
        select(items.c.id).filter_by(project_id=project.id).where(items.c.status != Status.UNLABELLED)
    )
    try:
        for part in write.parts(annotated_since(connection, project).union(begun), hold):
            settle_items(connection, project.id, part)
    except MISFITS as error:
        raise damaged(
            "annotations.jsonl", f"A label is not for the tokens that its item has. {error}"
        ) from None
    if load_project(connection, project.id).revision != counted.revision:
        first = select(func.min(items.c.id)).where(visible(project), relabelled_since(counted.revision))
        line = item_ids.index(connection.execute(first).scalar_one()) + 1
        raise damaged(f"items.jsonl, line {line}", "Its label does not follow from its annotations.")
    update_project(connection, project, **{name: getattr(project, name) for name in loop})
    return load_project(connection, project.id)


def _try_the_figures(connection: Connection, project: Project) -> None:
    """Better refused now than a dashboard that fails for good."""
    try:
        get_scores(connection, project)
        get_advice(connection, project, get_curve(connection, project))
    except MISFITS:
        raise damaged("rounds.jsonl", "The scores do not fit together.") from None
