"""One record on each line. The REST API takes and gives the same records."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from skimcoat.models.errors import InputError, quoted
from skimcoat.models.formats.checks import check_extra, check_id, check_tokens, is_texts, role_in
from skimcoat.models.formats.json_values import json_values
from skimcoat.models.formats.label_keys import relabelled
from skimcoat.models.formats.lines import LineError, Source
from skimcoat.models.formats.offsets import token_offsets
from skimcoat.models.formats.tool_exports import PARTIAL, Exports, is_tool_record
from skimcoat.models.protocols import ReadOptions, Task
from skimcoat.models.structures import Json, Record
from skimcoat.models.tasks.task import writes_chunks

_OWN_KEYS = ("id", "tokens", "label", "token_offsets", "character_spans")
_SHAPE = '{"tokens": ["a", "word"], "label": ...}'
_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, check_circular=False).encode


@dataclass
class Jsonl:
    name: str = "jsonl"
    suffixes: Sequence[str] = (".jsonl", ".ndjson", ".json")

    def read(self, source: Source, task: Task, options: ReadOptions) -> Iterator[Record]:
        exports = Exports(task, options, partial=self.name == PARTIAL)
        exports.compare(json_values(source))
        for line, given in json_values(source):
            try:
                unlabelled = isinstance(given, dict) and given.get("label") is None
                value = relabelled(given, task, options) if unlabelled else given
                if is_tool_record(value):
                    found = exports.read(value, line)
                else:
                    found = [_read_own_record(value, task, options, line)]
            except InputError as error:
                raise LineError(line, error) from None
            yield from found
        exports.finish()

    def lacks(self, task: Task) -> str:
        return ""

    def write(self, records: Iterable[Record], task: Task) -> Iterator[str]:
        return (_encode(write_record(record, task) | _offsets(record, task)) + "\n" for record in records)


def _read_own_record(value: Json, task: Task, options: ReadOptions, line: int) -> Record:
    if isinstance(value, dict) and value.get("answer") in ("reject", "ignore"):
        value = {key: field for key, field in value.items() if key not in ("label", "answer")}
    try:
        return read_record(value, task, options.max_tokens, line)
    except InputError:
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
    extra = {key: field for key, field in value.items() if key not in _OWN_KEYS}
    if extra:
        extra |= role_in(extra)
        check_extra(extra, len(tokens))
    label = None if value.get("label") is None else task.codec.read(value["label"], tokens)
    return Record(tuple(tokens), label, value.get("id"), extra, line)


def write_record(record: Record, task: Task) -> dict[str, Json]:
    value: dict[str, Json] = {} if record.id is None else {"id": record.id}
    value["tokens"] = list(record.tokens)
    value["label"] = None if record.label is None else task.codec.write(record.label)
    value |= {key: field for key, field in record.extra.items() if key not in _OWN_KEYS}
    if value.get("tags") and len(value["tags"]) != len(record.tokens):
        del value["tags"]
    return value


def _offsets(record: Record, task: Task) -> dict[str, Json]:
    text = record.extra.get("text")
    offsets = token_offsets(text, record.tokens) if text else None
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
