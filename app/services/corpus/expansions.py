"""The expansions that a project remembers. They follow from its live changes, so an undo forgets one."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from pydantic import BaseModel, Field
from sqlalchemy import Connection, bindparam, delete, insert, select

from skimcoat.app.services.errors import NotFound
from skimcoat.app.services.projects.project import Project, load_project
from skimcoat.app.store import prepared
from skimcoat.app.store.database import Database, rows_among
from skimcoat.app.store.tables import changes, readings
from skimcoat.models.errors import quoted
from skimcoat.models.text.expansions import (
    LONGEST_FORM,
    WHOLE,
    Expansions,
    Reading,
    Tally,
    usual_expansions,
    usual_reading,
)


class Seen(NamedTuple):
    """A row of `readings`, which says what each field holds."""

    form: str
    words: Reading
    occurrences: int = 1
    item_id: int | None = None
    settles: bool = False


class CountedReading(BaseModel):
    words: list[str] = Field(description="Empty for the form left whole.")
    count: int


class Expansion(BaseModel):
    form: str = Field(description="In small letters. It stands for the form in any letter case.")
    words: list[str] | None = Field(description="What new text gets. Null while the readings disagree.")
    readings: list[CountedReading] = Field(description="Commonest first.")


def remember(connection: Connection, project: Project, change_id: int, seen: Iterable[Seen]) -> None:
    shared = {"project_id": project.id, "change_id": change_id}
    if rows := [each._asdict() | shared for each in seen if len(each.form) <= LONGEST_FORM]:
        connection.execute(insert(readings), rows)


def remember_tally(connection: Connection, project: Project, change_id: int, tally: Tally) -> None:
    found = tally.readings(counted_readings(connection, project)) if tally.has_multiwords else {}
    seen = (Seen(form, *each) for form, counts in found.items() for each in counts.items())
    remember(connection, project, change_id, seen)


def counted_readings(
    connection: Connection, project: Project, forms: Iterable[str] | None = None
) -> dict[str, Counter[Reading]]:
    """By form, in small letters: all, or those among `forms`. Forms that were never expanded are left out."""
    query = select(*readings.c[Seen._fields]).join_from(readings, changes)
    query = query.where(readings.c.project_id == project.id, changes.c.live).order_by(readings.c.id)
    rows = (
        connection.execute(query)
        if forms is None
        else rows_among(connection, query, readings.c.form, set(map(str.lower, forms)))
    )
    counting: dict[str, dict[int, Seen]] = defaultdict(dict)
    for number, seen in enumerate(map(Seen._make, rows)):
        if seen.settles:
            counting[seen.form].clear()
        counting[seen.form][seen.item_id or -number] = seen
    counted: dict[str, Counter[Reading]] = defaultdict(Counter)
    for form, rest in counting.items():
        for seen in rest.values():
            counted[form][tuple(seen.words)] += seen.occurrences
    return {form: counts for form, counts in counted.items() if counts.keys() - {WHOLE}}


def remembered(connection: Connection, project: Project, forms: Iterable[str] | None = None) -> Expansions:
    """Those that new text gets."""
    return usual_expansions(counted_readings(connection, project, forms))


def forms_decided_in(connection: Connection, project: Project, item_id: int) -> set[str]:
    """Those that somebody has expanded or contracted in this item."""
    query = select(readings.c.form).join_from(readings, changes).where(changes.c.live)
    return set(
        connection.scalars(query.where(readings.c.project_id == project.id, readings.c.item_id == item_id))
    )


def is_new_form(connection: Connection, project: Project, form: str) -> bool:
    """Whether it has no expansion, and nobody has settled that it is one word."""
    settled = select(readings.c.id).filter_by(project_id=project.id, form=form, settles=True)
    settled = settled.join(changes).where(changes.c.live).limit(1)
    return not (counted_readings(connection, project, [form]) or connection.scalar(settled))


_ANY_READING = select(readings.c.id).where(readings.c.project_id == bindparam("project")).limit(1)


def has_readings(connection: Connection, project: Project) -> bool:
    return bool(prepared.run(connection, _ANY_READING, {"project": project.id}))


def list_expansions(connection: Connection, project: Project, form: str | None = None) -> list[Expansion]:
    """The commonest forms first."""
    counted = counted_readings(connection, project, None if form is None else [form])
    return [
        _described(*each) for each in sorted(counted.items(), key=lambda each: (-each[1].total(), each[0]))
    ]


def _described(form: str, counts: Counter[Reading]) -> Expansion:
    found = [CountedReading(words=list(words), count=count) for words, count in counts.most_common()]
    return Expansion(form=form, words=list(usual_reading(counts)) or None, readings=found)


def forget(database: Database, project: Project, form: str) -> None:
    """Items keep their words."""
    with database.write() as connection:
        if not counted_readings(connection, load_project(connection, project.id), [form]):
            raise NotFound(f"The project remembers no expansion of {quoted(form)}.")
        connection.execute(delete(readings).filter_by(project_id=project.id, form=form.lower()))
