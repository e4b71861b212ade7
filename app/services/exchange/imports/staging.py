"""Storing an import out of sight, and then showing it or taking it away again."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from sqlalchemy import Connection, delete, select

from skimcoat.app.services.corpus.copies import next_position
from skimcoat.app.services.corpus.expansions import remember_tally
from skimcoat.app.services.corpus.export_log import log_further_ids
from skimcoat.app.services.corpus.facets import note_stale
from skimcoat.app.services.corpus.items import ITEMS, SPACING, Item, Status, relabelled_since, visible
from skimcoat.app.services.corpus.outside import store_outside
from skimcoat.app.services.corpus.repaired_suggestions import carry_suggestions
from skimcoat.app.services.corpus.split import apply_share, reserved_sentences
from skimcoat.app.services.corpus.versions import live_repairs
from skimcoat.app.services.corpus.word_index import index_words
from skimcoat.app.services.exchange.imports.arrivals import Arrival
from skimcoat.app.services.exchange.imports.intake import Intake, Match, Sorted
from skimcoat.app.services.exchange.imports.settling import settle_import
from skimcoat.app.services.exchange.imports.state import ImportStatus, Mode, title_of, update_import
from skimcoat.app.services.exchange.imports.suggested import suggestions_by_item
from skimcoat.app.services.exchange.imports.twins import twin_key
from skimcoat.app.services.ledger.changes import (
    IMPORT_OF,
    ChangeKind,
    append_entries,
    items_of_change,
    record_change,
    set_live,
)
from skimcoat.app.services.ledger.entries import Entry
from skimcoat.app.services.ledger.writer import add_items, count_items
from skimcoat.app.services.projects.holds import LongWrite
from skimcoat.app.services.projects.label_sets import LabelsFrom, allowed_names, extended
from skimcoat.app.services.projects.project import Project, load_project, update_project
from skimcoat.app.store.database import Database, insert_columns, rows_among
from skimcoat.app.store.tables import changes, copies, imports, items, outside_suggestions, word_blocks
from skimcoat.models.structures import Json

_DISCARD_SIZE = 5000


class Staging:
    """`stage` each chunk that the intake has sorted, and then `finish`."""

    def __init__(self, connection: Connection, intake: Intake, import_id: int) -> None:
        self._intake, self._import_id = intake, import_id
        self._began = project = load_project(connection, intake.project.id)
        self._first_position = next_position(connection, project)
        summary = IMPORT_OF + title_of(intake.reading.files)
        self._change_id = record_change(
            connection, project, ChangeKind.IMPORT, None, summary, import_id=import_id, live=False
        )
        update_project(connection, project, importing=import_id)
        self._relabelled: set[int] = set()
        self._annotated: set[int] = set()
        self._updated: set[int] = set()
        """Those whose fields change, and those that outlived their import and take a record of this one."""
        removed = select(imports.c.id).filter_by(project_id=project.id, status=ImportStatus.REMOVED)
        self._removed_imports = set(connection.scalars(removed))

    def stage(self, connection: Connection, found: Sorted) -> None:
        project = load_project(connection, self._began.id)
        update_import(connection, self._import_id, progress=self._intake.reading.progress)
        entries = self._add_items(connection, project, found.new) if found.new else []
        matches = [*found.matches, *self._late_matches(connection, found.late)]
        if matches:
            rows = [self._copy(match) for match in matches]
            insert_columns(connection, copies, {name: [row[name] for row in rows] for name in rows[0]})
        append_entries(
            connection, project, self._change_id, entries + [match.entry for match in matches if match.entry]
        )
        suggestions = suggestions_by_item(
            connection, project, found.suggested, self._intake.reading.known_items
        )
        store_outside(connection, self._intake.project, self._import_id, suggestions)
        self._annotated.update(match.item.id for match in matches if match.entry)
        self._updated.update(
            match.item.id
            for match in matches
            if match.updated or match.item.import_id in self._removed_imports
        )
        self._relabelled.update(match.item.id for match in matches if match.taken)

    def finish(self, write: LongWrite) -> None:
        connection, intake, reading = write.connection, self._intake, self._intake.reading
        project = write.lock(self._began.id)
        set_live(connection, self._change_id, True)
        remember_tally(connection, project, self._change_id, reading.multiwords.tally)
        update_project(connection, project, importing=0, **self._label_set(project))
        count_items(connection, project.id, items.c.import_id == self._import_id)
        project = load_project(connection, project.id)
        if intake.outcome.suggested:
            carry_suggestions(connection, project, live_repairs(connection, project))
        log_further_ids(connection, project, self._import_id)
        copied = connection.scalars(select(copies.c.item_id).filter_by(import_id=self._import_id))
        note_stale(connection, project.id, copied.all())
        changed = self._relabelled | self._outdated(connection, project)
        redrawn = project.evaluation_share != intake.project.evaluation_share
        if redrawn:
            apply_share(connection, project)
        reserve = (
            reserved_sentences(connection, project) if redrawn or reading.options.mode is Mode.TEST else ()
        )
        update_import(
            connection,
            self._import_id,
            status=ImportStatus.DONE,
            files=[file.model_dump() for file in reading.files],
            names=sorted(reading.names),
            names_version=intake.project.label_history.version,
            **intake.outcome.model_dump(),
        )
        retrain = bool(intake.outcome.added or intake.outcome.suggested or changed)
        settle_import(write, changed | self._updated, intake.moved.union(reserve), retrain)

    def _position(self, arrival: Arrival) -> int:
        return self._first_position + arrival.number * SPACING

    def _add_items(self, connection: Connection, project: Project, new: Sequence[Arrival]) -> list[Entry]:
        """Returns the entries of their labels."""
        intake, unlabelled = self._intake, Status.UNLABELLED.value
        lottery = (
            np.random.default_rng([project.id, self._position(new[0]) // SPACING]).random(len(new)).tolist()
        )
        added = [
            (
                Item(
                    id=0,
                    project_id=project.id,
                    import_id=self._import_id,
                    position=self._position(each),
                    fingerprint=each.fingerprint,
                    lottery=draw,
                    claim=each.claim.value,
                    role=str(intake.sides[each.fingerprint]),
                    status=unlabelled,
                    source_id=each.source_id,
                    document=each.document,
                    tokens=each.tokens,
                    tags=each.tags,
                ),
                [] if each.label is None else [intake.entry(each)],
            )
            for each, draw in zip(new, lottery, strict=True)
        ]
        ids = add_items(
            connection,
            project,
            added,
            extra=[each.extra for each in new],
            draw=[each.draw for each in new],
            raw_fingerprint=[each.raw_fingerprint for each in new],
        )
        index_words(connection, project.id, self._import_id, ids, [each.tokens for each in new])
        return [
            entry._replace(item_id=item)
            for item, (_, entries) in zip(ids, added, strict=True)
            for entry in entries
        ]

    def _late_matches(self, connection: Connection, late: Sequence[Arrival]) -> Iterator[Match]:
        ours, sentences = ITEMS.filter_by(project_id=self._began.id), (each.fingerprint for each in late)
        waiting = defaultdict(list)
        for item in map(
            Item._make, rows_among(connection, ours.order_by(items.c.id), items.c.fingerprint, sentences)
        ):
            is_fresh = item.status == Status.UNLABELLED and item.id not in self._annotated
            if item.import_id == self._import_id and is_fresh:
                waiting[twin_key(item.source_id, item.fingerprint)].append(item)
        for arrival in late:
            item = waiting[twin_key(arrival.source_id, arrival.fingerprint)].pop(0)
            self._intake.moved.add(item.fingerprint)
            yield Match(arrival, item, 1, self._intake.entry(arrival, item.id), taken=True)

    def _copy(self, match: Match) -> dict[str, Json]:
        arrival = match.arrival
        return {name: getattr(arrival, name) for name in ("source_id", "document", "tags", "extra")} | {
            "project_id": self._began.id,
            "import_id": self._import_id,
            "item_id": match.item.id,
            "item_version": match.version,
            "position": self._position(arrival),
            "claim": arrival.claim.value,
            "attached": match.taken,
            "updates": arrival.updates,
        }

    def _label_set(self, project: Project) -> dict[str, object]:
        names = project.label_history.translation(self._intake.project.label_history.version)
        brought = allowed_names(project.task, {names.get(name, name) for name in self._intake.reading.names})
        if not brought or project.labels_from == LabelsFrom.LEAD:
            return {}
        labels = extended(project.labels, [*brought, *project.task.scheme_labels])
        return {"labels": labels, "labels_from": LabelsFrom.FILES}

    def _outdated(self, connection: Connection, project: Project) -> set[int]:
        """The items whose labels were weighed against what has changed since."""
        if project.label_history != self._intake.project.label_history:
            return items_of_change(connection, self._change_id)
        since = select(items.c.id).where(visible(project), relabelled_since(self._began.revision))
        return self._annotated.intersection(connection.scalars(since))


def discard_staged(database: Database, project_id: int) -> None:
    """Removes whatever is staged, a little at a time."""
    while True:
        with database.write() as connection:
            project = load_project(connection, project_id)
            some = select(items.c.id).filter_by(import_id=project.importing).limit(_DISCARD_SIZE)
            if not connection.execute(delete(items).where(items.c.id.in_(some))).rowcount:
                for table in (word_blocks, copies, outside_suggestions, changes):
                    connection.execute(delete(table).filter_by(import_id=project.importing))
                update_project(connection, project, importing=0)
                return
