"""An item's earlier tokens, and the items that repairs cut it from or joined it to."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, and_, func, select

from skimcoat.app.services.corpus.items import Item, fingerprint
from skimcoat.app.services.projects.project import Project
from skimcoat.app.store.database import rows_among
from skimcoat.app.store.tables import changes, item_versions, items, repairs
from skimcoat.models.repairs import Recut, recuts
from skimcoat.models.structures import Json


def tokens_by_version(connection: Connection, item: Item) -> dict[int, Sequence[str]]:
    earlier = select(item_versions.c.version, item_versions.c.tokens).filter_by(item_id=item.id)
    found = {row.version: row.tokens for row in connection.execute(earlier)} if item.version > 1 else {}
    return found | {item.version: item.tokens}


class PastRepair(NamedTuple):
    change_id: int
    item_id: int
    source_id: str | int | None
    other_id: int | None
    """The sentence that was split off or taken in."""
    version: int
    """The item's, which the repair ended."""
    before: tuple[str, ...]
    after: tuple[str, ...]
    stored_recuts: list[Json] | None

    @property
    def recuts(self) -> list[Recut]:
        """Of a repair within one sentence. Splits and merges can be told from the tokens alone."""
        if not self.stored_recuts:
            return list(recuts(self.before, self.after))
        return [Recut(start, end, tuple(tokens), form) for start, end, tokens, form in self.stored_recuts]

    @property
    def joins(self) -> bool:
        return self.other_id is not None and len(self.after) > len(self.before)


def live_repairs(connection: Connection, project: Project, change_id: int | None = None) -> list[PastRepair]:
    """All, or those of one change, in the order in which they were made."""
    old, new = item_versions.alias(), item_versions.alias()
    query = (
        select(repairs.c.change_id, items.c.id, items.c.source_id, repairs.c.other_id, old.c.version)
        .add_columns(old.c.tokens, func.coalesce(new.c.tokens, items.c.tokens), repairs.c.recuts)
        .join_from(repairs, changes)
        .join(items, items.c.id == repairs.c.item_id)
        .join(old, and_(old.c.item_id == items.c.id, old.c.version == repairs.c.version - 1))
        .outerjoin(new, and_(new.c.item_id == items.c.id, new.c.version == repairs.c.version))
        .where(changes.c.project_id == project.id, changes.c.kind == "repair", changes.c.live)
    )
    if change_id is not None:
        query = query.where(repairs.c.change_id == change_id)
    rows = connection.execute(query.order_by(repairs.c.id))
    return [PastRepair._make((*row, tuple(before), tuple(after), made)) for *row, before, after, made in rows]


class Repaired:
    """A project's live repairs."""

    def __init__(self, connection: Connection, project: Project) -> None:
        self.formerly: dict[int, dict[int, int]] = defaultdict(dict)
        """For a fingerprint, the items that have had it, each with the last version that did."""
        self._families: dict[int, set[int]] = {}
        self._sentences: dict[int, set[int]] = {}
        self._merged: set[int] = set()
        other = items.alias()
        live = (
            select(
                *items.c["id", "fingerprint"],
                *other.c["id", "fingerprint", "merged_into"],
                *item_versions.c["version", "tokens"],
            )
            .join_from(repairs, changes)
            .join(items, items.c.id == repairs.c.item_id)
            .join(
                item_versions,
                and_(item_versions.c.item_id == items.c.id, item_versions.c.version == repairs.c.version - 1),
            )
            .outerjoin(other, other.c.id == repairs.c.other_id)
            .where(changes.c.project_id == project.id, changes.c.kind == "repair", changes.c.live)
        )
        for item, now, other_item, other_now, merged_into, version, tokens in connection.execute(
            live.order_by(repairs.c.id)
        ):
            before = fingerprint(tokens)
            if merged_into == item:
                self._merged.add(item)
            if before != now:
                self.formerly[before][item] = version
            _unite(self._families, {item, other_item or item})
            _unite(self._sentences, {before, now, other_now or now})

    def __contains__(self, item_id: int) -> bool:
        return item_id in self._families

    def family(self, item_id: int) -> set[int]:
        """The item, and all that splits and merges connect it with."""
        return self._families.get(item_id) or {item_id}

    def was_merged(self, item_id: int) -> bool:
        return not self._merged.isdisjoint(self.family(item_id))


class Spellings(Repaired):
    """With the other tokens that sentences go by: all sentences, or those with the fingerprints `among`."""

    def __init__(self, connection: Connection, project: Project, among: Iterable[int] | None = None) -> None:
        super().__init__(connection, project)
        keys = items.c["fingerprint", "raw_fingerprint"]
        pairs = select(*keys).filter_by(project_id=project.id)
        if among is None:
            for same in connection.execute(pairs.where(items.c.raw_fingerprint.is_not(None))):
                self.unite(set(same))
        reached, asked = set(among or ()), set[int]()
        while new := set().union(*map(self.same_sentence, reached)) - asked:
            for key in keys:
                for words, as_raw in rows_among(connection, pairs, key, new):
                    if as_raw is not None:
                        self.unite({words, as_raw})
            reached, asked = new, asked | new

    def unite(self, fingerprints: set[int]) -> None:
        """Takes these for one sentence."""
        _unite(self._sentences, fingerprints)

    def same_sentence(self, known_as: int) -> set[int]:
        """The fingerprints under which these words are or were in the project, or would be as raw text."""
        return self._sentences.get(known_as) or {known_as}


def repaired_among(connection: Connection, item_ids: Collection[int]) -> set[int]:
    """Those that `Repaired` would hold, without reading all of a project's repairs."""
    return {
        item
        for key in repairs.c["item_id", "other_id"]
        for (item,) in rows_among(
            connection, select(key).join_from(repairs, changes).where(changes.c.live), key, item_ids
        )
    }


def _unite(groups: dict[int, set[int]], members: set[int]) -> None:
    united = members.union(*(groups.get(member, ()) for member in members))
    groups.update(dict.fromkeys(united, united))
