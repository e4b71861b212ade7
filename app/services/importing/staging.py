"""Writing an import's new items, hidden, and taking them away again."""

import time
from collections.abc import Mapping, Sequence
from itertools import count, repeat

import numpy as np
from sqlalchemy import Connection, delete, func, insert, literal, select

from skimcoat.app.services import projects
from skimcoat.app.services.finding.words import index_words
from skimcoat.app.services.importing.reading import Arrival
from skimcoat.app.services.items import SPACING, ChosenBy, Side, Status
from skimcoat.app.services.projects import Project
from skimcoat.app.services.resolution import Kind
from skimcoat.app.store.database import Database, insert_columns
from skimcoat.app.store.tables import annotations, items, word_blocks

_DISCARD_SIZE = 5000
_UNLABELLED, _LABELLED = Status.UNLABELLED.value, Status.LABELLED.value


def stage(
    connection: Connection,
    project: Project,
    arrivals: Sequence[Arrival],
    sides: Mapping[int, str],
    origin: ChosenBy,
) -> None:
    """The project's `importing` names the import."""
    last = connection.scalar(select(func.max(items.c.position)).filter_by(project_id=project.id))
    first = 0 if last is None else last + SPACING
    marks, tokens, labels, source_ids, *_, roles, documents, tags, extras = zip(*arrivals, strict=True)
    insert_columns(
        connection,
        items,
        {
            "project_id": repeat(project.id),
            "import_id": repeat(project.importing),
            "position": count(first, SPACING),
            "fingerprint": marks,
            "lottery": np.random.default_rng([project.id, first // SPACING]).random(len(arrivals)).tolist(),
            "role": [str(sides[mark]) for mark in marks],
            "held_out": [
                label is not None and role != Side.EVALUATION and sides[mark] == Side.EVALUATION
                for mark, label, role in zip(marks, labels, roles, strict=True)
            ],
            "chosen_by": [None if label is None else origin.value for label in labels],
            "status": [_UNLABELLED if label is None else _LABELLED for label in labels],
            "label": labels,
            "source_id": source_ids,
            "document": documents,
            "tokens": tokens,
            "tags": tags,
            "extra": extras,
        },
    )
    staged = items.c.project_id == project.id, items.c.position >= first
    ids = connection.scalars(select(items.c.id).where(*staged).order_by(items.c.position)).all()
    index_words(connection, project.id, project.importing, ids, tokens)
    # A file's label is the first annotation of its item.
    columns = {
        "project_id": items.c.project_id,
        "item_id": items.c.id,
        "item_version": items.c.version,
        "revision": literal(1),
        "kind": literal(Kind.IMPORT.value),
        "label": items.c.label,
        "chosen_by": items.c.chosen_by,
        "created_at": literal(time.time()),
    }
    if any(label is not None for label in labels):
        labelled = select(*columns.values()).where(*staged, items.c.label.is_not(None))
        connection.execute(insert(annotations).from_select(list(columns), labelled))


def discard(database: Database, project_id: int) -> None:
    """Remove whatever is staged, a little at a time."""
    while True:
        with database.write() as connection:
            project = projects.reload(connection, project_id)
            some = select(items.c.id).filter_by(import_id=project.importing).limit(_DISCARD_SIZE)
            if not connection.execute(delete(items).where(items.c.id.in_(some))).rowcount:
                connection.execute(delete(word_blocks).filter_by(import_id=project.importing))
                projects.change(connection, project, importing=0)
                return
