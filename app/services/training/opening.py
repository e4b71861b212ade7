"""The ranking of a project that has no labels yet, where its selector can do better than chance."""

from concurrent.futures import Executor

import numpy as np
from sqlalchemy import Connection, bindparam, insert, select, update

from skimcoat.app.services.corpus.items import FRESH, Side
from skimcoat.app.services.projects.project import Project
from skimcoat.app.services.queue.next_items import Order, first_items
from skimcoat.app.services.queue.reach import open_assignments
from skimcoat.app.services.training.pool_text import sentences_of
from skimcoat.app.services.training.scopes import Rankings, ranking_of, store_rankings
from skimcoat.app.services.training.sizes import items_to_load
from skimcoat.app.store.database import Database, rows_among
from skimcoat.app.store.tables import items, queue
from skimcoat.models.corpus import Corpus
from skimcoat.selection.rounds import run_round

_WINDOW = 10_000
_RANKED = 100
_SELECTABLE = FRESH & (items.c.role == Side.TRAINING)
_NOT_SAMPLED = (items.c.lottery >= bindparam("share"),)


def opening_ranking(
    database: Database, project: Project, rng: np.random.Generator, executor: Executor
) -> Rankings:
    """The head of the random order is left to the random sample."""
    if project.method.selector.opener() is None:
        return {}
    with database.read() as connection:
        assignees, window = open_assignments(connection, project), items_to_load(connection, project, _WINDOW)
    size, ranked = max(window // len(assignees), 2 * _RANKED), {}
    for numbers in assignees:
        covered = 0
        for number in numbers:
            with database.read() as connection:
                share = project.random_share
                ids = first_items(
                    connection, project, number, Order.AT_RANDOM, size, _NOT_SAMPLED, share=share
                )
                found = sentences_of(connection, ids)
            pool = Corpus.of(found[item] for item in ids)
            _, picks = run_round(
                project.method, pool.between(0, 0), [], pool, batch_size=_RANKED, rng=rng, executor=executor
            )
            ranked[number] = ranking_of(ids, picks)
            if (covered := covered + len(ids)) >= _RANKED:
                break
    return ranked


def store_opening(connection: Connection, project: Project, ranked: Rankings) -> None:
    """In place of any earlier one. Items that are queued already keep their suggestions and priority."""
    connection.execute(update(queue).filter_by(project_id=project.id).values(rank=None))
    fresh = select(items.c.id, queue.c.item_id).outerjoin_from(items, queue).where(_SELECTABLE)
    ids = [item for ranking in ranked.values() for item in ranking]
    queued = {row[0]: row[1] for row in rows_among(connection, fresh, items.c.id, ids)}
    entries = {item: ranked[0].get(item, {"rank": None, "reasons": []}) for item in queued}
    if new := [{"item_id": item, **entry} for item, entry in entries.items() if not queued[item]]:
        connection.execute(insert(queue).values(project_id=project.id), new)
    if old := [{"item": item, **entry} for item, entry in entries.items() if queued[item]]:
        connection.execute(update(queue).where(queue.c.item_id == bindparam("item")), old)
    store_rankings(connection, project, ranked)
