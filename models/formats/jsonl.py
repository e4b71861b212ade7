"""One record on each line. The REST API takes and gives the same records."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from skimcoat.models.errors import InputError, quoted
from skimcoat.models.formats.capabilities import Match
from skimcoat.models.formats.character_spans import SpanReader
from skimcoat.models.formats.checks import (
    BLANK_RECORDS,
    OWN_KEYS,
    check_extra,
    check_id,
    check_tokens,
    is_texts,
    role_named,
    with_users_keys,
)
from skimcoat.models.formats.classes.exports import ClassExports
from skimcoat.models.formats.classes.records import ClassKeys
from skimcoat.models.formats.json_values import json_values
from skimcoat.models.formats.kept import has_lines, multiword_key, multiwords_of
from skimcoat.models.formats.label_keys import LabelKeys, with_tokens
from skimcoat.models.formats.lines import LineError, Source, on_line
from skimcoat.models.formats.offsets import word_offsets
from skimcoat.models.formats.spacy_pairs import is_pair, record_of_pair
from skimcoat.models.formats.suggested import SUGGESTION, SUGGESTIONS, read_outside
from skimcoat.models.formats.tool_entries import is_tool_record, which_text
from skimcoat.models.formats.tool_exports import PARTIAL, Exports
from skimcoat.models.multiwords import MULTIWORDS, read_multiwords
from skimcoat.models.protocols import Holds, ReadOptions, Task
from skimcoat.models.structures import Json, Record
from skimcoat.models.tasks.task import labels_whole_texts, writes_chunks, writes_tags

_START = re.compile(
    r"""(\[\s*)?(\{\s*["'][^"\n]*["']\s*:|\[\s*"(?>(?:[^"\\]|\\.)*)(?:"\s*,\s*(?:\{|\[\s*[\[\]])|$))"""
)
_SURVEYED = 200
_SHAPE = '{"tokens": ["a", "word"], "label": ...}'
_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, check_circular=False).encode


@dataclass
class Jsonl:
    name: str = "jsonl"
    suffixes: Sequence[str] = (".jsonl", ".ndjson", ".json")

    title = "JSON"
    holds = Holds.EVERYTHING
    takes_unread = True

    def recognises(self, source: Source, task: Task, options: ReadOptions) -> Match:
        return Match.DECLARED if source.suffix in self.suffixes or _START.match(source.start) else Match.NONE

    def read(self, source: Source, task: Task, options: ReadOptions) -> Iterator[Record]:
        spans, partial = SpanReader(task, options), self.name == PARTIAL
        first = list(islice(_values(source, task, options), _SURVEYED))
        keys: ClassKeys | LabelKeys
        if labels_whole_texts(task):
            keys = ClassKeys(task, options, partial=partial, is_file=bool(source.suffix))
            exports: Exports = ClassExports(task, options, partial, spans)
        else:
            keys = LabelKeys(task, options, (value for _, value in first), spans)
            exports = Exports(task, options, partial, spans)
        exports.survey(first)
        exports.compare(_values(source, task, options))
        options.report.clear()
        for line, given in _values(source, task, options):
            try:
                value = keys.relabelled(given, line)
                if value in (None, {}) or (_is_blank(value) and not is_tool_record(value, options)):
                    options.report.add(BLANK_RECORDS, line)
                elif is_tool_record(value, options):
                    yield from exports.read(value, line)
                else:
                    yield _with_checked_suggestion(
                        _read_own_record(value, task, options, line), task, options
                    )
            except InputError as error:
                raise LineError(line, error) from None
        exports.finish()
        spans.finish()

    def lacks(self, task: Task) -> str:
        return ""

    def write(self, records: Iterable[Record], task: Task) -> Iterator[str]:
        return (_encode(file_record(record, task)) + "\n" for record in records)


def _values(source: Source, task: Task, options: ReadOptions) -> Iterator[tuple[int, Json]]:
    """With spaCy's pairs as records, also where a tool has listed them under "annotations"."""
    for line, value in json_values(source):
        listed = value.get("annotations") if isinstance(value, dict) and "classes" in value else None
        for each in listed if isinstance(listed, list) and "text" not in value else [value]:
            if is_pair(each):
                with on_line(line):
                    record = record_of_pair(each, task, options)
                yield line, record
            else:
                with on_line(line):
                    completed = _with_known_tokens(with_tokens(each, options), task, options)
                yield line, completed


def _with_known_tokens(value: Json, task: Task, options: ReadOptions) -> Json:
    """A suggestion may name its item by id alone, or by text. Spans over a text count its characters."""
    if not options.suggested_for or not isinstance(value, dict) or "tokens" in value:
        return value
    if "text" not in value:
        suggests = not value.keys().isdisjoint(("label", SUGGESTION, SUGGESTIONS))
        named = suggests and "id" in value and not is_tool_record(value, options)
        return value | {"tokens": list(options.suggested_for(value) or ())} if named else value
    label, text = value.get("label"), value["text"]
    listed = label if isinstance(label, list) else []
    by_token = (
        listed
        and not labels_whole_texts(task)
        and (not writes_tags(task) or all(isinstance(each, str | None) for each in listed))
    )
    if not (by_token and isinstance(text, str)):
        return value
    return value | {"tokens": list(options.suggested_for(value) or options.tokeniser.tokens(text))}


def _is_blank(value: Json) -> bool:
    return isinstance(value, dict) and value.get("tokens") in ([], [""])


def _with_checked_suggestion(record: Record, task: Task, options: ReadOptions) -> Record:
    """A project checks suggestions as it takes them. Elsewhere, all but a list may be a user's own field."""
    if not options.for_project and record.label is None and isinstance(record.extra.get(SUGGESTION), list):
        try:
            read_outside(task, "", record.extra[SUGGESTION], record.tokens)
        except InputError as error:
            raise InputError(f'In "{SUGGESTION}": ', error) from None
    return record


def _read_own_record(value: Json, task: Task, options: ReadOptions, line: int) -> Record:
    if isinstance(value, dict):
        fields = () if "tokens" in value else value.items()
        if texts := {key: field for key, field in fields if isinstance(field, str) and " " in field}:
            raise which_text('This record has no "tokens" and no "text".', texts)
        if options.suggested_for and "id" in value and "tokens" not in value:
            raise InputError('This record has no "label". A suggestion is written {"id": ..., "label": ...}.')
        if value.get("answer") in ("reject", "ignore"):
            options.report.add("Answers other than accept not taken", line)
            value = {key: field for key, field in value.items() if key not in ("label", "answer")}
        if "project_key" not in value:
            value = with_users_keys(value, (), options.report, line)
    try:
        return read_record(value, task, options.max_tokens, line)
    except InputError:
        if options.suggested_for and isinstance(value, dict):
            partial = value | {"label": None, SUGGESTION: value.get("label")}
            return read_record(partial, task, options.max_tokens, line)
        if options.labelled is not False or not isinstance(value, dict):
            raise
        return read_record(value | {"label": None}, task, options.max_tokens, line)


def read_record(value: Json, task: Task, max_tokens: int, line: int = 0) -> Record:
    if not isinstance(value, dict):
        raise InputError(f"A record is written {_SHAPE}, not {quoted(value)}.")
    if "tokens" not in value:
        raise InputError(f'This record has no "tokens" and no "text". A record is written {_SHAPE}.')
    if not is_texts(tokens := value["tokens"]):
        raise InputError(f'"tokens" must be a list of strings, not {quoted(tokens)}.')
    check_tokens(tokens, task, max_tokens)
    check_id(value.get("id"), "id")
    extra = {key: field for key, field in value.items() if key not in OWN_KEYS}
    if extra:
        extra |= {"role": role} if (role := role_named(extra.get("role") or extra.get("split"))) else {}
        check_extra(extra, len(tokens))
        if extra.get(MULTIWORDS) is not None:
            read_multiwords(extra[MULTIWORDS], len(tokens))
            if has_lines(Record((), extra=extra)):
                del extra[MULTIWORDS]
    label = None if value.get("label") is None else task.codec.read(value["label"], tokens)
    return Record(tuple(tokens), label, value.get("id"), extra, line)


def write_record(record: Record, task: Task) -> dict[str, Json]:
    value: dict[str, Json] = {} if record.id is None else {"id": record.id}
    value["tokens"] = list(record.tokens)
    value["label"] = None if record.label is None else task.codec.write(record.label)
    value |= {key: field for key, field in record.extra.items() if key not in OWN_KEYS}
    if value.get("tags") and len(value["tags"]) != len(record.tokens):
        del value["tags"]
    return value | multiword_key(record)


def file_record(record: Record, task: Task) -> dict[str, Json]:
    return write_record(record, task) | ({} if labels_whole_texts(task) else _offsets(record, task))


def _offsets(record: Record, task: Task) -> dict[str, Json]:
    text = record.extra.get("text")
    offsets = word_offsets(text, record.tokens, multiwords_of(record)) if text else None
    if not text or offsets is None:
        return {}
    if record.label is None or not writes_chunks(task):
        return {"token_offsets": offsets}
    spans = [
        (offsets[start][0], offsets[end - 1][1], name) for start, end, name in task.codec.units(record.label)
    ]
    return {
        "token_offsets": offsets,
        "character_spans": [
            {"start": start, "end": end, "type": name, "text": text[start:end]} for start, end, name in spans
        ],
    }
