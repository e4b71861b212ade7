"""The geometry of line charts. The macros in templates/parts/charts.html draw them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

_TICKS = 6
_LETTER_WIDTH = 6.6

Series = Mapping[str, Any]


class Point(NamedTuple):
    x: float
    y: float


@dataclass(frozen=True)
class Axis:
    """Maps values to pixels, between round numbers."""

    ticks: list[float]
    start: float
    end: float

    def at(self, value: float) -> float:
        share = min(max((value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 0), 1)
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


def axes(series: Sequence[Series], width: int, height: int) -> tuple[Axis, Axis]:
    """One series is shown with all of its band. Several get the room that their curves need."""
    shown = ("y", "low", "high") if len(series) == 1 else ("y",)
    x = axis([0, *(value for line in series for value in line["x"])], 56, width - 28)
    return x, axis(
        (value for line in series for name in shown for value in line.get(name, ())), height - 44, 12
    )


def legend(series: Sequence[Series], left: float, right: float, top: float) -> list[Point]:
    """Where each named series has its entry, in rows that wrap."""
    positions, x, y = [], left, top
    for name in (line["name"] for line in series if "name" in line):
        width = 54 + _LETTER_WIDTH * len(name)
        if x > left and x + width > right:
            x, y = left, y + 20
        positions.append(Point(round(x), y))
        x += width
    return positions


def logarithms(values: Iterable[float]) -> list[float]:
    return list(map(math.log10, values))


def points(x: Axis, y: Axis, xs: Iterable[float], ys: Iterable[float]) -> str:
    """The `points` of an SVG polyline."""
    return " ".join(f"{x.at(across)},{y.at(up)}" for across, up in zip(xs, ys, strict=True))
