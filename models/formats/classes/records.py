"""JSON records of a text and its classes: ours, doccano's, spaCy's, and those of data sets."""

from collections import defaultdict

from skimcoat.models.errors import Choice, InputError, Option, quoted
from skimcoat.models.formats.checks import is_texts, labels_elsewhere, with_users_keys
from skimcoat.models.formats.classes.exports import is_export, no_class_or_not_done
from skimcoat.models.formats.classes.fields import ClassNames, LabelName, names_text, tokens_of
from skimcoat.models.formats.suggested import SUGGESTION
from skimcoat.models.formats.tool_exports import ANNOTATORS_DISAGREE, TAKEN_KEYS
from skimcoat.models.protocols import ReadOptions
from skimcoat.models.structures import Json
from skimcoat.models.tasks.task import TextTask
from skimcoat.models.text.invisible import is_blank

_TAKEN_KEYS = TAKEN_KEYS - {"id", SUGGESTION}
_SPACY_KEY = "cats"


class ClassKeys:
    """Follows one file. It turns each record into ours, but for Prodigy's and Label Studio's."""

    def __init__(self, task: TextTask, options: ReadOptions, *, partial: bool, is_file: bool) -> None:
        self._task, self._options, self._names = task, options, ClassNames(options)
        self._partial, self._is_file = partial, is_file

    def relabelled(self, value: Json, line: int) -> Json:
        if not isinstance(value, dict) or is_export(value):
            return value
        value = self._with_agreed_label(value, line)
        rest, has_tokens = dict(value), is_texts(value.get("tokens"))
        if not has_tokens and (text_key := self._text_key(value)) is None:
            return value
        given = rest.pop(key) if (key := self._label_key(value, line)) else None
        if not has_tokens:
            if not isinstance(text := rest.pop(text_key), str | None):
                raise InputError(f'"{text_key}" must be text, not {quoted(text)}.')
            if not text or is_blank(text):
                return None
            fields = {key: field for key, field in rest.items() if field or key not in ("Comments", "label")}
            rest = with_users_keys(fields, _TAKEN_KEYS, self._options.report, line)
            rest |= {"text": text, "tokens": list(tokens_of(text, self._task, self._options))}
        try:
            return rest | self._as_label(given, value, line)
        except InputError:
            if self._options.labelled is not False:
                raise
            return rest | {"label": None}

    def _with_agreed_label(self, value: dict[str, Json], line: int) -> dict[str, Json]:
        """Early versions of doccano list each person's classes under "annotations"."""
        listed = value.get("annotations")
        if "label" in value or not (isinstance(listed, list) and all(map(_is_annotation, listed))):
            return value
        if self._options.label_column or is_texts(value.get("tokens")) or not (listed or "meta" in value):
            return value
        by_person = defaultdict[str, list[Json]](list)
        for each in listed:
            by_person[str(each.get("user"))].append(each["label"])
        first, *others = by_person.values() or [[]]
        agreed = all(set(other) == set(first) for other in others)
        self._options.report.add(ANNOTATORS_DISAGREE, line, not agreed)
        rest = {key: field for key, field in value.items() if key != "annotations"}
        return rest | {"label": first if agreed else None}

    def _text_key(self, value: dict[str, Json]) -> str | None:
        if key := next((key for key in (self._options.text_column, "text") if key in value), None):
            return key
        named = [key for key, field in value.items() if names_text(key) and isinstance(field, str)]
        return named[0] if len(named) == 1 else None

    def _label_key(self, value: dict[str, Json], line: int) -> str | None:
        """A key such as "topic" is a further field, unless the file is said to have labels."""
        options = self._options
        if options.label_column in value:
            return options.label_column
        ranks = {key: LabelName.SURE if key == _SPACY_KEY else LabelName.of(key) for key in value}
        surest = max(ranks.values(), default=LabelName.NO)
        if "label" in value and not (type(value["label"]) is int and surest > LabelName.SURE):
            return "label"
        keys = [key for key, rank in ranks.items() if rank == surest]
        if not surest or is_texts(value.get("tokens")) or options.label_column:
            return None
        if surest < LabelName.SURE and not options.labelled:
            note = f"Records read as unlabelled, though label_column could name their {quoted(keys[0])}"
            options.report.add(note, line, options.labelled is None)
            return None
        if keys[1:] and options.labelled is not False:
            raise labels_elsewhere(
                f'This record has no "label", but has {" and ".join(map(quoted, keys))}.',
                [Choice("label_column", key, f"{key}: {quoted(value[key])}") for key in keys],
            )
        options.report.add(f"Labels read from the key {quoted(keys[0])}", line)
        return keys[0]

    def _as_label(self, given: Json, value: dict[str, Json], line: int) -> dict[str, Json]:
        if given in (None, "") or given != given:
            return {"label": None}
        if isinstance(given, dict):
            if not all(isinstance(score, int | float) for score in given.values()):
                raise InputError(
                    f"The label {quoted(given)} is no name or list of names. Say where the classes are with ",
                    Option("label_column"),
                    ".",
                )
            if not set(given.values()) <= {0, 1}:
                return {"label": None, SUGGESTION: self._likeliest(given)}
            given = [name for name, applies in given.items() if applies] if given else None
            return {"label": given if given or not self._task.codec.exclusive else None}
        if given == [] and self._is_doccano(value):
            return {"label": self._empty_label(value)}
        return {"label": self._names.of(given if isinstance(given, list) else [given], line)}

    def _likeliest(self, scores: dict[str, float]) -> list[str]:
        """spaCy's model gives each class a score, which nobody has checked."""
        if self._task.codec.exclusive:
            return [max(scores, key=scores.__getitem__)]
        return [name for name, score in scores.items() if score >= 0.5]

    def _is_doccano(self, value: dict[str, Json]) -> bool:
        """It gives an empty list to a text that nobody has looked at. A program's own records never do."""
        numbered = self._is_file and type(value.get("id")) is int
        return "tokens" not in value and (numbered or "Comments" in value or "data" in value)

    def _empty_label(self, value: dict[str, Json]) -> list[str] | None:
        if self._task.codec.exclusive or self._partial:
            return None
        if self._options.labelled is None:
            raise no_class_or_not_done(f"{quoted(value.get('text') or value.get('data'))} has no class")
        return [] if self._options.labelled else None


def _is_annotation(value: Json) -> bool:
    """Of a class. That of a span has offsets."""
    return isinstance(value, dict) and type(value.get("label")) in (str, int) and "start_offset" not in value
