"""An import's multiword tokens: those that its files teach, and those that its raw text gets."""

from skimcoat.app.services.corpus.expansions import remembered
from skimcoat.app.services.corpus.items import Claim, fingerprint
from skimcoat.app.services.exchange.imports.arrivals import Arrival
from skimcoat.app.services.projects.project import Project
from skimcoat.app.store.database import Database
from skimcoat.models.confidence import PREDICTED_BY
from skimcoat.models.formats.kept import multiword_key, multiwords_of
from skimcoat.models.formats.raw_text import expanded, has_only_words, tokens_as_raw_text
from skimcoat.models.structures import Record
from skimcoat.models.text.expansions import Tally


class Multiwords:
    """Follows one import."""

    def __init__(self, database: Database, project: Project, max_tokens: int, files: int) -> None:
        self.tally = Tally()
        """Of the sentences that people have labelled or cut into words, but for evaluation items."""
        self._tokeniser, self._max_tokens, self._files = project.tokeniser, max_tokens, files
        with database.read() as connection:
            self._known = remembered(connection, project)

    def noted(self, arrival: Arrival, record: Record) -> Arrival:
        """With the other tokens that its sentence goes by."""
        multiwords = multiwords_of(record)
        if (tokens := tokens_as_raw_text(record, multiwords, self._tokeniser)) != record.tokens:
            arrival = arrival._replace(raw_fingerprint=fingerprint(tokens))
        if record.extra.get(PREDICTED_BY) or any(not each.partial for each in arrival.outside):
            return arrival
        if not has_only_words(record):
            if arrival.claim is not Claim.EVALUATION:
                self.tally.add(record.tokens, multiwords)
            return arrival
        # Another file of the import may have this id's label, for the tokens as they are.
        if arrival.outside or (arrival.source_id is not None and self._files > 1):
            return arrival
        new = expanded(record, self._known, self._tokeniser)
        if new is record or len(new.tokens) > self._max_tokens:
            return arrival
        as_added = arrival._replace(
            fingerprint=fingerprint(new.tokens),
            tokens=new.tokens,
            extra=arrival.extra | multiword_key(new),
            raw_fingerprint=arrival.raw_fingerprint or arrival.fingerprint,
        )
        return arrival._replace(expanded=as_added)
