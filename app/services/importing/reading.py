"""From an import's files to checked records, in the form in which they are stored."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import BinaryIO, NamedTuple

from skimcoat.app.library.messages import as_setting
from skimcoat.app.services.errors import Conflict
from skimcoat.app.services.finding.old_names import up_to_date
from skimcoat.app.services.importing.jobs import File, Import, ImportOptions, Limits, Mode, State
from skimcoat.app.services.importing.preview import Previewer
from skimcoat.app.services.items import Side, fingerprint
from skimcoat.app.services.label_sets import LabelsFrom, check_names
from skimcoat.app.services.pairing import check_accepted
from skimcoat.app.services.projects import Project
from skimcoat.app.services.text import unstorable
from skimcoat.models.confidence import PREDICTED_BY
from skimcoat.models.errors import Choice, InputError, quoted, worded
from skimcoat.models.formats import find_format, read_stream
from skimcoat.models.protocols import ReadOptions
from skimcoat.models.structures import Json, Record

_CHUNK_WEIGHT = 200_000
_ITEM_WEIGHT = 10
"""An item weighs this much, and 1 for each token."""
# Keys of our own files that describe one project's history, not the item.
_NOT_KEPT = ("chosen_by", "reasons", "suggestion")


class Arrival(NamedTuple):
    fingerprint: int
    tokens: Sequence[str]
    label: Json
    source_id: str | int | None
    item_id: str | int | None
    """For a record of one of our exports, the id that it had there."""
    may_rule: bool
    """Whether it comes from this very project's export, and is no prediction."""
    file: int
    """Its place among the import's files."""
    role: str | None
    document: str | None
    tags: Sequence[str] | None
    extra: dict[str, Json]

    @property
    def predicted(self) -> bool:
        return self.label is not None and bool(self.extra.get(PREDICTED_BY))


class _Known(NamedTuple):
    file: File
    options: ImportOptions
    whole: bool
    """Whether its import owns an item for every record. Those of another import may be gone since."""


class Reading:
    """One pass over the files. It fills in their formats and counts as it goes."""

    def __init__(
        self,
        project: Project,
        files: Sequence[File],
        options: ImportOptions,
        limits: Limits,
        earlier: Iterable[Import],
    ) -> None:
        self.project, self.files, self.options = project, files, options
        self._key = project.key
        self.names: set[str] = set()
        self.repeated = 0
        """Records of files that were imported before."""
        self.previewer: Previewer | None = None
        self.progress, self.finished = 0.0, False
        self._known: dict[str, list[_Known]] = defaultdict(list)
        for job in earlier:
            if job.status == State.DONE and (job.added or job.attached):
                whole = job.added == sum(file.records for file in job.files)
                for file in job.files:
                    self._known[file.digest].append(_Known(file, job.options, whole))
        self._how = ReadOptions(
            labelled=None if options.mode is None else options.mode is not Mode.POOL,
            **options.model_dump(exclude={"mode"}),
            **limits.model_dump(),
        )

    def chunks(self, streams: Iterable[BinaryIO]) -> Iterator[list[Arrival]]:
        chunk: list[Arrival] = []
        weight, done, total = 0, 0, max(sum(file.size for file in self.files), 1)
        for place, (file, stream) in enumerate(zip(self.files, streams, strict=True)):
            for arrival in self._arrivals(place, file, stream):
                chunk.append(arrival)
                weight += _ITEM_WEIGHT + len(arrival.tokens)
                if weight >= _CHUNK_WEIGHT:
                    self.progress = (done + stream.tell()) / total
                    yield chunk
                    chunk, weight = [], 0
            done += file.size
        self.progress, self.finished = 1, True
        yield chunk

    def _arrivals(self, place: int, file: File, stream: BinaryIO) -> Iterator[Arrival]:
        if before := self._imported_before(file):
            file.format, file.records = before.format, before.records
            self.repeated += before.records
            return
        file.records = 0
        with worded(as_setting):
            file.format = find_format(stream, file.name, self.project.task, self._how)
            for record in read_stream(stream, file.name, self.project.task, self._how):
                file.records += 1
                yield self._arrival(place, file, record)
        self._known[file.digest].append(_Known(file, self.options, whole=True))

    def _imported_before(self, file: File) -> File | None:
        same = self._known[file.digest]
        if any(_column(each.file, each.options) != _column(each.file, self.options) for each in same):
            raise Conflict(
                f"{file.name} was imported before, with another label column. Remove that import first."
            )
        return next((each.file for each in same if each.whole and each.options == self.options), None)

    def _arrival(self, place: int, file: File, record: Record) -> Arrival:
        try:
            label = self._label(record)
            if (document := record.extra.get("document")) and (fault := unstorable(document)):
                raise InputError(f"In the document name {quoted(document)}, {fault}. Remove it.")
        except InputError as error:
            raise InputError(f"{file.name}, line {record.line}: ", error) from None
        extra = dict(record.extra)
        for key in _NOT_KEPT:
            extra.pop(key, None)
        key = extra.pop("project_key", None)
        ours = key == self._key
        item_id = record.id if "source_id" in extra and (ours or key is None) else None
        may_rule = ours and not extra.get(PREDICTED_BY)
        source_id, role = extra.pop("source_id", record.id), extra.pop("role", None)
        # SQLite would round a longer number.
        if isinstance(source_id, int) and source_id.bit_length() > 63:
            source_id = str(source_id)
        document, tags = extra.pop("document", None), extra.pop("tags", None)
        role = Side.EVALUATION if self.options.mode is Mode.TEST else role
        return Arrival(
            fingerprint(record.tokens),
            record.tokens,
            label,
            source_id,
            item_id,
            may_rule,
            place,
            role,
            document,
            tags,
            extra,
        )

    def _label(self, record: Record) -> Json:
        project, mode, label, taken = self.project, self.options.mode, record.label, None
        if label is None and mode in (Mode.LABELLED, Mode.TEST):
            raise InputError(
                f"This item has no label, but the file is imported as {mode}. "
                "Label it, or let the file itself say which items are labelled."
            )
        if label is not None:
            label = up_to_date(project, label)
            if not self.names.issuperset(project.task.codec.names(label)):
                self._learn(set(project.task.codec.names(label)) - self.names)
            if mode is not Mode.POOL:
                _check_is_gold(record, mode)
                check_accepted(project.task, label)
                taken = project.task.codec.write(label)
        if self.previewer:
            self.previewer.see(record, label, taken)
        return taken

    def _learn(self, names: set[str]) -> None:
        if self.project.labels_from == LabelsFrom.LEAD and self.options.mode is not Mode.POOL:
            check_names(sorted(names), self.project.labels)
        self.names |= names


def _column(file: File, options: ImportOptions) -> str | None:
    if file.format == "conllu":
        return "xpos" if (options.label_column or "").lower() in ("xpos", "5") else "upos"
    return options.label_column


def _check_is_gold(record: Record, mode: Mode | None) -> None:
    if record.extra.get(PREDICTED_BY) and mode is not Mode.LABELLED:
        raise InputError(
            f"This label is a prediction, by {quoted(record.extra[PREDICTED_BY])}. "
            "Import the file with as=pool, or with as=labelled if people have checked its labels.",
            choices=[
                Choice("labelled", False, "Set all labels aside, and put the items in the pool"),
                Choice("labelled", True, "People have checked these labels: train on them"),
            ],
        )
    if "annotator" in record.extra:
        raise InputError(
            "This file has each annotator's own labels, which may conflict. Import the resolved export."
        )
