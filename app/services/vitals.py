"""How the service stands, for monitoring. Nothing here reads a row for each item or annotation."""

import time
from collections.abc import Sequence

from sqlalchemy import Connection, and_, func, select

from skimcoat.app.store.database import AnyRow
from skimcoat.app.store.tables import leases, projects, rounds


def of_projects(connection: Connection) -> Sequence[AnyRow]:
    now = time.time()
    live = select(func.count()).where(
        leases.c.project_id == projects.c.id, leases.c.state == "live", leases.c.expires_at > now
    )
    published = and_(rounds.c.project_id == projects.c.id, rounds.c.number == projects.c.round)
    query = select(
        *projects.c["name", "items", "labelled", "disputed", "revision", "round"],
        live.scalar_subquery().label("live_leases"),
        (now - rounds.c.published_at).label("round_age"),
        (now - projects.c.training_since).label("training_age"),
        projects.c.error.is_not(None).label("failing"),
    ).outerjoin_from(projects, rounds, published)
    return connection.execute(query).all()
