"""Which unit of a prediction stands for which unit of the right label, for any task."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple, cast

from skimcoat.models.protocols import PartialTask, Task
from skimcoat.models.structures import Label, Unit


class Pair(NamedTuple):
    """The two names over the same tokens. None where one side has nothing."""

    start: int
    end: int
    gold: str | None
    predicted: str | None


def pairs(task: Task, gold: Label, predicted: Label | None) -> Iterator[Pair]:
    """Equal names pair first, and the rest from the innermost, so that a tag never pairs with a phrase."""
    places: dict[tuple[int, int], tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, units in enumerate((task.units(gold), _predicted_units(task, gold, predicted))):
        for start, end, name in reversed(units):
            places[start, end][side].append(name)
    for (start, end), (wanted, found) in sorted(places.items()):
        missed = []
        for name in wanted:
            if name in found:
                found.remove(name)
                yield Pair(start, end, name, name)
            else:
                missed.append(name)
        for names in zip_longest(missed, found):
            yield Pair(start, end, *names)


def _predicted_units(task: Task, gold: Label, predicted: Label | None) -> list[Unit]:
    if predicted is None:
        return []
    return cast(PartialTask, task).units_against(gold, predicted) if task.partial else task.units(predicted)
