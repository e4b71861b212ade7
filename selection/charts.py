"""The geometry of line charts. The macros in templates/parts/charts.html draw them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

_TICKS = 5


@dataclass(frozen=True)
class Axis:
    """Maps values to pixels, between round numbers."""

    ticks: list[float]
    start: float
    end: float

    def at(self, value: float) -> float:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(self.start + share * (self.end - self.start), 1)


def axis(values: Iterable[float], start: float, end: float) -> Axis:
    values = list(values)
    low, high = min(values), max(values)
    rough = max(high - low, 1) / _TICKS
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * multiple for multiple in (1, 2, 5, 10) if power * multiple >= rough)
    first = math.floor(low / step)
    last = max(math.ceil(high / step), first + 1)
    return Axis([round(number * step, 10) for number in range(first, last + 1)], start, end)


def points(x: Axis, y: Axis, xs: Iterable[float], ys: Iterable[float]) -> str:
    """The `points` of an SVG polyline."""
    return " ".join(f"{x.at(across)},{y.at(up)}" for across, up in zip(xs, ys, strict=True))
