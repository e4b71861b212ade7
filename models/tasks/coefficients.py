"""Agreement between annotators, corrected for chance. Each is None where it is undefined."""

from collections import defaultdict
from collections.abc import Mapping

Confusion = Mapping[tuple[str, str], float]
"""How often one person gave the first name where another gave the second."""


def cohen_kappa(confusion: Confusion) -> float | None:
    """Cohen (1960). Undefined when both people only ever gave one and the same name."""
    first, second = _margins(confusion)
    total = sum(confusion.values())
    by_chance = sum(first[one] * second[other] for one in first for other in second if one != other)
    return 1 - total * _differing(confusion) / by_chance if by_chance else None


def krippendorff_alpha(confusion: Confusion) -> float | None:
    """For nominal data. Each pair of a unit's m annotators is counted once, weighted 1 / (m - 1)."""
    first, second = _margins(confusion)
    values = {name: first.get(name, 0) + second.get(name, 0) for name in first | second}
    total = sum(values.values())
    by_chance = sum(count * (total - count) for count in values.values())
    return 1 - (total - 1) * 2 * _differing(confusion) / by_chance if len(values) > 1 else None


def _differing(confusion: Confusion) -> float:
    return sum(count for (one, other), count in confusion.items() if one != other)


def _margins(confusion: Confusion) -> tuple[dict[str, float], dict[str, float]]:
    first: dict[str, float] = defaultdict(float)
    second: dict[str, float] = defaultdict(float)
    for (one, other), count in confusion.items():
        first[one] += count
        second[other] += count
    return first, second
