"""The days, weeks or months that traffic falls into, by UTC. A period is known by its first day."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, date, datetime, timedelta

from kappadesk.errors import InputError
from kappadesk.text.language import gettext as _

PERIODS = ("day", "week", "month")
MOST_RELEASES = 60  # the latest; earlier traffic still counts in its system's score

Traffic = Mapping[date, Mapping[int, int]]  # by period and answer id: how often it was given


def check_period(period: str) -> str:
    if period not in PERIODS:
        raise InputError(_("The period must be day, week or month, not “%(name)s”.") % {"name": period})
    return period


def first_day(moment: datetime, period: str) -> date:
    """Weeks begin on Monday."""
    day = moment.astimezone(UTC).date()
    return day - timedelta(days={"day": 0, "week": day.weekday(), "month": day.day - 1}[period])


def by_period(requests: Iterable[tuple[int, datetime, int]], period: str) -> Traffic:
    """From each request's answer id, time and count. The earliest period comes first."""
    found: dict[date, Counter[int]] = defaultdict(Counter)
    for answer_id, asked_at, times in requests:
        found[first_day(asked_at, period)][answer_id] += times
    return dict(sorted(found.items()))


def latest_pair(systems: Sequence[tuple[str, date | None]]) -> tuple[str, str] | None:
    """The latest name and the one before: by date if all have one, and else in the order given, that of arrival."""
    dated = all(day for _name, day in systems)
    names = [name for name, _day in (sorted(systems, key=lambda each: each[1] or date.min) if dated else systems)]
    return (names[-1], names[-2]) if len(names) > 1 else None
