"""A change to some units of a label. A task's codec applies it."""

from collections.abc import Iterable
from typing import NamedTuple

from skimcoat.models.structures import Json, Unit


class Patch(NamedTuple):
    """Units of a label, and those to put in their place. Mostly one of each, which differ in name."""

    found: tuple[Unit, ...]
    proposed: tuple[Unit, ...]

    @classmethod
    def from_json(cls, value: Json) -> "Patch":
        """From [[units], [units]], which is what `json.dumps` makes of a patch."""
        return cls(*(tuple(map(Unit.from_json, units)) for units in value))

    @property
    def extent(self) -> tuple[int, int]:
        units = self.found + self.proposed
        return min(unit.start for unit in units), max(unit.end for unit in units)

    @property
    def only_renames(self) -> bool:
        return [unit.named("") for unit in self.found] == [unit.named("") for unit in self.proposed]

    def fits(self, units: Iterable[Unit]) -> bool:
        """Whether a label with these units still has what was found."""
        if self.only_renames:
            return set(self.found).issubset(units)
        start, end = self.extent
        return tuple(unit for unit in units if unit.start < end and start < unit.end) == self.found
