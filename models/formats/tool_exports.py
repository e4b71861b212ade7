"""The entries of another tool's JSON export as items. Several entries may be about one text."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from skimcoat.models.errors import Choice, InputError, quoted
from skimcoat.models.formats.character_offsets import CharSpan
from skimcoat.models.formats.character_spans import SpanReader, trimmed
from skimcoat.models.formats.checks import (
    BLANK_RECORDS,
    OWN_KEYS,
    check_extra,
    check_id,
    check_tokens,
    is_texts,
    no_spans_or_not_done,
    with_users_keys,
)
from skimcoat.models.formats.offsets import Range, token_offsets
from skimcoat.models.formats.suggested import SUGGESTIONS, are_suggestions, read_outside, source_named
from skimcoat.models.formats.tool_entries import Entry, Predicted, is_tool_record, read_entry
from skimcoat.models.protocols import ReadOptions, Task
from skimcoat.models.structures import Json, Record
from skimcoat.models.tasks.task import writes_chunks, writes_tags
from skimcoat.models.text.invisible import is_blank

PARTIAL = "jsonl-partial"
PARTIAL_MEANING = "Items with spans are labelled, and the others go to the pool"
ANNOTATORS_DISAGREE = "Texts left unlabelled, as their annotators disagree"
TAKEN_KEYS = {*OWN_KEYS, "text", "tags", "annotator", "source_id", "project_key", "conllu", "columns"}
TAKEN_KEYS |= {"penn", "chosen_by", "reasons", "suggestion"}
"""Our own exports give these a meaning that another tool's record cannot have."""


class Exports:
    """Follows one file."""

    def __init__(self, task: Task, options: ReadOptions, partial: bool, spans: SpanReader) -> None:
        self._task, self._options, self._partial, self._spans = task, options, partial, spans
        self._answer_hashes: dict[int, set[int]] = {}
        self._already_read: set[int] = set()
        self._has_classes = self._has_spans = False

    def survey(self, values: Iterable[tuple[int, Json]]) -> None:
        """A first pass over the start, to see how offsets count. Faults are left for `read`."""
        for line, entry in self._entries(values if writes_tags(self._task) else ()):
            for answer in entry.answers:
                with suppress(InputError):
                    self._spans.offsets.observe(entry.text, self._spans.parse(answer, line))

    def compare(self, values: Iterable[tuple[int, Json]]) -> None:
        """A second pass, to see where annotators disagree."""
        for line, entry in self._entries(values):
            if entry.shared_id is None:
                return
            with suppress(InputError):
                hashes = self._answer_hashes.setdefault(hash((entry.shared_id, entry.text)), set())
                hashes.update(self._answers(entry, line))

    def _entries(self, values: Iterable[tuple[int, Json]]) -> Iterable[tuple[int, Entry]]:
        for line, value in values:
            if not is_tool_record(value, self._options):
                return
            with suppress(InputError):
                yield line, self._entry(value, line)

    def _entry(self, value: dict[str, Json], line: int) -> Entry:
        return read_entry(value, self._task, self._options, line)

    def read(self, value: dict[str, Json], line: int) -> list[Record]:
        entry = self._entry(value, line)
        entry = _with_listed_spans(entry) if writes_tags(self._task) else entry
        records = self._read(entry, value, line)
        return [self._with_predictions(entry, each) for each in records] if entry.predictions else records

    def _with_predictions(self, entry: Entry, record: Record) -> Record:
        """A prediction that does not fit costs nobody their labels."""
        listed = []
        for answer, source, score in entry.predictions:
            try:
                label = self._predicted(entry, answer, record)
                read_outside(self._task, "", label, record.tokens)
            except InputError:
                self._options.report.add("Predictions skipped, as they do not fit their text", record.line)
                continue
            confidence = score if type(score) in (int, float) and 0 <= score <= 1 else None
            listed.append({"label": label, "source": source_named(source), "confidence": confidence})
        return replace(record, extra={**record.extra, SUGGESTIONS: listed}) if listed else record

    def _predicted(self, entry: Entry, answer: Json, record: Record) -> Json:
        if not writes_tags(self._task):
            return ", ".join(answer) if is_texts(answer) else None
        parsed = self._spans.parse(answer, record.line)
        spans = self._spans.offsets.placed(entry.text, parsed, record.line, entry.usual_count)
        text = record.extra["text"]
        offset = 0 if text == entry.text else record.extra["offset"]
        ranges = [(offset + start, offset + end) for start, end in token_offsets(text, record.tokens) or ()]
        return self._spans.suggested(ranges, spans) if ranges else None

    def _read(self, entry: Entry, value: dict[str, Json], line: int) -> list[Record]:
        report = self._options.report
        if is_blank(entry.text):
            report.add(BLANK_RECORDS, line)
            return []
        check_id(value.get("id"), "id")
        fields = {
            key: field for key, field in entry.fields.items() if field or key not in ("Comments", "relations")
        }
        extra = with_users_keys(fields, TAKEN_KEYS, report, line) | {"text": entry.text}
        check_extra(extra, 0)
        whole = Record((), None, value.get("id"), extra, line)
        try:
            answers = self._answers(entry, line)
            key = hash((entry.shared_id, entry.text))
            hashes = self._answer_hashes.get(key) or set(answers)
            if entry.shared_id is not None:
                if key in self._already_read or (hashes and not answers):
                    report.add("Further entries for one text merged with it", line)
                    return []
                self._already_read.add(key)
            if len(hashes) > 1:
                extra["note"] = "Its annotators disagreed, so none of their labels was taken."
                report.add(ANNOTATORS_DISAGREE, line)
            return self._records(
                whole, value.get("tokens"), answers.popitem()[1] if len(hashes) == 1 else None
            )
        except InputError:
            if self._options.labelled is not False:
                raise
            return self._records(whole, value.get("tokens"), None)

    def finish(self) -> None:
        """An export of classes alone may come from a project that never asked for spans."""
        ambiguous = self._has_classes and not self._has_spans and writes_chunks(self._task)
        if ambiguous and self._options.labelled is None:
            raise no_spans_or_not_done("The annotations have classes and none has a span")

    def _answers(self, entry: Entry, line: int) -> dict[int, Sequence[Json]]:
        """The distinct ones, by their hash."""
        if not writes_tags(self._task):
            return {hash(tuple(answer)): answer for answer in entry.answers if answer and is_texts(answer)}
        if entry.ambiguous and writes_chunks(self._task) and not self._partial:
            if self._options.labelled is None:
                partial = Choice("format", PARTIAL, PARTIAL_MEANING)
                raise no_spans_or_not_done(f"{quoted(entry.text)} has no spans", partial)
            return {hash(frozenset()): []} if self._options.labelled else {}
        if entry.has_class and self._options.labelled is False:
            return {}
        answers: list[Json] = [[] if entry.has_class and is_texts(each) else each for each in entry.answers]
        self._has_classes |= entry.has_class
        self._has_spans |= any(answers)
        placed: list[list[CharSpan]] = [
            self._spans.offsets.placed(entry.text, self._spans.parse(answer, line), line, entry.usual_count)
            for answer in answers
        ]
        return {hash(frozenset(trimmed(entry.text, span) for span in spans)): spans for spans in placed}

    def _records(self, whole: Record, tokens: Json, answer: Sequence[Json] | None) -> list[Record]:
        task, text = self._task, whole.extra["text"]
        if writes_tags(task):
            return self._spans.records(whole, answer, _given_tokens(tokens, text) or ())
        words = tuple(text.split() if "quads" in task.formats else self._options.tokeniser.tokens(text))
        check_tokens(words, task, self._options.max_text_tokens)
        label = task.codec.read(", ".join(answer), words) if answer else None
        return [Record(words, label, whole.id, whole.extra, whole.line)]


def _with_listed_spans(entry: Entry) -> Entry:
    """Beside a text, suggested spans count characters, as those of a label do."""
    listed = entry.fields.get(SUGGESTIONS)
    if not are_suggestions(listed) or any(_has_tags(each["label"]) for each in listed):
        return entry
    predictions = [Predicted(each["label"], each.get("source"), each.get("confidence")) for each in listed]
    fields = {key: field for key, field in entry.fields.items() if key != SUGGESTIONS}
    return entry._replace(fields=fields, predictions=[*entry.predictions, *predictions])


def _has_tags(label: Json) -> bool:
    return isinstance(label, list) and any(isinstance(each, str) for each in label)


def _given_tokens(tokens: Json, text: str) -> list[Range] | None:
    """Prodigy's and spaCy's, without those that are white space."""
    if not isinstance(tokens, list) or not all(isinstance(token, dict) for token in tokens):
        return None
    words = [token.get("text", _covered(token, text)) for token in tokens]
    return token_offsets(text, " ".join(words).split()) if is_texts(words) else None


def _covered(token: dict[str, Json], text: str) -> str | None:
    start, end = token.get("start"), token.get("end")
    return text[start:end] if type(start) is int and type(end) is int else None
