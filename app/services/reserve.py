"""The evaluation reserve: which items are kept from training."""

from sqlalchemy import Connection, case, delete, exists, select, update

from skimcoat.app.store.database import not_among
from skimcoat.app.store.tables import items, queue

_FINGERPRINTS = 2**63


def threshold(share: float) -> int:
    """A pool item is reserved when its fingerprint is below this."""
    return int(share * _FINGERPRINTS)


def redraw(connection: Connection, project_id: int, share: float) -> None:
    """Apply a new share to the sentences of which nobody has had a copy.

    Once a selector or a lead has taken the hard items, a draw from the rest would flatter the model. From
    then on the reserve can only shrink.
    """
    ours = items.c.project_id == project_id
    touched = select(items.c.fingerprint).where(ours, items.c.chosen_by.is_not(None))
    free = [ours, not_among(items.c.fingerprint, touched)]
    if connection.scalar(select(exists().where(ours, items.c.chosen_by.in_(("selector", "lead"))))):
        free.append(items.c.role == "evaluation")
    side = case((items.c.fingerprint < threshold(share), "evaluation"), else_="training")
    connection.execute(update(items).where(*free, items.c.role != side).values(role=side))
    reserved = exists().where(items.c.id == queue.c.item_id, items.c.role == "evaluation")
    connection.execute(delete(queue).where(queue.c.project_id == project_id, reserved))
