"""A repaired item as one person may see it: with their own suggestion and label, and nobody else's."""

from pydantic import Field
from sqlalchemy import Connection, select

from skimcoat.app.services import leases
from skimcoat.app.services.items import ChosenBy
from skimcoat.app.services.leases import LeasedItem
from skimcoat.app.services.members import Member
from skimcoat.app.store.database import AnyRow
from skimcoat.app.store.tables import annotations, items
from skimcoat.models.structures import Json

_ITEM = leases.with_neighbours(select(items))


class ShownItem(LeasedItem):
    label: Json = Field(description="The caller's own latest label, if any.")
    guessed: bool = Field(description="Whether that is a repair's guess, which waits to be settled.")


def own_latest(connection: Connection, member: Member, item_id: int) -> AnyRow | None:
    own = select(annotations).filter_by(item_id=item_id, user_id=member.user.id)
    return connection.execute(own.order_by(annotations.c.id.desc()).limit(1)).first()


def has_had(connection: Connection, member: Member, item_id: int) -> bool:
    return bool(
        leases.find_lease(connection, item_id, member.user) or own_latest(connection, member, item_id)
    )


def show_item(connection: Connection, member: Member, item_id: int) -> ShownItem:
    item = connection.execute(_ITEM.where(items.c.id == item_id)).one()
    lease, mine = leases.find_lease(connection, item_id, member.user), own_latest(connection, member, item_id)
    return ShownItem(
        id=item.id,
        **leases.wording_of(item),
        chosen_by=item.chosen_by or ChosenBy.DIRECT,
        suggestion=lease and lease.suggestion,
        hints=(lease and lease.hints) or {},
        reasons=lease.reasons if lease else [],
        round=lease.round if lease else member.project.round,
        revision=mine.revision if mine else 0,
        label=mine and mine.label,
        guessed=bool(mine and mine.guessed),
    )
