"""The geometry of the chart over time. Places across are percentages, so its text has one size at any width."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from kappadesk.report.charts import Axis
from kappadesk.stats.estimate import Bounds, Estimate

TOP, HEIGHT = 10, 140  # pixels; templates/report/trend.html puts the names below
MOST_NAMES, NAMES_ON_A_PHONE, LONGEST_NAME = 8, 3, 14


class Point(NamedTuple):
    name: str
    date: str
    estimate: Estimate
    shape: str  # "solid", "hollow" or "diamond"
    title: str  # the same in words


class Step(NamedTuple):
    start: int  # places among the points
    end: int
    tone: str  # "best" or "worst" for a real change
    text: str


@dataclass(frozen=True)
class TrendPlot:
    ticks: list[dict[str, str]]
    steps: list[dict[str, str]]
    marks: list[dict[str, str]]
    names: list[dict[str, str | bool]]

    @classmethod
    def of(cls, points: Sequence[Point], steps: Sequence[Step], bounds: Bounds) -> "TrendPlot":
        axis, last = Axis.around([point.estimate for point in points], bounds), len(points) - 1

        def x(place: float) -> str:
            return f"{100 * (place + 0.5) / len(points):.2f}%"

        def y(value: float | None) -> str:
            return f"{TOP + HEIGHT * (axis.high - (value or 0)) / (axis.high - axis.low):.1f}"

        def line(step: Step) -> dict[str, str]:
            before, after = (points[place].estimate.value or 0 for place in (step.start, step.end))
            ends = {"x1": x(step.start), "x2": x(step.end), "y1": y(before), "y2": y(after)}
            middle = {"x": x((step.start + step.end) / 2), "y": y(max(before, after))}
            return ends | middle | {"tone": step.tone, "text": step.text}

        def mark(place: int, point: Point) -> dict[str, str]:
            heights = {name: y(getattr(point.estimate, name)) for name in ("value", "low", "high")}
            return heights | {"x": x(place), "shape": point.shape, "title": point.title}

        named = range(last, -1, -math.ceil(len(points) / MOST_NAMES))
        on_a_phone = named[:: math.ceil(len(named) / NAMES_ON_A_PHONE)]
        return cls(
            ticks=[{"y": y(value), "text": tick.text} for value, tick in zip(axis.values, axis.ticks, strict=True)],
            steps=list(map(line, steps)),
            marks=[mark(*each) for each in enumerate(points) if each[1].estimate.value is not None],
            names=[
                {"x": x(at), "name": _short(points[at].name), "date": points[at].date, "minor": at not in on_a_phone}
                for at in reversed(named)
            ],
        )


def _short(name: str) -> str:
    """Its end is what tells one release from the next."""
    return name if len(name) <= LONGEST_NAME else f"…{name[1 - LONGEST_NAME :]}"
