"""Writing a project's archive."""

import json
from collections.abc import Iterable, Iterator
from itertools import count
from typing import IO

from pydantic_core import to_json
from sqlalchemy import Connection, select

from skimcoat import __version__
from skimcoat.app.services.exchange.archive.parts import NAMED, PARTS, PEOPLE, Part, Values
from skimcoat.app.services.exchange.archive.rows import FORMAT, HEADER, VERSION, ProjectRow, model_name
from skimcoat.app.services.exchange.zips import ZipWriter
from skimcoat.app.services.projects.project import Project, load_project
from skimcoat.app.services.training.published import model_file
from skimcoat.app.store.database import Database
from skimcoat.app.store.tables import checks, members, models, rounds, users


class _Lines:
    """The line that each row has in its file. People get theirs as they turn up."""

    def __init__(self) -> None:
        self.by_id: dict[str, dict[int, int]] = {PEOPLE: {}}

    def of(self, part: str, row_id: int) -> int | None:
        known = self.by_id[part]
        return known.setdefault(row_id, len(known) + 1) if part == PEOPLE else known.get(row_id)


def write_archive(database: Database, project: Project, file: IO[bytes]) -> None:
    with database.read() as connection, ZipWriter(file) as archive:
        project, lines = load_project(connection, project.id), _Lines()
        sizes = {
            part.name: add_lines(archive, part.name, _rows(connection, project, part, lines))
            for part in PARTS
        }
        sizes[PEOPLE] = add_lines(archive, PEOPLE, _people(connection, project, lines))
        kept = select(rounds.c.id, rounds.c.number).join(models).where(rounds.c.project_id == project.id)
        with_model = connection.execute(kept.order_by(rounds.c.number)).all()
        for round_id, number in with_model:
            archive.add(model_name(number), [model_file(connection, round_id)])
        settings = {name: getattr(project, name) for name in ProjectRow.model_fields}
        header = {
            "format": FORMAT,
            "version": VERSION,
            "written_by": f"Skimcoat {__version__}",
            "project": settings
            | {"task": project.task.public_name, "label_history": project.label_history.steps},
            "lines": sizes,
            "models": [number for _, number in with_model],
            "mistakes_sought": bool(
                connection.execute(select(checks).filter_by(project_id=project.id)).first()
            ),
        }
        archive.add_text(HEADER, [json.dumps(header, ensure_ascii=False, indent=2), "\n"])


def add_lines(archive: ZipWriter, name: str, rows: Iterable[Values]) -> int:
    """Returns the number of lines."""
    tally = count()
    archive.add_text(
        f"{name}.jsonl", (to_json(row).decode() + "\n" for row, _ in zip(rows, tally, strict=False))
    )
    return next(tally)


def _rows(connection: Connection, project: Project, part: Part, lines: _Lines) -> Iterator[Values]:
    table, columns = part.table, part.columns
    query = select(*(table.c[column] for column in columns.values())).where(*part.conditions(project))
    query = query.order_by(*(table.c[column] for column in part.order)).execution_options(yield_per=1000)
    if part.name in NAMED:
        ids = connection.scalars(query.with_only_columns(table.c.id))
        lines.by_id[part.name] = dict(zip(ids, count(1)))
    for row in connection.execute(query):
        values = dict(zip(columns, row, strict=True))
        for name, link in part.links.items():
            values[name] = values[name] and lines.of(link.part, values[name])
        yield values | part.inner_links(values, lines.of) if part.inner_links else values


def _people(connection: Connection, project: Project, lines: _Lines) -> Iterator[Values]:
    query = select(members.c.user_id, members.c.role).filter_by(project_id=project.id)
    roles = {row.user_id: row.role for row in connection.execute(query.order_by(members.c.user_id))}
    for user in lines.by_id[PEOPLE] | roles:
        yield {"name": connection.scalar(select(users.c.name).filter_by(id=user)), "role": roles.get(user)}
