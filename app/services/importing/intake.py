"""What an import does to a project: which records are new, and on which side each falls."""

from collections.abc import Sequence

from sqlalchemy import Connection, delete, func, select, update

from skimcoat.app.services import projects, reserve
from skimcoat.app.services.importing import attaching, jobs, staging
from skimcoat.app.services.importing.attaching import Attachment
from skimcoat.app.services.importing.jobs import Mode, Outcome, State
from skimcoat.app.services.importing.matching import Matcher, find_copies
from skimcoat.app.services.importing.reading import Arrival, Reading
from skimcoat.app.services.importing.repaired import Repaired
from skimcoat.app.services.importing.twins import Twins, twin_key
from skimcoat.app.services.items import ChosenBy, Side, Status, visible
from skimcoat.app.services.label_sets import LabelsFrom, extended
from skimcoat.app.services.projects import Project
from skimcoat.app.store.database import AnyRow
from skimcoat.app.store.tables import items, queue

_BATCH_SIZE = 5000


class Intake:
    """`sort` each chunk and `stage` what it returns, then `finish`. Sorting alone changes nothing."""

    def __init__(self, reading: Reading, import_id: int) -> None:
        self._reading, self._import_id = reading, import_id
        self._test = reading.options.mode is Mode.TEST
        self._origin = ChosenBy.TEST if self._test else ChosenBy.IMPORT
        self._matcher = Matcher(test=self._test)
        self._sides: dict[int, str] = {}
        self._moved: set[int] = set()
        """Fingerprints that were on the training side, until a record put them on the other."""
        self._attachments: list[Attachment] = []
        self._added = self._labelled = self._duplicates = self._outranked = 0
        self._repaired: Repaired | None = None
        self._twins = Twins([file.name for file in reading.files])
        self._homes: dict[tuple[str, int], list[AnyRow]] = {}
        """The items that unlabelled records matched, in case a later file has their labels."""
        self._late: list[Arrival] = []
        """Labels for items that an earlier file of this import adds."""

    def sort(self, connection: Connection, chunk: Sequence[Arrival]) -> list[Arrival]:
        """The records that are new."""
        project = projects.reload(connection, self._reading.project.id)
        copies = find_copies(connection, project, (arrival.fingerprint for arrival in chunk))
        repaired = self._repaired = self._repaired or Repaired(connection, project)
        self._choose_sides(project, copies, repaired, chunk)
        first, second = self._part_twins(chunk)
        new = []
        for arrival, copy in self._matcher.pair(first, copies):
            if copy is not None:
                self._weigh(arrival, copy)
            elif not (arrival.fingerprint in repaired.formerly and self._was_repaired(arrival, repaired)):
                new.append(self._as_taken(arrival))
                self._labelled += new[-1].label is not None
        for arrival in second:
            if homes := self._homes.get(twin_key(arrival.source_id, arrival.fingerprint)):
                self._weigh(arrival, homes.pop(0))
            elif arrival.fingerprint in repaired.formerly or self._would_judge_itself(arrival):
                self._outranked += 1
            else:
                self._late.append(arrival)
        self._added += len(new)
        return new

    def _would_judge_itself(self, arrival: Arrival) -> bool:
        """A model scored against its own predictions would look perfect."""
        return arrival.predicted and self._sides[arrival.fingerprint] == Side.EVALUATION

    def _as_taken(self, arrival: Arrival) -> Arrival:
        if not self._would_judge_itself(arrival):
            return arrival
        self._outranked += 1
        return arrival._replace(label=None)

    def _part_twins(self, chunk: Sequence[Arrival]) -> tuple[Sequence[Arrival], list[Arrival]]:
        """The records that no earlier file has, and those that bring the label for an earlier file's."""
        if len(self._reading.files) == 1:
            return chunk, []
        first, second = [], []
        for arrival in chunk:
            adds_label = self._twins.adds_label(arrival)
            if adds_label is None:
                first.append(arrival)
            elif adds_label:
                second.append(arrival)
            else:
                self._duplicates += 1
        return first, second

    def _weigh(self, arrival: Arrival, copy: AnyRow) -> None:
        if arrival.label is None and len(self._reading.files) > 1:
            self._homes.setdefault(twin_key(arrival.source_id, arrival.fingerprint), []).append(copy)
        same_item = arrival.item_id == copy.id
        named = same_item or (arrival.source_id is not None and str(arrival.source_id) == str(copy.source_id))
        if arrival.label in (None, copy.label):
            self._duplicates += 1
        elif copy.chosen_by == ChosenBy.TEST and not (self._test or named):
            # A training file that happens to share a sentence must not rewrite the test set.
            self._outranked += 1
        elif self._would_judge_itself(arrival) or (arrival.predicted and copy.label is not None):
            self._outranked += 1
        else:
            may_rule = arrival.may_rule and same_item
            self._attachments.append(Attachment(copy.id, arrival.label, may_rule, arrival.extra))

    def _was_repaired(self, arrival: Arrival, repaired: Repaired) -> bool:
        """If so it is counted. Its label is for other tokens, and cannot be taken."""
        item = self._matcher.pair_repaired(arrival, repaired.formerly[arrival.fingerprint])
        if item is None:
            return False
        if arrival.label is None or repaired.has_had(item, arrival.label):
            self._duplicates += 1
        else:
            self._outranked += 1
        return True

    def _choose_sides(
        self, project: Project, copies: Sequence[AnyRow], repaired: Repaired, chunk: Sequence[Arrival]
    ) -> None:
        """All copies of a sentence fall on one side."""
        sides, threshold = self._sides, reserve.threshold(project.reserved_share)
        for copy in copies:
            sides.setdefault(copy.fingerprint, Side(copy.role))
        for former in repaired.formerly.keys() & (arrival.fingerprint for arrival in chunk):
            held = any(item.role == Side.EVALUATION for item in repaired.formerly[former])
            sides.setdefault(former, Side.EVALUATION if held else Side.TRAINING)
        for arrival in chunk:
            if arrival.role == Side.EVALUATION:
                # Even a reserved copy counts as moved, since a test set is about to free the reserve.
                if arrival.fingerprint in sides:
                    moved = {arrival.fingerprint, *repaired.successors(arrival.fingerprint)}
                    self._moved |= moved
                    sides |= dict.fromkeys(moved, Side.EVALUATION)
                sides[arrival.fingerprint] = Side.EVALUATION
            elif arrival.role or arrival.label is not None:
                sides.setdefault(arrival.fingerprint, Side.TRAINING)
        for arrival in chunk:
            sides.setdefault(
                arrival.fingerprint, Side.EVALUATION if arrival.fingerprint < threshold else Side.TRAINING
            )

    def stage(self, connection: Connection, new: Sequence[Arrival]) -> None:
        projects.change(
            connection, projects.reload(connection, self._reading.project.id), importing=self._import_id
        )
        jobs.change(connection, self._import_id, progress=self._reading.progress)
        if new:
            staging.stage(
                connection,
                projects.reload(connection, self._reading.project.id),
                new,
                self._sides,
                self._origin,
            )

    def for_evaluation(self, new: Sequence[Arrival]) -> int:
        return sum(self._sides[arrival.fingerprint] == Side.EVALUATION for arrival in new)

    def expected(self) -> Outcome:
        duplicates = self._duplicates + self._reading.repeated
        return Outcome(
            added=self._added,
            labelled=self._labelled + len(self._late),
            attached=len(self._attachments),
            outranked=self._outranked,
            duplicates=duplicates,
        )

    def finish(self, connection: Connection) -> None:
        """Show the staged items, and make the changes to the others."""
        project, outcome = projects.reload(connection, self._reading.project.id), self.expected()
        if self._reading.names and project.labels_from != LabelsFrom.LEAD:
            labels = extended(project.labels, self._reading.names)
            projects.change(connection, project, labels=labels, labels_from=LabelsFrom.FILES)
        if self._test and not project.test_items:
            reserve.redraw(connection, project.id, share=0)
        outcome.held_out = self._hold_out(connection, project)
        revision = project.revision + self._labelled + outcome.held_out
        projects.change(
            connection,
            project,
            importing=0,
            items=project.items + outcome.added,
            labelled=project.labelled + self._labelled,
            test_items=project.test_items + outcome.labelled * self._test,
            revision=revision,
            # Earlier models have seen what was held out, so their scores would flatter them.
            curve_revision=revision if outcome.held_out else project.curve_revision,
        )
        outcome.attached = attaching.attach(connection, project.id, self._attachments, self._origin)
        attaching.attach(connection, project.id, self._late_labels(connection), self._origin)
        outcome.outranked += len(self._attachments) - outcome.attached
        if outcome.added or outcome.attached or outcome.held_out:
            projects.request_round(connection, project.id)
        files = [file.model_dump() for file in self._reading.files]
        done = {"status": State.DONE, "files": files, "names": sorted(self._reading.names)}
        jobs.change(connection, self._import_id, **done, **outcome.model_dump())

    def _late_labels(self, connection: Connection) -> list[Attachment]:
        if not self._late:
            return []
        added = select(items.c.id, items.c.source_id, items.c.fingerprint).filter_by(
            import_id=self._import_id, status=Status.UNLABELLED
        )
        ids: dict[tuple[str, int], list[int]] = {}
        for item in connection.execute(added.order_by(items.c.position)):
            ids.setdefault(twin_key(item.source_id, item.fingerprint), []).append(item.id)
        return [
            Attachment(waiting.pop(0), late.label, False, late.extra)
            for late in self._late
            if (waiting := ids.get(twin_key(late.source_id, late.fingerprint)))
        ]

    def _hold_out(self, connection: Connection, project: Project) -> int:
        """Returns how many labelled items leave the training side."""
        moved, labelled = list(self._moved), 0
        for start in range(0, len(moved), _BATCH_SIZE):
            leaving = (
                items.c.project_id == project.id,
                items.c.fingerprint.in_(moved[start : start + _BATCH_SIZE]),
                items.c.role == Side.TRAINING,
            )
            counted = select(func.count()).where(
                *leaving, visible(project), items.c.status != Status.UNLABELLED
            )
            labelled += connection.execute(counted).scalar_one()
            connection.execute(delete(queue).where(queue.c.item_id.in_(select(items.c.id).where(*leaving))))
            connection.execute(update(items).where(*leaving).values(role=Side.EVALUATION, held_out=True))
        return labelled
