"""Filling a project from another one: trees to draw over tagged sentences, or a treebank's attachments."""

from tempfile import TemporaryFile
from typing import BinaryIO, cast

from sqlalchemy import Connection

from skimcoat.app.services.exchange.exports import all_records
from skimcoat.app.services.exchange.imports.runner import import_now
from skimcoat.app.services.exchange.imports.state import Import, ImportOptions, Limits
from skimcoat.app.services.exchange.imports.uploads import Upload
from skimcoat.app.services.projects import members
from skimcoat.app.services.projects.members import Member, Role
from skimcoat.app.services.projects.project import Project
from skimcoat.app.store.database import Database
from skimcoat.models.errors import InputError, quoted
from skimcoat.models.formats import FORMATS


def possible_sources(connection: Connection, lead: Member) -> list[Project]:
    return [
        other.project
        for other in members.memberships(connection, lead.user)
        if other.role is Role.LEAD
        and other.project.task.public_name in lead.project.task.sources
        and other.project.items
    ]


def derive_items(
    database: Database, lead: Member, source_name: str, options: ImportOptions, limits: Limits
) -> Import:
    """An import like any other, so that doing it again adds only what is new."""
    task = lead.project.task
    with TemporaryFile() as file:
        with database.read() as connection:
            source = members.authorise(connection, lead.user, source_name, Role.LEAD).project
            if source.task.public_name not in task.sources:
                possible = " or ".join(task.sources) or "no other task"
                raise InputError(
                    f"Items for {task.public_name} come from {possible}, not from {source.task.public_name}."
                )
            records = (
                item
                for record in all_records(connection, source)
                for item in task.derive(source.task, record)
            )
            file.writelines(map(str.encode, FORMATS["jsonl"].write(records, task)))
        if not file.tell():
            raise InputError(
                f"The project {quoted(source.name)} has nothing that makes an item for {task.public_name}."
            )
        return import_now(
            database, lead.project, [Upload(f"{source.name}.jsonl", cast(BinaryIO, file))], options, limits
        )
