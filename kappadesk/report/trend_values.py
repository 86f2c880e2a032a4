"""The report's values over time. A release is a system with a date, or one period of a system's traffic."""

from dataclasses import dataclass
from typing import Literal

from kappadesk.stats.estimate import Estimate

ErrorRate = Literal["lets_through", "wrongly_rejects"]


@dataclass(frozen=True)
class PastForecast:
    """A release's forecast from the labels of earlier ones alone, against the score that its own labels gave."""

    judge: str
    forecast: Estimate
    held: bool  # the two differ by no more than their margins allow


@dataclass(frozen=True)
class Release:
    system: str
    period: str | None  # its first day; None for a whole system
    date: str
    questions: int
    labelled: int
    score: Estimate  # corrected where that is possible, and otherwise from people only
    corrected: bool
    forecast: Estimate  # only while it has few labels of its own
    forecast_by: str | None
    past_forecast: PastForecast | None


@dataclass(frozen=True)
class Change:
    """A release minus an earlier one."""

    system: str
    period: str | None
    previous: str
    previous_period: str | None
    paired: bool
    difference: Estimate
    p_value: float | None
    p_holm: float | None
    real: bool
    different_raters: bool  # so it is not real: some may be more lenient


@dataclass(frozen=True)
class RateTest:
    """One error rate on the answers that a release was first to give, against all earlier ones."""

    rate: ErrorRate
    before: Estimate
    now: Estimate
    p_value: float
    p_adjusted: float  # for all the judges, releases and rates
    flagged: bool
    would_show: float | None  # the lowest higher rate that is flagged four times in five; None: not even 100%


@dataclass(frozen=True)
class ReleaseErrors:
    """One judge on one release's sample."""

    system: str
    period: str | None
    lets_through: Estimate  # the share of the worst class that it puts in the best
    wrongly_rejects: Estimate  # the share of the best class that it puts in another
    flagged: bool
    tests: tuple[RateTest, ...]
    different_raters: bool = False  # it is flagged, but other people labelled it than the earlier ones
