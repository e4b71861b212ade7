"""From an import's files to checked records, in the form in which they are stored."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import BinaryIO

from pydantic_core import to_json

from skimcoat.app.library import mark_files
from skimcoat.app.services.corpus.copies import BOUND_TO_TOKENS
from skimcoat.app.services.corpus.items import Side, fingerprint
from skimcoat.app.services.corpus.split import claim_of
from skimcoat.app.services.errors import Conflict
from skimcoat.app.services.exchange.imports.arrivals import Arrival
from skimcoat.app.services.exchange.imports.multiwords import Multiwords
from skimcoat.app.services.exchange.imports.preview import Previewer
from skimcoat.app.services.exchange.imports.state import (
    File,
    Import,
    ImportOptions,
    ImportStatus,
    Limits,
    Mode,
)
from skimcoat.app.services.exchange.imports.suggested import KnownItems
from skimcoat.app.services.projects.label_sets import LabelsFrom, check_names
from skimcoat.app.services.projects.methods import check_accepted
from skimcoat.app.services.projects.project import Project
from skimcoat.app.services.text import unstorable
from skimcoat.app.store.database import Database
from skimcoat.models.confidence import MARK_KEYS, PREDICTED_BY, is_prediction
from skimcoat.models.errors import AS_POOL, Choice, InputError, Option, quoted
from skimcoat.models.formats import find_format, read_stream
from skimcoat.models.formats.suggested import SUGGESTIONS, are_suggestions, as_suggestion, suggestions_of
from skimcoat.models.learners import get_learner
from skimcoat.models.protocols import ReadOptions
from skimcoat.models.reading_report import Finding
from skimcoat.models.structures import Json, Outside, Record
from skimcoat.models.tasks.task import writes_chunks

MOST_FIELD_BYTES = 100_000
_CHUNK_WEIGHT = 200_000
_ITEM_WEIGHT = 10
"""An item weighs this much, and 1 for each token."""
# Keys of our own files that describe one project's history, not the item.
_NOT_KEPT = ("chosen_by", "reasons", "suggestion")
_MOST_REPORTED_NAMES = 10
_UNNAMED_SOURCE = "imported"


class Reading:
    """One pass over the files. It fills in their formats and counts as it goes."""

    def __init__(
        self,
        database: Database,
        project: Project,
        files: Sequence[File],
        options: ImportOptions,
        limits: Limits,
        earlier: Iterable[Import],
    ) -> None:
        self.project, self.files, self.options = project, files, options
        self.names: set[str] = set()
        """Of the labels, as the files have them."""
        self._label_set, self._unknown_names = set(project.labels), Counter[str]()
        self.given_twice = 0
        """The records of files that this import holds more than once, and reads once."""
        self.previewer: Previewer | None = None
        self.progress, self.finished = 0.0, False
        self.multiwords = Multiwords(database, project, limits.max_tokens, len(files))
        self._marks = mark_files.Marks(project.task)
        self._key, self._numbers = project.key, count()
        self._known: dict[str, list[tuple[File, ImportOptions]]] = defaultdict(list)
        for job in earlier:
            comparable = Mode.SUGGESTIONS not in (job.options.mode, options.mode)
            for file in job.files if job.status == ImportStatus.DONE and comparable else ():
                self._known[file.digest].append((file, job.options))
        self.known_items = KnownItems(database, project)
        self._how = ReadOptions(
            labelled=None if options.mode is None else options.mode is not Mode.POOL,
            **options.model_dump(exclude={"mode", "many_labels", "source"}),
            suggested_for=self.known_items.tokens_for if options.mode is Mode.SUGGESTIONS else None,
            **limits.model_dump(),
            tokeniser=project.tokeniser,
            for_project=True,
        )

    def chunks(self, streams: Iterable[BinaryIO]) -> Iterator[list[Arrival]]:
        chunk: list[Arrival] = []
        weight, done, total = 0, 0, max(sum(file.size for file in self.files), 1)
        for index, (file, stream) in enumerate(zip(self.files, streams, strict=True)):
            for arrival in self._arrivals(index, file, stream):
                if weight >= _CHUNK_WEIGHT and not _may_finish_document(chunk, weight, arrival):
                    self.progress = (done + stream.tell()) / total
                    yield self._marked(chunk)
                    chunk, weight = [], 0
                chunk.append(arrival)
                weight += _ITEM_WEIGHT + len(arrival.tokens)
            done += file.size
        self._check_label_count()
        self.progress, self.finished = 1, True
        yield self._marked(chunk)

    def _marked(self, chunk: list[Arrival]) -> list[Arrival]:
        return list(self.known_items.marked(chunk)) if any(each.only_suggests for each in chunk) else chunk

    def _check_label_count(self) -> None:
        """Too many usually mean a column of lemmas or ids, and would fail every round."""
        task, count = self.project.task, len(self.names)
        most = get_learner(task, self.project.model).most_tags
        most = (most - 1) // 2 if writes_chunks(task) else most
        if count <= most or self.options.many_labels:
            return
        if self.options.mode in (Mode.POOL, Mode.SUGGESTIONS):
            self.names.clear()
            return
        raise InputError(
            f"The labels have {count:,} different names, such as {quoted(min(self.names))}, "
            f"and the project's model can learn {most:,}. Were they read from the right column? "
            "Name another with ",
            Option("label_column"),
            ", read the file ",
            Option("labelled", False),
            ", or use ",
            Option("many_labels", "keep"),
            ".",
            choices=[
                AS_POOL,
                Choice("many_labels", "keep", "Keep them, though this model cannot train"),
            ],
        )

    def _arrivals(self, index: int, file: File, stream: BinaryIO) -> Iterator[Arrival]:
        if twin := next((other for other in self.files[:index] if other.digest == file.digest), None):
            file.format, file.records = twin.format, twin.records
            self.given_twice += twin.records
            return
        if any(file.name == other.name + mark_files.SUFFIX for other in self.files):
            self._marks.read(stream, file.name, self._how)
            file.format = "jsonl"
            return
        repeated, file.records, sentences = self._imported_before(file), 0, 0
        file.format = find_format(stream, file.name, self.project.task, self._how)
        how = replace(self._how, on_report=lambda _, findings: setattr(file, "report", list(findings)))
        bare: list[int] = []
        for record in read_stream(stream, file.name, self.project.task, how):
            file.records += 1
            try:
                arrival = self._arrival(marked := self._marks.marked(record), index, repeated)
                yield self.multiwords.noted(arrival, marked)
            except InputError as error:
                raise InputError(f"{file.name}, line {record.line}: ", error) from None
            sentences += arrival.fingerprint
            if self.options.mode is Mode.SUGGESTIONS and not arrival.outside:
                bare.append(record.line)
        if bare:
            file.report.append(
                Finding(what="Records with no label to suggest", count=len(bare), lines=bare[:5])
            )
        if self.project.labels_from != LabelsFrom.ANNOTATORS:
            file.report += [
                Finding(
                    what=f"Suggestions whose label {quoted(name)} is not shown, as the label set lacks it",
                    count=count,
                    lines=[],
                )
                for name, count in self._unknown_names.most_common(_MOST_REPORTED_NAMES)
            ]
        self._unknown_names.clear()
        file.tokens_digest = f"{sentences:x}"
        self._check_same_tokens(file)

    def _check_same_tokens(self, file: File) -> None:
        """Cut by other rules, its sentences would be added a second time."""
        for known, options in self._known[file.digest]:
            if options == self.options and known.tokens_digest not in (None, file.tokens_digest):
                raise Conflict(
                    f"{file.name} was imported before, and cut into other tokens. Remove that import first."
                )

    def _imported_before(self, file: File) -> bool:
        same = self._known[file.digest]
        if any(_column(known, options) != _column(known, self.options) for known, options in same):
            raise Conflict(
                f"{file.name} was imported before, with another label column. Remove that import first."
            )
        return any(options == self.options for _, options in same)

    def _arrival(self, record: Record, file: int, repeated: bool) -> Arrival:
        mode = self.options.mode
        only_suggests = mode is Mode.SUGGESTIONS or (mode is None and is_prediction(record))
        if only_suggests or (record.extra.get(PREDICTED_BY) and mode in (None, Mode.POOL)):
            record = as_suggestion(record, self.project.task)
        outside = self._outside(record)
        label, as_given = self._label(record, outside)
        extra = {key: value for key, value in record.extra.items() if key not in _NOT_KEPT}
        if are_suggestions(extra.get(SUGGESTIONS)):
            del extra[SUGGESTIONS]
        if (document := extra.pop("document", None)) and (fault := unstorable(document)):
            raise InputError(f"In the document name {quoted(document)}, {fault}. Remove it.")
        _check_size(extra)
        key = extra.pop("project_key", None)
        item_id = record.id if "source_id" in extra and key in (None, self._key) else None
        source_id, role = extra.pop("source_id", record.id), extra.pop("role", None)
        # SQLite would round a longer number.
        if isinstance(source_id, int) and source_id.bit_length() > 63:
            source_id = str(source_id)
        prediction = record.kept(*MARK_KEYS) if label is not None and extra.get(PREDICTED_BY) else None
        role, sentence = (
            Side.EVALUATION if self.options.mode is Mode.TEST else role,
            fingerprint(record.tokens),
        )
        return Arrival(
            next(self._numbers),
            file,
            repeated,
            sentence,
            record.tokens,
            label,
            as_given,
            prediction,
            source_id,
            item_id,
            key == self._key and not prediction,
            claim_of(role, label is not None, sentence, self.project.evaluation_share),
            document,
            extra.pop("tags", None),
            extra,
            outside,
            only_suggests,
        )

    def _outside(self, record: Record) -> tuple[Outside, ...]:
        """A file's own cells add to the label set as a pool's do, and a model's only to an empty one."""
        project, found = self.project, []
        for each in suggestions_of(record, project.task):
            label = project.label_history.translate(project.task, each.label)
            if project.labels_from != LabelsFrom.LEAD and (each.partial or not project.labels):
                self.names.update(filter(None, project.task.codec.names(each.label)))
            elif not self._label_set.issuperset(names := set(filter(None, project.task.codec.names(label)))):
                self._unknown_names.update(names - self._label_set)
            source = self.options.source or each.source or _UNNAMED_SOURCE
            found.append(Outside(source, label, each.confidence, each.partial))
        return tuple(found)

    def _label(self, record: Record, outside: Sequence[Outside]) -> tuple[Json, Json]:
        """Under today's names, and as given."""
        task, mode, label = self.project.task, self.options.mode, record.label
        taken = as_given = None
        if label is None and mode in (Mode.LABELLED, Mode.TEST):
            raise InputError(
                f"This item has no label, but the file is imported as {mode}. "
                "Label it, or let the file itself say which items are labelled."
            )
        if label is not None:
            label = self.project.label_history.translate(task, label)
            if not self.names.issuperset(task.codec.names(record.label)):
                if self.project.labels_from == LabelsFrom.LEAD and mode is not Mode.POOL:
                    check_names(sorted(task.codec.names(label)), self.project.labels)
                self.names.update(task.codec.names(record.label))
            if mode is not Mode.POOL:
                _check_is_gold(record, mode)
                check_accepted(task, label, record.tokens)
                taken = task.codec.write(label)
                as_given = taken if label is record.label else task.codec.write(record.label)
        if self.previewer:
            self.previewer.see(record, label, taken, outside)
        return taken, as_given


def _may_finish_document(chunk: Sequence[Arrival], weight: int, arrival: Arrival) -> bool:
    """A full chunk takes the rest of its last document, whose size decides how it is drawn."""
    return bool(arrival.document) and arrival.document == chunk[-1].document and weight < 1.5 * _CHUNK_WEIGHT


def _column(file: File, options: ImportOptions) -> str | None:
    if file.format == "conllu":
        return "xpos" if (options.label_column or "").lower() in ("xpos", "5") else "upos"
    return options.label_column


def _check_size(extra: dict[str, Json]) -> None:
    """Every lease reads the fields of its item and of its neighbours."""
    sizes = {key: len(to_json(value)) for key, value in extra.items() if key not in BOUND_TO_TOKENS}
    if (size := sum(sizes.values())) > MOST_FIELD_BYTES:
        raise InputError(
            f"This record's own fields have {size:,} bytes, where the limit is {MOST_FIELD_BYTES:,}. "
            f"Remove or shorten {quoted(max(sizes, key=sizes.__getitem__))}."
        )


def _check_is_gold(record: Record, mode: Mode | None) -> None:
    if record.extra.get(PREDICTED_BY) and mode is not Mode.LABELLED:
        raise InputError(
            f"This label is a prediction, by {quoted(record.extra[PREDICTED_BY])}. "
            "A test set holds people's labels alone. Import the file ",
            Option("as", Mode.SUGGESTIONS.value),
            ".",
            choices=[Choice("as", Mode.SUGGESTIONS.value, "Offer the labels as suggestions")],
        )
    if "annotator" in record.extra:
        raise InputError(
            "This file has each annotator's own labels, which may conflict. Import the resolved export."
        )
