"""The JSON exports of doccano, Prodigy and Label Studio, and plain records of text."""

from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import NamedTuple

from skimcoat.models.errors import Choice, InputError, Option, quoted
from skimcoat.models.formats.character_spans import (
    CharSpan,
    by_sentence,
    in_code_points,
    label_over,
    read_spans,
    split_tokens,
    word_ranges,
)
from skimcoat.models.formats.checks import (
    PARTLY_TAGGED,
    check_extra,
    check_id,
    check_tokens,
    is_texts,
    no_spans_or_not_done,
    role_in,
)
from skimcoat.models.formats.offsets import Range, token_offsets
from skimcoat.models.protocols import ReadOptions, Task
from skimcoat.models.structures import Json, Record
from skimcoat.models.tasks.task import writes_chunks, writes_tags

PARTIAL = "jsonl-partial"
_AS_PARTIAL = Choice("format", PARTIAL, "Items with spans are labelled, and the others go to the pool")
_PRODIGY_KEYS = {"_input_hash", "_task_hash", "_view_id", "answer"}
_COMPLETE_VIEWS = ("ner_manual", "spans_manual", "pos_manual", "review", "blocks", "relations", "choice")
"""Prodigy's interfaces in which an accepted answer covers the whole text."""
_LABEL_KEYS = ("label", "labels", "entities", "spans", "cats")
_EXPORT_KEYS = {*_LABEL_KEYS, *_PRODIGY_KEYS, "annotations", "annotation_id", "data"}
_KEPT_KEYS = ("document", "role", "split", "predicted_by", "meta", "metadata", "Comments", "relations")


class _Entry(NamedTuple):
    """One text of an export."""

    text: str
    answers: list[Json]
    """Each finished annotation, as a list of spans or of class names."""
    shared_id: Json = None
    """Set where other entries may hold other people's annotations of this text, and equal in those."""
    ambiguous: bool = False
    """Whether the tool writes an entry without spans and one that nobody has looked at alike."""
    utf16: bool = False
    has_class: bool = False
    """Whether an annotation has a class and no spans, in a tool that can ask for both."""


def is_tool_record(value: Json) -> bool:
    if not isinstance(value, dict) or is_texts(value.get("tokens")):
        return False
    return "text" in value or "data" in value or "annotation_id" in value


def has_tool_keys(value: dict[str, Json]) -> bool:
    """Whether a record of text has more of a tool's keys than that."""
    return any(value.get(key) is not None for key in _EXPORT_KEYS)


class Exports:
    """Follows one file, in which several entries may be about one text."""

    def __init__(self, task: Task, options: ReadOptions, partial: bool) -> None:
        self._task, self._options, self._partial = task, options, partial
        self._answer_hashes: dict[int, set[int]] = {}
        self._already_read: set[int] = set()
        self._has_classes = self._has_spans = False

    def compare(self, values: Iterable[tuple[int, Json]]) -> None:
        """A first pass, to see where annotators disagree. Faults are left for `read`."""
        for _, value in takewhile(lambda pair: is_tool_record(pair[1]), values):
            try:
                entry = _entry(value, self._options)
                if entry.shared_id is None:
                    return
                hashes = self._answer_hashes.setdefault(hash((entry.shared_id, entry.text)), set())
                hashes.update(map(hash, self._answers(entry)))
            except InputError:
                continue

    def read(self, value: dict[str, Json], line: int) -> list[Record]:
        entry = _entry(value, self._options)
        check_id(value.get("id"), "id")
        extra = {key: value[key] for key in _KEPT_KEYS if value.get(key)} | {"text": entry.text}
        extra |= role_in(extra)
        check_extra(extra, 0)
        try:
            answers = self._answers(entry)
            key = hash((entry.shared_id, entry.text))
            hashes = self._answer_hashes.get(key) or set(map(hash, answers))
            if entry.shared_id is not None:
                if key in self._already_read or (hashes and not answers):
                    return []
                self._already_read.add(key)
            if len(hashes) > 1:
                extra["note"] = "Its annotators disagreed, so none of their labels was taken."
            answer = answers.pop() if len(hashes) == 1 else None
            return self._records(value, extra, answer, line)
        except InputError:
            if self._options.labelled is not False:
                raise
            return self._records(value, extra, None, line)

    def finish(self) -> None:
        """An export of classes alone may come from a project that never asked for spans."""
        ambiguous = self._has_classes and not self._has_spans and writes_chunks(self._task)
        if ambiguous and self._options.labelled is None:
            raise no_spans_or_not_done("The annotations have classes and none has a span")

    def _answers(self, entry: _Entry) -> set[tuple[Json, ...]]:
        if not writes_tags(self._task):
            return {tuple(answer) for answer in entry.answers if answer and is_texts(answer)}
        if entry.ambiguous and writes_chunks(self._task) and not self._partial:
            if self._options.labelled is None:
                raise no_spans_or_not_done(f"{quoted(entry.text)} has no spans", _AS_PARTIAL)
            return {()} if self._options.labelled else set()
        if entry.has_class and self._options.labelled is False:
            return set()
        answers: list[Json] = [[] if entry.has_class and is_texts(each) else each for each in entry.answers]
        self._has_classes |= entry.has_class
        self._has_spans |= any(answers)
        return {tuple(in_code_points(entry.text, read_spans(answer), entry.utf16)) for answer in answers}

    def _records(
        self, value: dict[str, Json], extra: dict[str, Json], answer: Sequence[Json] | None, line: int
    ) -> list[Record]:
        task, text, limit = self._task, extra["text"], self._options.max_tokens
        if writes_tags(task):
            ranges = _given_tokens(value.get("tokens"), text) or word_ranges(text, self._options.tokeniser)
            whole = Record((), None, value.get("id"), extra, line)
            return records_with_spans(whole, ranges, answer, task, limit)
        whole_words = "quads" in task.formats
        tokens = tuple(
            text.split()
            if whole_words
            else (text[a:b] for a, b in word_ranges(text, self._options.tokeniser))
        )
        check_tokens(tokens, task, limit)
        label = task.codec.read(", ".join(answer), tokens) if answer else None
        return [Record(tokens, label, value.get("id"), extra, line)]


def records_with_spans(
    whole: Record, ranges: Sequence[Range], found: Sequence[CharSpan] | None, task: Task, max_tokens: int
) -> list[Record]:
    """`whole` has the text, and as yet no tokens. A text with too many for one item becomes its sentences."""
    text, records = whole.extra["text"], []
    ranges = split_tokens(ranges, found or (), task, text)
    parts = list(by_sentence(ranges, found or (), text)) if len(ranges) > max_tokens else [ranges]
    for number, part in enumerate(parts, 1):
        tokens = tuple(text[start:end] for start, end in part)
        check_tokens(tokens, task, max_tokens)
        label = None if found is None else label_over(part, found, task, text)
        name, extra = whole.id, dict(whole.extra)
        if found and label is None:
            extra["note"] = PARTLY_TAGGED
        if len(parts) > 1:
            start, document = part[0][0], str(whole.line if name is None else name)
            extra = {"document": document} | extra | {"text": text[start : part[-1][1]], "offset": start}
            name = f"{document}-{number}"
        records.append(Record(tokens, label, name, extra, whole.line))
    return records


def _given_tokens(tokens: Json, text: str) -> list[Range] | None:
    """Prodigy's, without those that are white space."""
    if not isinstance(tokens, list) or not all(isinstance(token, dict) for token in tokens):
        return None
    words = [token.get("text") for token in tokens]
    return token_offsets(text, " ".join(words).split()) if is_texts(words) else None


def _entry(value: dict[str, Json], options: ReadOptions) -> _Entry:
    if isinstance(value.get("data"), dict):
        return _label_studio(value, options)
    if "annotation_id" in value:
        return _label_studio_minimal(value, options)
    text = value.get(options.text_column or "text", value.get("text", value.get("data")))
    if not isinstance(text, str):
        raise InputError(f'"text" must be text, not {quoted(text)}.')
    if _PRODIGY_KEYS.intersection(value) and value.get("answer") in (None, "accept", "reject", "ignore"):
        return _prodigy(value, text)
    given = [value[key] for key in (*_LABEL_KEYS, "annotations") if value.get(key) is not None]
    answers = [[answer] if isinstance(answer, str) else answer for answer in given if answer]
    return _Entry(text, answers[:1], ambiguous=bool(given) and not answers, utf16="spans" not in value)


def _prodigy(value: dict[str, Json], text: str) -> _Entry:
    """Accepting one suggested span, as in the binary recipes, says nothing of the rest of the text."""
    complete = value.get("_view_id") in (None, *_COMPLETE_VIEWS) and not value.get("_is_binary")
    accepted = complete and value.get("answer") == "accept"
    answer = value.get("spans") or value.get("accept") or []
    return _Entry(text, [answer] if accepted else [], shared_id=str(value.get("_input_hash")))


def _label_studio(value: dict[str, Json], options: ReadOptions) -> _Entry:
    """Predictions and drafts are not read. An annotation marked as ground truth settles the matter."""
    annotations = _objects(value.get("annotations") or value.get("completions"), "annotations")
    done = [each for each in annotations if not (each.get("was_cancelled") or each.get("skipped"))]
    done = [each for each in done if each.get("ground_truth")] or done
    answers = []
    for annotation in done:
        values = _objects(
            [each.get("value", {}) for each in _objects(annotation.get("result"), "result")], "value"
        )
        spans = [each for each in values if "start" in each]
        answers.append(spans or next((each["choices"] for each in values if "choices" in each), []))
    has_class = any(answer and is_texts(answer) for answer in answers)
    return _Entry(_text_field(value["data"], options), answers, has_class=has_class)


def _label_studio_minimal(value: dict[str, Json], options: ReadOptions) -> _Entry:
    """JSON-MIN has an entry for each annotation, and does not mark the cancelled ones."""
    data = {
        key: field for key, field in value.items() if key not in ("annotator", "created_at", "updated_at")
    }
    spans = [
        span
        for field in data.values()
        if isinstance(field, list)
        for span in field
        if isinstance(span, dict) and "start" in span
    ]
    ambiguous = not spans and value["annotation_id"] not in (None, "")
    return _Entry(_text_field(data, options), [spans] if spans else [], str(value.get("id")), ambiguous)


def _text_field(data: dict[str, Json], options: ReadOptions) -> str:
    texts = {key: field for key, field in data.items() if isinstance(field, str) and field}
    name = options.text_column or (next(iter(texts)) if len(texts) == 1 else "text")
    if name not in texts:
        raise InputError(
            f"The task has no text called {quoted(name)}, only {quoted(list(texts))}. "
            "Say which was labelled with ",
            Option("text_column"),
            ".",
            choices=[Choice("text_column", key, f"{key}: {quoted(text)}") for key, text in texts.items()],
        )
    return texts[name]


def _objects(value: Json, key: str) -> list[dict[str, Json]]:
    if value and not (isinstance(value, list) and all(isinstance(each, dict) for each in value)):
        raise InputError(f'"{key}" is {quoted(value)}, which is not as in Label Studio\'s JSON export.')
    return value or []
