"""Who holds the repaired items, who may still be served them, and on which side they fall."""

from collections.abc import Sequence

from sqlalchemy import Connection, Table, delete, insert, select, update

from skimcoat.app.services.errors import Conflict
from skimcoat.app.services.items import CHANGE_ITEM, ChosenBy, Side, Status, fingerprint
from skimcoat.app.services.leases import UNQUEUE, State
from skimcoat.app.services.members import Member
from skimcoat.app.services.repair.carrying import Carrier
from skimcoat.app.services.repair.order import make_room
from skimcoat.app.services.repair.plans import Wording
from skimcoat.app.services.resolution import Kind
from skimcoat.app.store.database import AnyRow
from skimcoat.app.store.tables import annotations, items, leases, queue
from skimcoat.models.structures import Json

PLACING = ("role", "chosen_by", "overlap", "vacancies")
_INHERITED = ("project_id", "import_id", "lottery", "source_id", "document", *PLACING)


def rows_of(connection: Connection, table: Table, item_ids: Sequence[int]) -> Sequence[AnyRow]:
    return connection.execute(
        select(table).where(table.c.item_id.in_(item_ids)).order_by(*table.primary_key)
    ).all()


def split_off(connection: Connection, item: AnyRow, wording: Wording) -> int:
    """A new item straight after this one, chosen as it was."""
    values = {name: getattr(item, name) for name in _INHERITED} | wording._asdict()
    values |= {"position": make_room(connection, item), "fingerprint": fingerprint(wording.tokens)}
    added = insert(items).values(**values, status=Status.UNLABELLED).returning(items.c.id)
    return int(connection.execute(added).scalar_one())


def carry_holds(connection: Connection, carrier: Carrier, targets: Sequence[int]) -> None:
    """Leases and places in the queue go to each new sentence. Hints go, since they count tokens."""
    first, *others = carrier.sources
    for table in (leases, queue):
        for row in rows_of(connection, table, [first.id]):
            further = [_suggestion_for(connection, other, row) for other in others]
            kept, *added = carrier.suggestions([row.suggestion, *further])
            key = {column.name: getattr(row, column.name) for column in table.primary_key}
            connection.execute(update(table).filter_by(**key).values(suggestion=kept, hints=None))
            copy = {name: value for name, value in row._asdict().items() if name not in key}
            for item_id, suggestion in zip(targets[1:], added, strict=True):
                connection.execute(
                    insert(table), copy | {"item_id": item_id, "suggestion": suggestion, "hints": None}
                )


def _suggestion_for(connection: Connection, item: AnyRow, beside: AnyRow) -> Json:
    """The same person's, or the queue's."""
    own = select(leases.c.suggestion).filter_by(item_id=item.id, user_id=beside._asdict().get("user_id"))
    queued = select(queue.c.suggestion).filter_by(item_id=item.id)
    return connection.scalar(queued if item.chosen_by is None else own)


def check_free(connection: Connection, member: Member, first: AnyRow, second: AnyRow) -> None:
    """Whether `second` can be taken into `first`."""
    if second.status == Status.ASIDE:
        raise Conflict("The next sentence is set aside. A reviewer can return it.")
    held = rows_of(connection, leases, [second.id])
    if any(lease.state == State.LIVE and lease.user_id != member.user.id for lease in held):
        raise Conflict("Someone else holds the next sentence. Try again later, or flag this item.")
    training = first if first.role == Side.TRAINING else second
    if first.role != second.role and training.status != Status.UNLABELLED:
        raise Conflict(
            "One of the two sentences is reserved to measure the model, which may have learned the other. "
            "They cannot be merged."
        )


def take_in(connection: Connection, first: AnyRow, second: AnyRow) -> None:
    """Call it once the labels are carried over. If either is an evaluation item, so is the result."""
    connection.execute(delete(leases).filter_by(item_id=second.id, state=State.LIVE))
    connection.execute(UNQUEUE, {"item": second.id})
    retired = {"merged_into": first.id, "chosen_by": second.chosen_by or ChosenBy.DIRECT, "vacancies": 0}
    connection.execute(CHANGE_ITEM, {"item": second.id, **retired})
    if second.status != Status.UNLABELLED:
        _count_places(connection, first, second)
    if first.role == Side.TRAINING and second.role == Side.EVALUATION:
        chosen_by = (
            second.chosen_by
            if second.status != Status.UNLABELLED
            else first.chosen_by and ChosenBy.EVALUATION
        )
        connection.execute(CHANGE_ITEM, {"item": first.id, "role": Side.EVALUATION, "chosen_by": chosen_by})
        connection.execute(UNQUEUE, {"item": first.id})


def _count_places(connection: Connection, first: AnyRow, second: AnyRow) -> None:
    """Those who labelled the second sentence now have a label for the whole, and no more need of a lease."""
    history = rows_of(connection, annotations, [first.id])
    people = {row.user_id for row in history} - {None}
    connection.execute(delete(leases).where(leases.c.item_id == first.id, leases.c.user_id.in_(people)))
    chosen = first if first.chosen_by else second
    taken = len({row.user_id for row in history if row.kind == Kind.ANSWER})
    taken += sum(lease.state == State.LIVE for lease in rows_of(connection, leases, [first.id]))
    vacancies = min(chosen.vacancies, max(chosen.overlap - taken, 0))
    placing = {"chosen_by": chosen.chosen_by, "overlap": chosen.overlap, "vacancies": vacancies}
    connection.execute(CHANGE_ITEM, {"item": first.id, **placing})
    connection.execute(UNQUEUE, {"item": first.id})
