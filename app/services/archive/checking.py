"""Checking all that an archive holds, as strictly as a file or a request, before any of it is stored."""

import marshal
from array import array
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager, suppress
from io import BytesIO
from typing import IO, NamedTuple
from zipfile import BadZipFile, ZipFile

from jinja2 import TemplateError
from pydantic import ValidationError

from skimcoat.app.services import leases, pairing
from skimcoat.app.services.archive.parts import Part, Values
from skimcoat.app.services.archive.reading import Archive, check_size, damaged, first_fault
from skimcoat.app.services.archive.rows import HEADER, model_name
from skimcoat.app.services.comparisons import several
from skimcoat.app.services.finding.changes import ChangeKind
from skimcoat.app.services.importing import jobs
from skimcoat.app.services.importing.jobs import ImportOptions, Limits
from skimcoat.app.services.items import Status, fingerprint
from skimcoat.app.services.projects import Configuration
from skimcoat.app.services.resolution import OWN_KINDS, Opinion, resolve
from skimcoat.app.services.review import Cause
from skimcoat.app.services.studies import State
from skimcoat.models.errors import InputError, quoted
from skimcoat.models.files import load_model
from skimcoat.models.formats.checks import check_extra, check_tokens
from skimcoat.models.structures import Json
from skimcoat.models.tasks import get_task
from skimcoat.selection.studies.report import report_html
from skimcoat.selection.studies.study import Plan
from skimcoat.selection.studies.summary import Summary

MISFITS = (ArithmeticError, LookupError, TypeError, ValueError, TemplateError)
"""What code raises on figures that each look right, but do not fit together."""
_OWN_COLUMNS = ("source_id", "document", "tags")


class _Item(NamedTuple):
    version: int
    tokens: list[str]
    status: str = ""
    label: Json = None
    chosen_by: str | None = None


class _Shelf:
    """Items by their line, on disk. Their earlier versions come after them."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._ends = file, array("q", [0])

    def add(self, item: _Item) -> int:
        self._file.seek(self._ends[-1])
        self._ends.append(self._ends[-1] + self._file.write(marshal.dumps(tuple(item))))
        return len(self._ends) - 1

    def __getitem__(self, line: int) -> _Item:
        self._file.seek(self._ends[line - 1])
        return _Item(*marshal.loads(self._file.read(self._ends[line] - self._ends[line - 1])))


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise damaged(place, error) from None
    except ValidationError as error:
        raise damaged(place, first_fault(error)) from None


def _require(condition: object, fault: str) -> None:
    if not condition:
        raise InputError(fault)


class Checker:
    """Takes the parts in their order. Each check also completes its row with what follows from it."""

    def __init__(self, archive: Archive, limits: Limits, scratch: IO[bytes]) -> None:
        self._archive, self._limits, self._items = archive, limits, _Shelf(scratch)
        self._project = project = archive.header.project
        try:
            self._task = get_task(project.task, project.partial)
            pairing.settled(project.task, project.partial, project.model, project.selector, project.resource)
        except InputError as error:
            raise InputError(f"This archive's settings do not work here. {error}") from None
        with _at(HEADER):
            Configuration(**project.model_dump(include=set(Configuration.model_fields)))
            for name in (*project.labels, *project.renames.values()):
                self._task.codec.read_label_set([name])
            _require(project.scored_round <= archive.size("rounds"), "A round that it lacks has been scored.")
        self.statuses = Counter[str]()
        self.answered_by_several: list[int] = []
        self._line = self._annotated = self._last_item = 0
        self._history: list[Opinion] = []
        self._earlier: dict[tuple[int, int], int] = {}
        """Where on the shelf each item's earlier versions are."""
        self._outdated: set[tuple[int | None, str]] = set()
        """The people and kinds in the history whose latest label is for other tokens than the item's."""
        self._checks: dict[str, Callable[[Values], None]] = {
            "imports": self._import,
            "items": self._item,
            "versions": self._version,
            "repairs": lambda row: row.update(trace={}),
            "changes": self._change,
            "annotations": self._annotation,
            "remarks": self._remark,
            "leases": self._lease,
            "queue": self._offer,
            "verdicts": self._verdict,
            "rounds": self._round,
            "studies": self._study,
        }

    def checked(self, part: Part) -> Iterator[Values]:
        check = self._checks.get(part.name)
        for line, (place, row) in enumerate(self._archive.rows(part.name, part.row), 1):
            self._line, values = line, row.model_dump()
            with _at(place):
                for name, link in part.links.items():
                    self._present(link.part, values[name] or 0)
                if part.inner_links:
                    part.inner_links(values, self._present)
                if check:
                    check(values)
            yield values
        if part.name == "annotations":
            with _at("annotations.jsonl"):
                self._close_history()
                settled = self.statuses[Status.LABELLED] + self.statuses[Status.DISPUTED]
                _require(self._annotated == settled, "Some labelled items have no annotation.")

    def check_models(self, executor: Executor) -> None:
        numbers, last = self._archive.header.models, self._archive.size("rounds")
        with _at(HEADER):
            in_order = numbers == sorted(set(numbers)) and max(numbers, default=0) == last
            _require(in_order, "Its models are not in order, or the last is not the last round's.")
        for number in numbers:
            content = self._archive.model(number)
            with _at(model_name(number)):
                executor.submit(
                    _check_model, content, self._task.public_name, self._archive.max_bytes
                ).result()

    def _present(self, part: str, line: int) -> int:
        if line > self._archive.size(part):
            raise InputError(f"{part}.jsonl has no line {line}.")
        return line

    def _label(self, value: Json, tokens: list[str]) -> Json:
        return None if value is None else self._task.codec.write(self._task.codec.read(value, tokens))

    def _import(self, row: Values) -> None:
        for name in row["names"] or ():
            self._task.codec.read_label_set([name])
        options = ImportOptions.model_validate(row["options"]).model_dump(by_alias=True)
        row.update(options=options, status=jobs.State.DONE, limits=self._limits.model_dump(), progress=1)

    def _item(self, row: Values) -> None:
        tokens = row["tokens"]
        check_tokens(tokens, self._task, self._limits.max_tokens)
        _require(row["extra"].keys().isdisjoint(_OWN_COLUMNS), "Its extra repeats one of its fields.")
        check_extra(row["extra"] | {key: row[key] for key in _OWN_COLUMNS}, len(tokens))
        row.update(label=self._label(row["label"], tokens), fingerprint=fingerprint(tokens))
        labelled = row["status"] == Status.LABELLED
        _require(labelled == (row["label"] is not None), "The item's status does not go with its label.")
        begun = row["status"] in (Status.LABELLED, Status.DISPUTED) or row["vacancies"] > 0
        _require(row["chosen_by"] or not begun, "The item was begun, but does not say how it was chosen.")
        _require(not row["merged_into"] or row["status"] == Status.ASIDE, "A merged item must be aside.")
        self.statuses[row["status"]] += 1
        self._items.add(_Item(row["version"], tokens, row["status"], row["label"], row["chosen_by"]))

    def _version(self, row: Values) -> None:
        _require(row["version"] < self._items[row["item"]].version, "It is no earlier version of its item.")
        check_tokens(row["tokens"], self._task, self._limits.max_tokens)
        self._earlier[row["item"], row["version"]] = self._items.add(_Item(row["version"], row["tokens"]))

    def _change(self, row: Values) -> None:
        _require((row["undoes"] or 0) < self._line, "It undoes a change that comes after it.")
        if row["kind"] in (ChangeKind.RENAME, ChangeKind.MERGE):
            _require(None not in (row["old"], row["new"], row["place"]), "It lacks a name or its place.")
            self._task.codec.read_label_set([row["old"]])

    def _annotation(self, row: Values) -> None:
        _require(row["item"] >= self._last_item, "Annotations must be in the order of their items.")
        if row["item"] != self._last_item:
            self._close_history()
            self._last_item = row["item"]
        item = present = self._items[row["item"]]
        if row["item_version"] != item.version:
            version = row["item"], row["item_version"]
            _require(version in self._earlier, "It is for a version that its item lacks.")
            item = self._items[self._earlier[version]]
        _require(row["label"] is not None, "It has no label.")
        _require(row["person"] or row["kind"] not in OWN_KINDS, "It is an answer that nobody gave.")
        if row["label"] != item.label:
            row["label"] = self._label(row["label"], item.tokens)
        row["suggestion"] = self._label(row["suggestion"], item.tokens)
        self._history.append(Opinion(row["person"], row["kind"], row["label"], row["guessed"]))
        note = self._outdated.discard if item.tokens == present.tokens else self._outdated.add
        note((row["person"], row["kind"]))

    def _close_history(self) -> None:
        history, self._history = self._history, []
        _require(not self._outdated, f"A label of item {self._last_item} is for tokens that it has no more.")
        if several(history):
            self.answered_by_several.append(self._last_item)
        if history and (item := self._items[self._last_item]).status != Status.ASIDE:
            self._annotated += 1
            if resolve(history) != (item.status, item.label):
                raise InputError(f"The label of item {self._last_item} does not follow from its annotations.")

    def _remark(self, row: Values) -> None:
        _require(not row["open"] or row["kind"] in set(Cause), "A remark of this kind cannot be open.")

    def _lease(self, row: Values) -> None:
        held = row["state"] == leases.State.LIVE
        _require(not held or self._items[row["item"]].chosen_by, "Its item was never chosen.")
        self._offer(row)

    def _offer(self, row: Values) -> None:
        item = self._items[row["item"]]
        row["suggestion"] = self._label(row["suggestion"], item.tokens)
        check_extra({"hints": row["hints"]}, len(item.tokens))

    def _verdict(self, row: Values) -> None:
        units = [unit for side in row["edit"] for unit in side]
        _require(units and all(start < end for start, end, _ in units), "It is about no words.")

    def _round(self, row: Values) -> None:
        _require(row["number"] == self._line, "Rounds must be numbered by their lines.")
        _require(
            len({row[key] is None for key in ("score", "low", "high")}) == 1, "A score takes an interval."
        )

    def _study(self, row: Values) -> None:
        row["plan"] = Plan.model_validate(row["plan"]).model_dump()
        _require((row["state"] == State.DONE) == (row["summary"] is not None), "Its state and result differ.")
        if row["state"] == State.RUNNING:
            row.update(state=State.FAILED, error="It was running when the project was moved. Start it again.")
        if row["summary"] is not None:
            summary = Summary.model_validate(row["summary"])
            try:
                report_html(summary)
            except MISFITS:
                raise InputError("The study's figures do not fit together.") from None


def _check_model(content: bytes, task: str, max_bytes: int) -> None:
    with suppress(BadZipFile):
        check_size(ZipFile(BytesIO(content)), max_bytes, "The model")
    found = load_model(content).task.public_name
    _require(found == task, f"The model is for the task {quoted(found)}.")
