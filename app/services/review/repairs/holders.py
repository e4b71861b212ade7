"""Who holds the repaired items, who may still be served them, and on which side they fall."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from sqlalchemy import Connection, delete, insert, select, update

from skimcoat.app.services.corpus.items import UPDATE_ITEM, ChosenBy, Item, Side, Status
from skimcoat.app.services.errors import Conflict
from skimcoat.app.services.ledger.entries import entries_of
from skimcoat.app.services.projects.members import Member
from skimcoat.app.services.projects.project import Project
from skimcoat.app.services.queue.leases import Lease, leases_of
from skimcoat.app.services.queue.vacancies import TRIAL_STATES, UNQUEUE, LeaseState
from skimcoat.app.services.review.repairs.label_transfer import LabelTransfer
from skimcoat.app.store.database import rows_among
from skimcoat.app.store.tables import items, leases, queue
from skimcoat.models.structures import Json

SERVING = ("claim", "role", "chosen_by", "overlap", "vacancies")
"""The columns of an item that a merge of sentences may change, besides its wording."""


def carry_holders(connection: Connection, transfer: LabelTransfer, targets: Sequence[int]) -> None:
    """Leases and entries in the queue go to each new sentence. Hints go, since they count tokens."""
    first, *others = transfer.sources
    for table in (leases, queue):
        for row in (
            connection.execute(select(table).filter_by(item_id=first.id).order_by(*table.primary_key))
            .mappings()
            .all()
        ):
            further = [_suggestion_for(connection, other, row.get("user_id")) for other in others]
            kept, *added = transfer.suggestions([row["suggestion"], *further])
            key = {column.name: row[column.name] for column in table.primary_key}
            connection.execute(update(table).filter_by(**key).values(suggestion=kept, hints=None))
            if row.get("state") in TRIAL_STATES:
                continue
            copy = {name: value for name, value in row.items() if name not in key}
            for item_id, suggestion in zip(targets[1:], added, strict=True):
                connection.execute(
                    insert(table), copy | {"item_id": item_id, "suggestion": suggestion, "hints": None}
                )


def _suggestion_for(connection: Connection, item: Item, user_id: int | None) -> Json:
    """The same person's, or the queue's."""
    own = select(leases.c.suggestion).filter_by(item_id=item.id, user_id=user_id)
    queued = select(queue.c.suggestion).filter_by(item_id=item.id)
    return connection.scalar(queued if item.chosen_by is None else own)


def check_mergeable(connection: Connection, member: Member, first: Item, second: Item) -> None:
    if second.status == Status.ASIDE:
        raise Conflict("The next sentence is set aside. A reviewer can return it.")
    if any(
        lease.state == LeaseState.LIVE and lease.user_id != member.user.id
        for lease in leases_of(connection, second.id)
    ):
        raise Conflict("Someone else holds the next sentence. Try again later, or flag this item.")
    training = first if first.role == Side.TRAINING else second
    if first.role != second.role and training.status != Status.UNLABELLED:
        raise Conflict(
            "One sentence is an evaluation item, and the model may have been trained on the other. "
            "They cannot be merged."
        )


def take_in(connection: Connection, first: Item, second: Item) -> None:
    """Call it once the labels are carried over. If either is an evaluation item, so is the result."""
    connection.execute(delete(leases).filter_by(item_id=second.id, state=LeaseState.LIVE))
    connection.execute(UNQUEUE, {"item": second.id})
    connection.execute(UPDATE_ITEM, {"item": second.id, "merged_into": first.id, "vacancies": 0})
    values: dict[str, object] = {}
    if second.status != Status.UNLABELLED:
        # Those who labelled the second sentence now have a label for the whole, and no more need of a lease.
        people = {each.user_id for each in entries_of(connection, first.id) if each.revision}
        connection.execute(delete(leases).where(leases.c.item_id == first.id, leases.c.user_id.in_(people)))
        begun = first if first.overlap else second
        values |= {"overlap": begun.overlap} | (
            {"chosen_by": begun.chosen_by} if begun.overlap and not first.chosen_by else {}
        )
    if first.role == Side.TRAINING and second.role == Side.EVALUATION:
        values |= {"role": Side.EVALUATION, "claim": second.claim}
        values |= {"chosen_by": ChosenBy.EVALUATION} if first.chosen_by else {}
        connection.execute(UNQUEUE, {"item": first.id})
    if values:
        connection.execute(UPDATE_ITEM, {"item": first.id, **values})


def sides_of(connection: Connection, project: Project, sentences: Collection[int]) -> dict[int, set[str]]:
    """By fingerprint, the roles of the items that have these tokens, or would have as raw text."""
    sides: dict[int, set[str]] = {}
    for key in items.c["fingerprint", "raw_fingerprint"]:
        copies = select(key, items.c.role).filter_by(project_id=project.id, merged_into=None)
        for sentence, role in rows_among(connection, copies.distinct(), key, set(sentences)):
            sides.setdefault(sentence, set()).add(role)
    return sides


def check_one_side(connection: Connection, project: Project, repaired: Collection[Item]) -> None:
    sentences = {item.fingerprint for item in repaired if item.merged_into is None}
    if any(len(roles) > 1 for roles in sides_of(connection, project, sentences).values()):
        raise Conflict(
            "This would leave the same sentence among both the training and the evaluation items, "
            "so nothing was changed. Label the item as it is, or flag it."
        )


def leases_by_item(connection: Connection, item_ids: Iterable[int]) -> defaultdict[int, list[Lease]]:
    """Oldest first, whatever their state."""
    found = defaultdict(list)
    query = select(*leases.c[Lease._fields]).order_by(leases.c.id)
    for lease in map(Lease._make, rows_among(connection, query, leases.c.item_id, item_ids)):
        found[lease.item_id].append(lease)
    return found
