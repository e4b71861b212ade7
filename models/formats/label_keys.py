"""JSON records that keep their labels under a key other than "label", such as "ner_tags" or "ents"."""

from skimcoat.models.errors import Choice, InputError, quoted
from skimcoat.models.formats.character_spans import in_code_points, label_over, read_spans, split_tokens
from skimcoat.models.formats.checks import MISSING, is_texts, labels_elsewhere
from skimcoat.models.formats.offsets import token_offsets
from skimcoat.models.formats.tables.headings import meaning
from skimcoat.models.formats.tool_exports import has_tool_keys
from skimcoat.models.protocols import ReadOptions, Task
from skimcoat.models.structures import Json, Label
from skimcoat.models.tasks.spans import are_span_tags
from skimcoat.models.tasks.task import writes_chunks, writes_tags


def relabelled(value: dict[str, Json], task: Task, options: ReadOptions) -> dict[str, Json]:
    """A record without a label, with the one under the key that the user named. Asks if none was named."""
    words: Json = value.get("tokens")
    if not is_texts(words):
        if has_tool_keys(value) or not isinstance(value.get("text"), str):
            return value
        words = value["text"].split()
    key = options.label_column
    if key is not None and key in value:
        rest = {name: field for name, field in value.items() if name != key}
        try:
            return rest if value[key] is None else rest | _as_label(key, value, words, task)
        except InputError:
            if options.labelled is not False:
                raise
            return rest
    if "label" not in value and options.labelled is not False:
        found = [name for name in value if _may_be_label(name, value[name], len(words), task)]
        if found:
            raise _ask_for_key(found, value)
    return value


def _may_be_label(key: str, given: Json, length: int, task: Task) -> bool:
    if not given or not (key == "ents" or meaning(key) == "label"):
        return False
    if not writes_tags(task):
        return isinstance(given, str)
    if not isinstance(given, list):
        return False
    if not is_texts(given):
        return True
    return len(given) == length and (not writes_chunks(task) or are_span_tags(given))


def _ask_for_key(keys: list[str], value: dict[str, Json]) -> InputError:
    usable = [key for key in keys if not _are_numbers(value[key])]
    finding = f'This record has no "label", but has {" and ".join(map(quoted, keys))}.'
    return labels_elsewhere(
        finding if usable else f"{finding} Its tags are numbers: write their names in their place.",
        [Choice("label_column", key, f"{key}: {quoted(value[key])}") for key in usable],
    )


def _are_numbers(given: Json) -> bool:
    return isinstance(given, list) and any(isinstance(each, int | float) for each in given)


def _as_label(key: str, value: dict[str, Json], words: list[str], task: Task) -> dict[str, Json]:
    given = value[key]
    if not writes_tags(task):
        return {"label": given}
    if _are_numbers(given):
        raise InputError(f"The tags in {quoted(key)} are numbers. Write their names in their place.")
    label: Label | None
    if given and is_texts(given):
        if len(given) != len(words):
            raise InputError(f"{quoted(key)} has {len(given)} tags for {len(words)} tokens. Give each one.")
        if MISSING in given:
            return {}
        label = task.codec.from_tags(given)
    elif is_texts(value.get("tokens")):
        label = _over_tokens(given, value.get("text"), words, task)
    else:
        return {"spans": given}
    return {"tokens": words, "label": None if label is None else task.codec.write(label)}


def _over_tokens(spans: Json, text: Json, tokens: list[str], task: Task) -> Label | None:
    """Spans count the characters of the text if there is one, and otherwise tokens."""
    found = read_spans(spans)
    by_character = bool(text) or any(isinstance(span, dict) and "token_start" in span for span in spans)
    text = text if text and isinstance(text, str) else " ".join(tokens)
    ranges = token_offsets(text, tokens)
    if ranges and not by_character and all(0 <= span.start < span.end <= len(ranges) for span in found):
        found = [span._replace(start=ranges[span.start][0], end=ranges[span.end - 1][1]) for span in found]
        by_character = True
    if ranges and by_character:
        found = in_code_points(text, found, utf16=False)
        if split_tokens(ranges, found, task, text) == list(ranges):
            return label_over(ranges, found, task, text)
    raise InputError(
        f'The spans {quoted(spans)} do not fit the tokens. Count characters of "text", '
        'or tokens if there is no "text", and exclude the end.'
    )
