"""PARSEVAL (Black et al. 1991), counted as Sekine and Collins's evalb counts it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from skimcoat.models.scoring import f1_metrics, percent
from skimcoat.models.structures import Constituent, Tree
from skimcoat.models.trees import constituents, tags


class Settings(NamedTuple):
    deleted: frozenset[str]
    """Words with these tags are left out, and so are brackets with these labels."""
    same: Mapping[str, str]


COLLINS = Settings(frozenset({"TOP", ",", ":", "``", "''", "."}), {"PRT": "ADVP"})


class Tally(NamedTuple):
    twice_matched: int
    gold_and_predicted: int
    gold: int
    sentences: int = 1
    parsed: int = 0
    exact: int = 0
    crossing: int = 0
    uncrossed: int = 0
    words: int = 0
    right_tags: int = 0


def tally(gold: Tree, predicted: Tree | None, settings: Settings = COLLINS) -> Tally:
    """The gold tags say which words are left out of both trees, so a wrong tag cannot misalign them."""
    gold_tags = tags(gold)
    positions = counted_positions(gold_tags, settings)
    wanted = _brackets(gold, positions, settings)
    if predicted is None:
        return Tally(0, wanted.total(), wanted.total())
    found = _brackets(predicted, positions, settings)
    crossing = sum(times for bracket, times in found.items() if any(cross(bracket, it) for it in wanted))
    same = settings.same.get
    right_tags = sum(
        due not in settings.deleted and same(due, due) == same(given, given)
        for due, given in zip(gold_tags, tags(predicted), strict=True)
    )
    return Tally(
        twice_matched=2 * (wanted & found).total(),
        gold_and_predicted=wanted.total() + found.total(),
        gold=wanted.total(),
        parsed=1,
        exact=int(wanted == found),
        crossing=crossing,
        uncrossed=int(not crossing),
        words=positions[-1],
        right_tags=right_tags,
    )


def metrics(totals: Sequence[int]) -> dict[str, float]:
    """Crossing and tagging are over the parsed sentences, the rest over all."""
    total = Tally(*totals)
    return f1_metrics(total.twice_matched, total.gold_and_predicted, total.gold) | {
        "exact_match": percent(total.exact, total.sentences),
        "coverage": percent(total.parsed, total.sentences),
        "crossing": total.crossing / max(total.parsed, 1),
        "no_crossing": percent(total.uncrossed, total.parsed),
        "tagging": percent(total.right_tags, total.words),
        "brackets": total.gold,
    }


def counted_positions(gold_tags: Sequence[str], settings: Settings) -> list[int]:
    """[tokens + 1] how many words that count stand before each position."""
    return [0, *accumulate(tag not in settings.deleted for tag in gold_tags)]


def _brackets(tree: Tree, positions: Sequence[int], settings: Settings) -> Counter[Constituent]:
    return Counter(
        Constituent(positions[start], positions[end], settings.same.get(category or "", category))
        for start, end, category in constituents(tree)
        if positions[start] < positions[end] and category not in settings.deleted
    )


def cross(one: tuple[Any, ...], other: tuple[Any, ...]) -> bool:
    """Each begins with a start and an end."""
    return bool(one[0] < other[0] < one[1] < other[1] or other[0] < one[0] < other[1] < one[1])
