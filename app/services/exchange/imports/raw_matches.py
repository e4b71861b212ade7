"""Recognising raw text among items that came with other tokens: expanded ones, or a treebank's."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from sqlalchemy import Connection, select

from skimcoat.app.services.corpus.items import Item
from skimcoat.app.services.corpus.versions import tokens_by_version
from skimcoat.app.services.exchange.imports.arrivals import Arrival
from skimcoat.app.store.database import rows_among
from skimcoat.app.store.tables import items
from skimcoat.models.formats.kept import multiword_key
from skimcoat.models.formats.raw_text import has_only_words
from skimcoat.models.multiwords import MULTIWORDS
from skimcoat.models.structures import Record


class RawMatches:
    def __init__(self, connection: Connection, present: Collection[Item], chunk: Iterable[Arrival]) -> None:
        self._connection, by_id = connection, {item.id: item for item in present}
        self._items: dict[int, list[Item]] = defaultdict(list)
        query = select(*items.c["id", "raw_fingerprint"]).where(items.c.raw_fingerprint.is_not(None))
        wanted = by_id if by_id and any(map(_may_match, chunk)) else ()
        for item, as_raw in rows_among(connection, query.order_by(items.c.id), items.c.id, wanted):
            self._items[as_raw].append(by_id[item])

    def candidates(self, arrival: Arrival) -> list[Item]:
        found = self._items.get(arrival.fingerprint)
        return found if found and _may_match(arrival) else []

    def fitted(self, arrival: Arrival, item: Item) -> Arrival:
        """The record with the multiword tokens that the item came with, so that it can stand for the item."""
        query = select(*items.c["own_fields", "extra"]).filter_by(id=item.id)
        own_fields, extra = self._connection.execute(query).one()
        tokens = tuple(tokens_by_version(self._connection, item)[1])
        return arrival._replace(
            extra=arrival.extra | multiword_key(Record(tokens, extra=own_fields or extra))
        )


def _may_match(arrival: Arrival) -> bool:
    """Only a record in which nothing counts the tokens."""
    if arrival.label is not None or arrival.tags or MULTIWORDS in arrival.extra:
        return False
    return has_only_words(Record((), extra=arrival.extra))
