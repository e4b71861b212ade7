"""One record on each line. The REST API takes and gives the same records."""

import json
from collections.abc import Iterable, Iterator, Sequence

from skimcoat.models.errors import InputError, quoted
from skimcoat.models.formats.checks import check_extra, check_id, check_tokens, is_texts
from skimcoat.models.formats.lines import LineError
from skimcoat.models.protocols import ReadOptions, Task
from skimcoat.models.structures import Json, Record

_OWN_KEYS = ("id", "tokens", "label")
_SHAPE = '{"tokens": ["a", "word"], "label": ...}'
_OTHER_TOOLS = {
    "Prodigy": {"_input_hash", "_task_hash", "answer"},
    "Label Studio": {"annotations", "completions"},
    "doccano": {"label", "labels", "entities"},
}
_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


class Jsonl:
    name = "jsonl"
    suffixes: Sequence[str] = (".jsonl", ".ndjson", ".json")

    def read(self, lines: Iterable[str], task: Task, options: ReadOptions) -> Iterator[Record]:
        for number, line in enumerate(lines, 1):
            if line.isspace():
                continue
            try:
                value = _parse(line)
                try:
                    record = read_record(value, task, options.max_tokens, number)
                except InputError:
                    if options.labelled is not False or not isinstance(value, dict):
                        raise
                    record = read_record(value | {"label": None}, task, options.max_tokens, number)
            except InputError as error:
                raise LineError(number, error) from None
            yield record

    def lacks(self, task: Task) -> str:
        return ""

    def write(self, records: Iterable[Record], task: Task) -> Iterator[str]:
        return (_encode(write_record(record, task)) + "\n" for record in records)


def read_record(value: Json, task: Task, max_tokens: int, line: int = 0) -> Record:
    if not isinstance(value, dict):
        raise InputError(f"A record is written {_SHAPE}, not {quoted(value)}.")
    tokens = value.get("tokens")
    if tokens is None or not is_texts(tokens):
        raise _without_tokens(value)
    check_tokens(tokens, task, max_tokens)
    check_id(value.get("id"), "id")
    extra = {key: further for key, further in value.items() if key not in _OWN_KEYS}
    if extra:
        check_extra(extra, len(tokens))
    label = None if value.get("label") is None else task.read_label(value["label"], tokens)
    return Record(tuple(tokens), label, value.get("id"), extra, line)


def write_record(record: Record, task: Task) -> dict[str, Json]:
    value: dict[str, Json] = {} if record.id is None else {"id": record.id}
    value["tokens"] = list(record.tokens)
    value["label"] = None if record.label is None else task.write_label(record.label)
    return value | {key: further for key, further in record.extra.items() if key not in _OWN_KEYS}


def _parse(line: str) -> Json:
    if line.lstrip().startswith("["):
        raise InputError(
            f"This is a JSON list, as other tools export, which Skimcoat does not read. "
            f"Put one record on each line: {_SHAPE}."
        )
    try:
        return json.loads(line.rstrip("\r\n"))
    except json.JSONDecodeError as error:
        raise InputError(
            f"Not valid JSON at character {error.pos + 1} ({error.msg}). Put one whole record on each line."
        ) from None
    except (RecursionError, ValueError):
        raise InputError("This record is nested too deeply, or has too long a number.") from None


def _without_tokens(value: dict[str, Json]) -> InputError:
    if "text" in value or "data" in value:
        for tool, keys in _OTHER_TOOLS.items():
            if not keys.isdisjoint(value):
                return InputError(
                    f"This looks like an export of {tool}, which Skimcoat does not read. "
                    f'A record needs "tokens", a list of words: {_SHAPE}.'
                )
    if "tokens" not in value:
        return InputError(f'This record has no "tokens". A record is written {_SHAPE}.')
    return InputError(f'"tokens" must be a list of strings, not {quoted(value["tokens"])}.')
