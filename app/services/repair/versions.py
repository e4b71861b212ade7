"""An item's versions, and labels that were made for an earlier one."""

from collections.abc import Sequence

from sqlalchemy import Connection, insert, select, union

from skimcoat.app.services.errors import Conflict
from skimcoat.app.services.items import CHANGE_ITEM, fingerprint
from skimcoat.app.services.members import Member
from skimcoat.app.services.repair.order import next_item
from skimcoat.app.services.repair.plans import Wording
from skimcoat.app.services.repair.showing import has_had, show_item
from skimcoat.app.store.database import AnyRow
from skimcoat.app.store.tables import annotations, item_versions, leases, repairs
from skimcoat.models.errors import InputError
from skimcoat.models.structures import Json


def tokens_by_version(connection: Connection, item: AnyRow) -> dict[int, list[str]]:
    earlier = connection.execute(select(item_versions).filter_by(item_id=item.id))
    return {row.version: row.tokens for row in earlier} | {item.version: item.tokens}


def advance(connection: Connection, member: Member, item: AnyRow, wording: Wording) -> None:
    """Keeps the item's present tokens, and begins its next version."""
    people = union(*(select(table.c.user_id).filter_by(item_id=item.id) for table in (leases, annotations)))
    shown_to = sorted(set(connection.scalars(people)) - {None, member.user.id})
    ended = {"item_id": item.id, "version": item.version, "tokens": item.tokens, "shown_to": shown_to}
    connection.execute(insert(item_versions), ended)
    values = {"version": item.version + 1, "fingerprint": fingerprint(wording.tokens), **wording._asdict()}
    connection.execute(CHANGE_ITEM, {"item": item.id, **values})


def presumed(connection: Connection, member: Member, item: AnyRow, history: Sequence[AnyRow]) -> int:
    """For a label that names no version, the earliest that its sender may still be looking at."""
    own = (row.item_version for row in history if row.user_id == member.user.id and row.repair_id is None)
    since = item_versions.c.version >= max(own, default=1)
    ended = connection.execute(select(item_versions).filter_by(item_id=item.id).where(since))
    if shown := [row.version for row in ended if member.user.id in row.shown_to]:
        return int(min(shown))
    repaired = select(repairs.c.id).filter_by(item_id=item.id, user_id=member.user.id).limit(1)
    return int(item.version) if has_had(connection, member, item.id) or connection.scalar(repaired) else 1


def is_current(connection: Connection, item: AnyRow, version: int) -> bool:
    """An undone repair leaves a new version with the old tokens."""
    tokens = tokens_by_version(connection, item).get(version)
    if tokens is None:
        raise InputError(f"Item {item.id} has no version {version}. Send the one that came with its tokens.")
    return item.merged_into is None and tokens == item.tokens


def is_retry(
    connection: Connection, member: Member, item: AnyRow, history: Sequence[AnyRow], version: int, label: Json
) -> bool:
    """Whether this is the sender's last label again, which a repair has carried over since."""
    own = [row for row in history if row.user_id == member.user.id and row.repair_id is None]
    tokens, task = tokens_by_version(connection, item), member.project.task
    if not own or tokens[own[-1].item_version] != tokens[version]:
        return False
    try:
        return bool(task.codec.write(task.codec.read(label, tokens[version])) == own[-1].label)
    except InputError:
        return False


def outdated(connection: Connection, member: Member, item: AnyRow, version: int) -> Conflict:
    """The refusal, with the caller's items that now hold the words of that version."""
    if item.merged_into is not None:
        return Conflict(
            f"Item {item.id} has been merged into item {item.merged_into}, the sentence before it."
        )
    shown = [item]
    left = _characters(tokens_by_version(connection, item)[version]) - _characters(item.tokens)
    while left > 0 and (part := next_item(connection, shown[-1])) and has_had(connection, member, part.id):
        shown.append(part)
        left -= _characters(part.tokens)
    return Conflict(
        f"The tokens of item {item.id} have been repaired since version {version}. "
        f"Look at them again, and send version {item.version} with what you make of them.",
        items=[show_item(connection, member, each.id).model_dump(mode="json") for each in shown],
    )


def _characters(tokens: Sequence[str]) -> int:
    return len("".join("".join(tokens).split()))
