"""Refusing a text that the project has in other units: whole where it comes as sentences, or the reverse.

The two would be different items with the same words, and could fall on both sides of the evaluation split.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

from sqlalchemy import Connection, select

from skimcoat.app.services.corpus.documents import Part, gap_between, is_indexed
from skimcoat.app.services.corpus.items import extra_of, fingerprint, items_with
from skimcoat.app.services.exchange.imports.arrivals import Arrival
from skimcoat.app.services.projects.project import Project
from skimcoat.app.store.database import rows_among
from skimcoat.app.store.tables import copies, items
from skimcoat.models.errors import InputError, quoted
from skimcoat.models.formats.character_spans import text_name
from skimcoat.models.structures import Json

_Text = tuple[str, int]
"""A document's name, and the fingerprint of some of its tokens."""
_LINE_ENDS, _PARAGRAPH_ENDS, _TEXT_ENDS = 1, 2, 3
"""In line breaks."""


class RecutTexts:
    """Follows one import."""

    def __init__(self, project: Project, files: int) -> None:
        self._project, self._has_several_files = project, files > 1
        self._whole: set[_Text] = set()
        self._as_sentences: set[_Text] = set()
        self._read_documents: set[str] = set()

    def check(self, connection: Connection, chunk: Sequence[Arrival], new: Sequence[Arrival]) -> None:
        """`new` are the chunk's records that the project lacks."""
        if not (self._project.items or self._has_several_files):
            return
        named = ((_name(each.document, each.source_id, each.extra), each.fingerprint) for each in new)
        whole = {(name, key) for name, key in named if name}
        growing = {each.document for each in new if each.document}
        sentences = (each for each in chunk if each.document in growing)
        cut = set(_joined((each.document, Part(each.tokens, each.extra)) for each in sentences))
        self._read_sentences(connection, {name for name, _ in whole} - self._read_documents)
        self._read_whole(connection, {key for _, key in cut})
        if self._has_several_files:
            self._whole |= whole
            self._as_sentences |= cut
        if both := cut & self._whole:
            raise _refusal(min(both)[0], "whole", "as sentences")
        if both := whole & self._as_sentences:
            raise _refusal(min(both)[0], "as sentences", "whole")

    def _read_whole(self, connection: Connection, fingerprints: Collection[int]) -> None:
        for item in items_with(connection, self._project, fingerprints):
            if name := _name(item.document, item.source_id, extra_of(connection, item.id)):
                self._whole.add((name, item.fingerprint))

    def _read_sentences(self, connection: Connection, documents: Collection[str]) -> None:
        """A sentence that the project had already is among its import's copies."""
        rows = [
            row
            for table, source in ((items, items), (copies, copies.join(items)))
            for row in rows_among(
                connection,
                select(table.c.position, table.c.document, items.c.tokens, table.c.extra)
                .select_from(source)
                .where(table.c.project_id == self._project.id, is_indexed(table)),
                table.c.document,
                documents,
            )
        ]
        rows.sort(key=lambda row: row[0])
        self._read_documents.update(row[1] for row in rows)
        self._as_sentences.update(_joined((row[1], Part(*row[2:])) for row in rows))


def _name(document: str | None, source_id: str | int | None, extra: Mapping[str, Json]) -> str | None:
    """The document that a record's sentences would be in."""
    return document or (text_name(source_id, extra["text"]) if extra.get("text") else None)


def _joined(sentences: Iterable[tuple[str | None, Part]]) -> Iterator[_Text]:
    """Each text, paragraph and line that several of these sentences were cut from."""
    cut = [(document, part) for document, part in sentences if type(part.extra.get("offset")) is int]
    breaks = [
        gap_between(one, following).count("\n")
        if document == next_document and one.extra["offset"] < following.extra["offset"]
        else _TEXT_ENDS
        for (document, one), (next_document, following) in pairwise(cut)
    ]
    for least in (_LINE_ENDS, _PARAGRAPH_ENDS, _TEXT_ENDS):
        starts = [index for index, count in enumerate(breaks, 1) if count >= least]
        for start, end in pairwise([0, *starts, len(cut)]):
            if end - start > 1:
                tokens = [token for _, part in cut[start:end] for token in part.tokens]
                yield cut[start][0] or "", fingerprint(tokens)


def _refusal(name: str, present: str, arriving: str) -> InputError:
    return InputError(
        f"The project has the text of {quoted(name)} {present}, and this import brings it {arriving}. "
        "A model could then be tested on words that it was trained on. "
        "Import it with the same unit as before, or remove the earlier import first."
    )
