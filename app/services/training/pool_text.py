"""A pool's items as a corpus. Each round ranks much the same ones, so their tokens are kept for the next."""

from collections import OrderedDict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce
from threading import Lock
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, case, select

from skimcoat.app.services.corpus.items import sentence_of
from skimcoat.app.services.corpus.outside import has_outside, with_outside
from skimcoat.app.services.projects.project import Project
from skimcoat.app.store.database import in_parts, read_columns, read_numbers
from skimcoat.app.store.tables import items
from skimcoat.models.corpus import Corpus
from skimcoat.models.structures import Sentence

_MOST_KEPT_TOKENS = 20_000_000
"""Of all projects together. Each takes four bytes."""


class Pooled(NamedTuple):
    ids: list[int]
    corpus: Corpus


class _Kept(NamedTuple):
    """Sentences go by the hash of their tokens, so nothing here is ever out of date."""

    fingerprints: NDArray[np.int64]
    """Ascending."""
    corpus: Corpus


_NOTHING = _Kept(np.zeros(0, np.int64), Corpus.of([]))
_kept: OrderedDict[str, _Kept] = OrderedDict()
_keeping = Lock()


def sentences_of(connection: Connection, ids: Sequence[int]) -> dict[int, Sentence]:
    """In the order of the ids' values."""
    query = select(*items.c["id", "tokens", "tags"]).order_by(items.c.id)
    parts = (read_columns(connection, query.where(items.c.id.in_(part))) for part in in_parts(ids))
    return {
        item: sentence_of(tokens, tags) for part in parts for item, tokens, tags in zip(*part, strict=True)
    }


def load_pools(
    connection: Connection, project: Project, pools: Mapping[int, NDArray[np.int64]]
) -> dict[int, Pooled]:
    """Each in the order of the ids' values."""
    ordered = {number: np.sort(own) for number, own in pools.items()}
    ids = reduce(np.union1d, ordered.values())
    corpus = _with_suggestions(connection, project, ids, _tokens_and_tags(connection, project, ids))
    return {
        number: Pooled(own.tolist(), corpus.take(ids.searchsorted(own))) for number, own in ordered.items()
    }


def _tokens_and_tags(connection: Connection, project: Project, ids: NDArray[np.int64]) -> Corpus:
    if not len(ids):
        return _NOTHING.corpus
    query = select(*items.c["id", "fingerprint"], case((items.c.tags.is_(None), 0), else_=1))
    query = query.filter_by(project_id=project.id).where(items.c.id.between(int(ids[0]), int(ids[-1])))
    every, fingerprints, has_tags = read_numbers(connection, query)
    rows = every.searchsorted(ids)
    corpus = _tokens(connection, project, ids, fingerprints[rows])
    if not (tagged := sentences_of(connection, ids[has_tags[rows] > 0].tolist())):
        return corpus
    return replace(corpus, tags=[tagged[item].tags if item in tagged else None for item in ids.tolist()])


def _tokens(
    connection: Connection, project: Project, ids: NDArray[np.int64], fingerprints: NDArray[np.int64]
) -> Corpus:
    with _keeping:
        kept = _kept.pop(project.key, _NOTHING)
    distinct, first, places = np.unique(fingerprints, return_index=True, return_inverse=True)
    rows = kept.fingerprints.searchsorted(distinct)
    is_kept = np.append(kept.fingerprints, -1)[rows] == distinct
    new = np.sort(first[~is_kept])
    read = Corpus.of(Sentence(each.tokens) for each in sentences_of(connection, ids[new].tolist()).values())
    rows[~is_kept] = len(kept.corpus) + new.searchsorted(first[~is_kept])
    kept = _Kept(distinct, kept.corpus.joined(read).take(rows))
    with _keeping:
        _kept[project.key] = kept
        while sum(len(each.corpus.ids) for each in _kept.values()) > _MOST_KEPT_TOKENS:
            _kept.popitem(last=False)
    return kept.corpus.take(places)


def _with_suggestions(
    connection: Connection, project: Project, ids: NDArray[np.int64], corpus: Corpus
) -> Corpus:
    if not has_outside(connection, project):
        return corpus
    found = with_outside(connection, project, dict(zip(ids.tolist(), corpus, strict=True)))
    outside = [each.outside for each in found.values()]
    return replace(corpus, outside=outside) if any(outside) else corpus
