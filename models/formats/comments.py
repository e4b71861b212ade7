"""What the comments before a sentence say about it, in CoNLL-U and in column files."""

import re
from collections.abc import Iterable

from skimcoat.models.structures import Json

DOCSTART = "-DOCSTART-"
_KNOWN = re.compile(r"#\s*(sent_id|text|newdoc)(?: id)?\s*(?:=(.*)|$)")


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
            elif comment.startswith(DOCSTART):
                values.setdefault("newdoc", "")
        if "newdoc" in values:
            self._documents += 1
            self.document = values["newdoc"] or str(self._documents)
        extra = {"text": values["text"]} if values.get("text") else {}
        if self.document:
            extra["document"] = self.document
        return " ".join(values.get("sent_id", "").split()) or None, extra
