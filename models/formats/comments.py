"""What the comments before a sentence say about it, in CoNLL-U and in column files."""

import re
from collections.abc import Iterable
from itertools import filterfalse

from skimcoat.models.confidence import MARK_KEYS, PREDICTED_BY, as_figure, is_prediction
from skimcoat.models.structures import Json, Record

DOCSTART = "-DOCSTART-"
_KNOWN = re.compile(r"#\s*(sent_id|text|newdoc)(?: id)?\s*(?:=(.*)|$)")
_EVALUATION = re.compile(r"#\s*role\s*=\s*evaluation\s*$")
_OF_PREDICTION = re.compile(rf"#\s*({'|'.join(MARK_KEYS)})\s*=(.*)")


class Comments:
    """Follows one file, since a document lasts until the next begins. Unnamed documents are numbered."""

    def __init__(self) -> None:
        self.document: str | None = None
        self._documents = 0

    def read(self, comments: Iterable[str]) -> tuple[str | None, dict[str, Json]]:
        """The sentence's id and further keys."""
        values = {}
        for comment in comments:
            if found := _KNOWN.match(comment):
                values[found[1]] = (found[2] or "").strip()
            elif _EVALUATION.match(comment):
                values["role"] = "evaluation"
            elif comment.startswith(DOCSTART):
                values.setdefault("newdoc", "")
        if "newdoc" in values:
            self._documents += 1
            self.document = values["newdoc"] or str(self._documents)
        extra: dict[str, Json] = {key: values[key] for key in ("text", "role") if values.get(key)}
        if self.document:
            extra["document"] = self.document
        return " ".join(values.get("sent_id", "").split()) or None, extra


def role_noted(comments: Iterable[str]) -> dict[str, Json]:
    return {"role": "evaluation"} if any(map(_EVALUATION.match, comments)) else {}


def note_role(comments: list[str], record: Record) -> None:
    """Makes the comments say whether the record is an evaluation item, which nothing may train on."""
    if record.extra.get("role") != "evaluation":
        comments[:] = filterfalse(_EVALUATION.match, comments)
    elif not role_noted(comments):
        comments.append("# role = evaluation")


def take_prediction(comments: list[str]) -> dict[str, Json]:
    """Turns a prediction's comments into further keys, so that they do not outlast its label."""
    found = {each[1]: each[2].strip() for each in map(_OF_PREDICTION.match, comments) if each}
    if PREDICTED_BY not in found:
        return {}
    comments[:] = [comment for comment in comments if not _OF_PREDICTION.match(comment)]
    return {key: value if key == PREDICTED_BY else as_figure(value) for key, value in found.items()}


def note_prediction(comments: list[str], record: Record) -> None:
    """Writes those further keys as comments, in place of any earlier ones."""
    if record.label is None or record.extra.keys().isdisjoint(MARK_KEYS):
        return
    comments[:] = [comment for comment in comments if not _OF_PREDICTION.match(comment)]
    for key, value in record.kept(*MARK_KEYS).items():
        if isinstance(value, str | int | float):
            comments.append(f"# {key} = {' '.join(str(value).split())}")


def prediction_comments(record: Record) -> list[str]:
    """For the formats in which only a model's label is worth a comment."""
    comments: list[str] = []
    if is_prediction(record):
        note_prediction(comments, record)
    return comments
