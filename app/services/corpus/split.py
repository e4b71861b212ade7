"""The split into training and evaluation items. A side follows from the live imports, so it can come back."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from math import inf
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, case, delete, exists, func, select, update

from skimcoat.app.services.corpus.items import (
    ACTIVELY_CHOSEN,
    FRESH,
    UPDATE_ITEM,
    ChosenBy,
    Claim,
    Side,
    visible,
)
from skimcoat.app.services.corpus.versions import Spellings
from skimcoat.app.services.projects.project import OVERLAP_DRAWS, Project
from skimcoat.app.store.database import not_among, rows_among
from skimcoat.app.store.tables import LIVE, annotations, changes, copies, imports, items, queue

_FINGERPRINTS = 2**63
TENTHS = 10
_SERVED_FOR_TRAINING = (*ACTIVELY_CHOSEN, ChosenBy.RANDOM)


class Occurrence(NamedTuple):
    """A record of a sentence in an import, with what has become of its item."""

    import_id: int
    claim: str
    chosen_by: str | None = None
    labelled_at: float | None = None
    """When it got its first label. Only needed for the reserve."""


def claim_of(role: str | None, labelled: bool, draw: int, share: float) -> Claim:
    """`draw` is a hash of the tokens, so that all copies are drawn alike, or one of `spread_draws`."""
    if role or labelled:
        return Claim(role or Side.TRAINING)
    return Claim.RESERVE if draw < share * _FINGERPRINTS else Claim.POOL


def tenth_of(draw: int) -> int:
    """Of a release's training items. The tenth numbered 0 goes to dev first."""
    return draw // OVERLAP_DRAWS % TENTHS


def spread_draws(hashes: Collection[int], from_zero: bool) -> dict[int, int]:
    """A draw for each hash, by systematic sampling: however few there are, any share gets its number of them.

    `from_zero` rounds that number up, for the reserve and for dev, where otherwise chance decides.
    """
    draws: dict[int, int] = {}
    cycle, luck = OVERLAP_DRAWS * TENTHS, 0 if from_zero else sum(hashes) % _FINGERPRINTS
    for rank, key in enumerate(sorted(hashes)):
        # Rounded inwards, so that the lower digits keep a draw within its step.
        start = (
            min((rank * _FINGERPRINTS + luck) // len(hashes) + cycle, _FINGERPRINTS - cycle) // cycle * cycle
        )
        tenth = (len(hashes) - 1 - rank + tenth_of(luck)) % TENTHS
        draws[key] = start + tenth * OVERLAP_DRAWS + key % OVERLAP_DRAWS
    return draws


def side_of(occurrences: Sequence[Occurrence], test_set_since: float | None) -> Side:
    """The one side of all copies of a sentence, which are given in import order."""
    if any(each.claim == Claim.EVALUATION or each.chosen_by == ChosenBy.EVALUATION for each in occurrences):
        return Side.EVALUATION
    first = {each.claim for each in occurrences if each.import_id == occurrences[0].import_id}
    served = any(each.chosen_by in _SERVED_FOR_TRAINING for each in occurrences)
    if served or Claim.TRAINING in first or Claim.RESERVE not in first:
        return Side.TRAINING
    # A test set takes the place of the reserve, but for what was labelled before it came.
    kept = test_set_since is None or any((each.labelled_at or inf) < test_set_since for each in occurrences)
    return Side.EVALUATION if kept else Side.TRAINING


def test_set_since(connection: Connection, project: Project) -> float | None:
    live = select(imports.c.options, changes.c.created_at).join_from(imports, changes).where(changes.c.live)
    found = connection.execute(live.where(imports.c.project_id == project.id))
    return min((at for options, at in found if options["as"] == "test"), default=None)


def reserved_sentences(connection: Connection, project: Project) -> set[int]:
    drawn = select(items.c.fingerprint).where(
        visible(project), items.c.claim.in_((Claim.RESERVE, Claim.SPARE))
    )
    return set(connection.scalars(drawn))


def update_sides(connection: Connection, project: Project, sentences: Collection[int]) -> list[int]:
    """Puts all items with these fingerprints on their side. Returns those that moved."""
    repaired, since = Spellings(connection, project, sentences), test_set_since(connection, project)
    groups = {
        known_as: min(same)
        for each in sentences
        for same in [repaired.same_sentence(each)]
        for known_as in same
    }
    first_label = select(func.min(annotations.c.created_at)).where(
        annotations.c.item_id == items.c.id,
        annotations.c.label.is_not(None),
        annotations.c.prediction.is_(None),
        LIVE,
    )
    facts = *items.c["id", "fingerprint", "role"], items.c.chosen_by, first_label.scalar_subquery()
    own = select(*items.c["position", "import_id", "claim"], *facts).where(visible(project))
    further = select(*copies.c["position", "import_id", "claim"], *facts).join_from(copies, items)
    further = further.where(visible(project), copies.c.import_id != project.importing)
    rows = [
        row for query in (own, further) for row in rows_among(connection, query, items.c.fingerprint, groups)
    ]
    occurrences, roles = defaultdict(list), {}
    for _, import_id, claim, item, known_as, role, *use in sorted(rows, key=lambda row: row[0]):
        occurrences[groups[known_as]].append(Occurrence(import_id, claim, *use))
        roles[item] = groups[known_as], role
    sides = {group: side_of(found, since) for group, found in occurrences.items()}
    moved = [
        {"item": item, "role": sides[group]} for item, (group, role) in roles.items() if role != sides[group]
    ]
    if moved:
        connection.execute(UPDATE_ITEM, moved)
        connection.execute(delete(queue).where(queue.c.item_id == bindparam("item")), moved)
    return [row["item"] for row in moved]


def apply_share(connection: Connection, project: Project) -> None:
    """Draws again, by a new `evaluation_share`, among the sentences of which nobody has had a copy.

    Once a selector or a lead has taken the hard items, a draw from the rest would flatter the model. From
    then on, only what was drawn before can come back.
    """
    ours = items.c.project_id == project.id
    claims = [Claim.RESERVE, Claim.SPARE]
    if not connection.scalar(select(exists().where(ours, items.c.chosen_by.in_(ACTIVELY_CHOSEN)))):
        claims.append(Claim.POOL)
    draw = func.coalesce(items.c.draw, items.c.fingerprint)
    untouched = (not_among(key, select(key).where(ours, ~FRESH)) for key in (items.c.fingerprint, draw))
    drawn = case(
        (draw < int(project.evaluation_share * _FINGERPRINTS), Claim.RESERVE),
        (items.c.claim == Claim.POOL, Claim.POOL),
        else_=Claim.SPARE,
    )
    redrawn = update(items).where(ours, *untouched, items.c.claim.in_(claims), items.c.claim != drawn)
    connection.execute(redrawn.values(claim=drawn))
