"""The geometry of the charts. The templates draw it as SVG, with no script and no style attribute."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from kappadesk.stats.estimate import Bounds, Estimate

MARGIN = 4  # percent of a strip's width, so that a mark at either end is whole
LANE = 12  # pixels
PLOT, LEFT, TOP = 200, 44, 10  # of a square chart, in the units of its view box
JUDGE_SHAPES = ("cross", "diamond", "triangle")


@dataclass(frozen=True)
class Key:
    shape: str
    text: str


@dataclass(frozen=True)
class Mark:
    shape: str  # "solid" and "hollow" have intervals; the others are a judge's own figure
    y: int
    x: str
    low: str = ""
    high: str = ""


@dataclass(frozen=True)
class Tick:
    x: str
    text: str
    strong: bool


@dataclass(frozen=True)
class Strip:
    """One row of a forest plot. Places are percentages, so it fits any width with its marks at one size."""

    kind: ClassVar[str] = "strip"
    ticks: list[Tick]
    marks: list[Mark]
    height: int


@dataclass(frozen=True)
class Axis:
    kind: ClassVar[str] = "axis"
    low: float
    high: float
    values: tuple[float, ...]
    strong: tuple[float, ...] = ()  # reference lines, such as no difference
    percent: bool = False

    @classmethod
    def around(
        cls,
        shown: Iterable[Estimate | float | None],
        bounds: Bounds,
        *,
        strong: Sequence[float] = (),
        percent: bool = False,
    ) -> "Axis":
        """With round ends, and never so close up that a trifle looks large."""
        ends = [end for each in shown for end in ((each.low, each.high) if isinstance(each, Estimate) else (each,))]
        numbers = [*(end for end in ends if end is not None), *strong] or list(bounds)
        slack = max(0.0, (bounds[1] - bounds[0]) / 5 - (max(numbers) - min(numbers))) / 2
        low, high = max(min(numbers) - slack, bounds[0]), min(max(numbers) + slack, bounds[1])
        power = 10.0 ** math.floor(math.log10((high - low) / 4))
        step = next(power * times for times in (1, 2, 2.5, 5, 10) if power * times * 4 >= high - low - 1e-9)
        steps = range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)
        values = tuple(round(each * step, 10) for each in steps)
        return cls(values[0], values[-1], values, tuple(strong), percent)

    @property
    def ticks(self) -> list[Tick]:
        return [
            Tick(
                self._x(value),
                f"{100 * value:zg}%" if self.percent else f"{value:zg}".replace("-", "−"),
                value in self.strong,
            )
            for value in self.values
        ]

    def strip(
        self, intervals: Sequence[tuple[str, Estimate]], points: Sequence[tuple[str, float | None]] = ()
    ) -> Strip:
        """Each interval has a lane, and the points share one."""
        marks: list[Mark] = []
        for shape, each in intervals:
            if each.value is not None and each.low is not None and each.high is not None:
                marks.append(Mark(shape, LANE * (len(marks) + 1), *map(self._x, (each.value, each.low, each.high))))
        lane = LANE * (len(marks) + 1)
        marks += [Mark(shape, lane, self._x(value)) for shape, value in points if value is not None]
        return Strip(self.ticks, marks, max((mark.y for mark in marks), default=LANE) + LANE)

    def _x(self, value: float) -> str:
        share = min(max((value - self.low) / (self.high - self.low), 0), 1)
        return f"{MARGIN + share * (100 - 2 * MARGIN):.2f}%"


@dataclass(frozen=True)
class Dot:
    x: str
    y: str
    low: str
    high: str


@dataclass(frozen=True)
class Curve:
    """A line in the unit square, beside its diagonal."""

    x_title: str
    y_title: str
    line: str
    dots: list[Dot]

    @classmethod
    def through(cls, x_title: str, y_title: str, points: Sequence[tuple[float, float | Estimate]]) -> "Curve":
        dots = [
            Dot(_across(x), _up(y.value), _up(y.low), _up(y.high))
            for x, y in points
            if isinstance(y, Estimate) and y.value is not None and y.low is not None and y.high is not None
        ]
        plain = [f"{_across(x)},{_up(y)}" for x, y in points if not isinstance(y, Estimate)]
        return cls(x_title, y_title, " ".join(plain or [f"{dot.x},{dot.y}" for dot in dots]), dots)


def _across(x: float) -> str:
    return f"{LEFT + PLOT * x:.1f}"


def _up(y: float) -> str:
    return f"{TOP + PLOT * (1 - y):.1f}"
