"""Which of a record's own fields a release holds. What is not known to be corpus must be named."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from sqlalchemy import Connection, func, select

from skimcoat.app.services.corpus.items import Status, visible
from skimcoat.app.services.exchange.exports import RECORDS, record_of
from skimcoat.app.services.projects.project import Project
from skimcoat.app.store.tables import items
from skimcoat.models.confidence import MARK_KEYS, is_prediction
from skimcoat.models.errors import unknown
from skimcoat.models.formats.checks import MISSING, is_texts
from skimcoat.models.formats.comments import DOCSTART
from skimcoat.models.formats.conllu_arcs import TO_CHECK
from skimcoat.models.formats.conllu_trees import BASIC
from skimcoat.models.formats.kept import multiwords_of
from skimcoat.models.formats.offsets import word_offsets
from skimcoat.models.formats.schemes import SCHEMES
from skimcoat.models.multiwords import MULTIWORDS, given_multiwords
from skimcoat.models.structures import Json, Record

LAYOUT_KEYS = ("conllu", "columns", "penn", "scheme")
"""What a record keeps for writing it in the format that it came in."""
_HISTORY = ("source_id", "role", "chosen_by")
_COMMENTS, _MISC, _COLUMNS = "comments", "misc", "columns"
_KEYED_COMMENT = re.compile(r"#\s*([^=\s][^=]{0,60}?)\s*=")
_BOUNDARY = re.compile(r"#\s*(newdoc|newpar)\b")
_BOUNDARY_FIELDS = {"newdoc": "document", "newpar": "paragraph"}
_SPACING = ("SpaceAfter", "SpacesAfter", "SpacesBefore", "SpacesInToken")
_SAMPLED_FROM_AN_IMPORT = 100
_MOST_SAMPLED = 5000


class FieldFilter:
    """A field is a record's key, `KEY.INNER`, a comment's or MISC's key, `comments`, `misc` or `columns`."""

    def __init__(self, named: Iterable[str]) -> None:
        self.named = list(dict.fromkeys(named))
        self.seen: set[str] = set()
        self._layouts: dict[str, Callable[[Mapping[str, Json]], dict[str, Json]]] = {
            "conllu": self._conllu,
            "columns": self._columns,
            "penn": self._penn,
        }

    def check_all_seen(self) -> None:
        for name in self.named:
            if name not in self.seen:
                raise unknown("field", name, sorted(self.seen))

    def filtered(self, record: Record) -> Record:
        extra = {}
        for key, value in record.extra.items():
            if _is_corpus(record, key):
                extra[key] = value
            elif key in self._layouts:
                if kept := isinstance(value, dict) and self._layouts[key](value):
                    extra[key] = kept
            elif self._takes(key):
                extra[key] = value
                self._inner(key, value)
            elif inner := self._inner(key, value):
                extra[key] = inner
        return replace(record, extra=extra)

    def _takes(self, *names: str) -> bool:
        self.seen.update(names)
        return any(name in self.named for name in names)

    def _inner(self, key: str, value: Json) -> dict[str, Json]:
        found = value.items() if isinstance(value, dict) else ()
        return {inner: each for inner, each in found if self._takes(f"{key}.{inner}")}

    def _comment(self, comment: str, standard: tuple[str, ...] = ()) -> str | None:
        """Where a document or paragraph begins is corpus, and its name is not."""
        if found := _BOUNDARY.match(comment):
            bare = f"# {found[1]}"
            return comment if comment == bare or self._takes(_BOUNDARY_FIELDS[found[1]], _COMMENTS) else bare
        keys = _KEYED_COMMENT.findall(comment)[:1] if _KEYED_COMMENT.match(comment) else []
        return comment if set(keys).intersection(standard) or self._takes(_COMMENTS, *keys) else None

    def _conllu(self, kept: Mapping[str, Json]) -> dict[str, Json]:
        label_key = str(kept.get("column")).partition(":")[2]
        public = {
            key: value
            for key, value in kept.items()
            if key in ("column", "lines", BASIC) or isinstance(value, int) or self._takes(_COLUMNS)
        }
        if isinstance(lines := kept.get("lines"), str):
            found = (
                self._comment(line, ("sent_id", "text")) if line[:1] == "#" else self._row(line, label_key)
                for line in lines.split("\n")
            )
            public["lines"] = "\n".join(line for line in found if line is not None)
        return public

    def _row(self, line: str, label_key: str) -> str:
        start, tab, misc = line.rpartition("\t")
        if misc in (MISSING, "SpaceAfter=No", ""):
            return line
        parts = []
        for part in misc.split("|"):
            key, has_value, _ = part.partition("=")
            if (
                part == TO_CHECK
                or key in (*_SPACING, label_key)
                or self._takes(_MISC, *[key] * bool(has_value))
            ):
                parts.append(part)
        return start + tab + ("|".join(parts) or MISSING)

    def _columns(self, kept: Mapping[str, Json]) -> dict[str, Json]:
        """Column files have no standard comments, and common tools stumble on any."""
        above = kept["comments"] if is_texts(kept.get("comments")) else []
        comments = [
            comment
            for comment in above
            if (
                self._takes("document", _COMMENTS)
                if comment.startswith(DOCSTART) or _BOUNDARY.match(comment)
                else self._comment(comment)
            )
        ]
        has_others = is_texts(kept.get("cells")) and len(kept["cells"]) > 2
        if has_others and self._takes(_COLUMNS):
            return {**kept, "comments": comments}
        return {"token": 0, "label": 1, "cells": ["", ""], "comments": comments} if comments else {}

    def _penn(self, kept: Mapping[str, Json]) -> dict[str, Json]:
        """The rest is what stood between the trees."""
        return {key: value for key, value in kept.items() if key in ("outer", "id") or self._takes(_COMMENTS)}


def _is_corpus(record: Record, key: str) -> bool:
    """A text that does not spell the tokens may hold what was taken out of them."""
    value = record.extra[key]
    if key == "text":
        return bool(value) and (
            _is_treebank_text(record) or word_offsets(value, record.tokens, multiwords_of(record)) is not None
        )
    if key == MULTIWORDS:
        return bool(given_multiwords(record))
    if key == "scheme":
        return value in SCHEMES
    return key in _HISTORY or (key in MARK_KEYS and is_prediction(record))


def _is_treebank_text(record: Record) -> bool:
    """It spells the multiword tokens, and not their words."""
    kept = record.extra.get("conllu")
    return isinstance(kept, dict) and f"# text = {record.extra['text']}\n" in str(kept.get("lines"))


def without_keys(record: Record) -> Record:
    """A format with room for one id keeps the one that the item came with.

    The file's name gives the split. A comment with the role would be a token to spaCy, and stop evalb.
    """
    extra = {key: value for key, value in record.extra.items() if key != "role"}
    return replace(record, id=record.id if extra["source_id"] is None else extra["source_id"], extra=extra)


def sampled_fields(connection: Connection, project: Project) -> list[str]:
    """Those of the first labelled items of each import, for a lead to choose from."""
    labelled = visible(project), items.c.status == Status.LABELLED
    number = func.row_number().over(partition_by=items.c.import_id, order_by=items.c.id).label("number")
    numbered = select(items.c.id, number).where(*labelled).subquery()
    firsts = select(numbered.c.id).where(numbered.c.number <= _SAMPLED_FROM_AN_IMPORT)
    query = RECORDS.where(items.c.id.in_(firsts.order_by(numbered.c.number).limit(_MOST_SAMPLED)))
    fields = FieldFilter(())
    for row in connection.execute(query).mappings():
        fields.filtered(record_of(project.task, row, with_keys=True))
    return sorted(fields.seen)
