"""The geometry of the charts, which are drawn as SVG with no script and no style attribute.

A report has hundreds of strips, too many for templates, so they draw themselves. Their numbers stand beside them, so a
screen reader can pass over them.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape

from kappadesk.stats.estimate import Bounds, Estimate

MARGIN = 4  # percent of a strip's width, so that a mark at either end is whole
LANE = 12  # pixels
PLOT, LEFT, TOP = 200, 44, 10  # of a square chart, in the units of its view box
JUDGE_SHAPES = ("cross", "diamond", "triangle")
_DOT = '<circle r="4"/>'
_SHAPES = {
    "cross": '<path d="M-4-4L4 4M-4 4L4-4"/>',
    "diamond": '<path d="M0-5L5 0L0 5L-5 0Z"/>',
    "triangle": '<path d="M0-5L5 4H-5Z"/>',
}


@dataclass(frozen=True)
class Key:
    shape: str
    text: str

    @property
    def svg(self) -> str:
        box = 'width="14" height="14" viewBox="-7 -7 14 14"'
        return f'<svg class="mark {self.shape}" {box} aria-hidden="true">{_SHAPES.get(self.shape, _DOT)}</svg>'


@dataclass(frozen=True)
class Mark:
    shape: str  # "solid" and "hollow" have intervals; the others are a judge's own figure
    y: int
    x: str
    low: str = ""
    high: str = ""

    @property
    def svg(self) -> str:
        line = f'<line x1="{self.low}" x2="{self.high}" y1="{self.y}" y2="{self.y}"/>' if self.low else ""
        point = f'<svg x="{self.x}" y="{self.y}" overflow="visible">{_SHAPES.get(self.shape, _DOT)}</svg>'
        return f'<g class="mark {self.shape}">{line}{point}</g>'


@dataclass(frozen=True)
class Tick:
    x: str
    text: str
    strong: bool


@dataclass(frozen=True)
class Strip:
    """One row of a forest plot. Places are percentages, so it fits any width with its marks at one size."""

    ticks: list[Tick]
    marks: list[Mark]
    height: int

    @property
    def svg(self) -> str:
        grid = "".join(
            f'<line class="grid{" strong" * tick.strong}" x1="{tick.x}" x2="{tick.x}" y1="-40" y2="120"/>'
            for tick in self.ticks
        )
        marks = "".join(mark.svg for mark in self.marks)
        return f'<svg class="strip" height="{self.height}" aria-hidden="true">{grid}{marks}</svg>'


@dataclass(frozen=True)
class Axis:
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
    def svg(self) -> str:
        texts = "".join(f'<text x="{tick.x}" y="12">{escape(tick.text)}</text>' for tick in self.ticks)
        return f'<svg class="axis" height="18" aria-hidden="true">{texts}</svg>'

    @cached_property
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
