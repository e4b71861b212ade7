"""The sets of features that a project's training labels have, for the editor to offer."""

import numpy as np
from pydantic import BaseModel
from sqlalchemy import Connection, select

from skimcoat.app.services.corpus.items import trainable
from skimcoat.app.services.projects.project import Project
from skimcoat.app.services.review.unit_index import current_units
from skimcoat.app.store.tables import items


class FeatureSet(BaseModel):
    feats: str
    count: int


def feature_sets(connection: Connection, project: Project) -> dict[str, list[FeatureSet]]:
    """For each part of speech, the commonest first. Evaluation labels would leak through them."""
    units = current_units(connection, project)
    if "feats" not in units.attributes:
        return {}
    values, codes = units.attributes["feats"]
    training = np.fromiter(connection.scalars(select(items.c.id).where(trainable(project))), np.int64)
    chosen = np.isin(units.items, training) & (codes > 0)
    tags = units.codes[chosen].astype(np.int64)
    pairs, counts = np.unique(tags * len(values) + codes[chosen], return_counts=True)
    found = [
        (units.names[pair // len(values)], -count, values[pair % len(values)])
        for pair, count in zip(pairs.tolist(), counts.tolist(), strict=True)
    ]
    sets: dict[str, list[FeatureSet]] = {}
    for name, count, feats in sorted(found):
        sets.setdefault(name, []).append(FeatureSet(feats=feats, count=-count))
    return sets
