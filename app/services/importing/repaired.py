"""Recognising sentences that the project had until a repair changed their tokens."""

from collections import defaultdict

from sqlalchemy import Connection, select

from skimcoat.app.services.items import fingerprint, visible
from skimcoat.app.services.projects import Project
from skimcoat.app.store.database import AnyRow
from skimcoat.app.store.tables import annotations, item_versions, items, repairs
from skimcoat.models.structures import Json


class Repaired:
    """People make repairs one at a time, so there are few enough to load whole."""

    def __init__(self, connection: Connection, project: Project) -> None:
        self.formerly: dict[int, list[AnyRow]] = {}
        """Items, by the fingerprints that they no longer have."""
        self._labels: dict[int, list[Json]] = defaultdict(list)
        self._parts: dict[int, list[AnyRow]] = defaultdict(list)
        columns = items.c["id", "fingerprint", "role", "chosen_by", "source_id"]
        versions = select(item_versions.c.tokens, *columns).join_from(item_versions, items)
        for item in connection.execute(versions.where(visible(project)).order_by(items.c.id)):
            if (former := fingerprint(item.tokens)) != item.fingerprint:
                self.formerly.setdefault(former, []).append(item)
        if not self.formerly:
            return
        labels = select(annotations.c.item_id, annotations.c.label).filter_by(project_id=project.id)
        for row in connection.execute(
            labels.where(annotations.c.item_id.in_(select(item_versions.c.item_id)))
        ):
            self._labels[row.item_id].append(row.label)
        parts = select(repairs.c.item_id, *columns).join_from(
            repairs, items, repairs.c.other_id == items.c.id
        )
        standing = parts.where(visible(project), items.c.merged_into.is_(None))
        for part in connection.execute(standing.order_by(repairs.c.id)):
            self._parts[part.item_id].append(part)

    def has_had(self, item: AnyRow, label: Json) -> bool:
        return label in self._labels[item.id]

    def successors(self, former: int) -> set[int]:
        """The fingerprints of the items that now hold that sentence's words."""
        found, waiting = set(), list(self.formerly.get(former, ()))
        while waiting:
            item = waiting.pop()
            found.add(item.fingerprint)
            waiting += self._parts[item.id]
        return found
