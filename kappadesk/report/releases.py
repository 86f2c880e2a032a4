"""Releases in date order. A release is a system with a date, or one period of a system's traffic."""

from collections.abc import Sequence
from datetime import date

import numpy as np

from kappadesk.report.evidence import Evidence, Responses
from kappadesk.stats.arrays import Integers


def timeline(evidence: Evidence) -> list[Responses]:
    """Those of one day stay in the order of their import. Empty where there is nothing over time."""
    dated = [each for each in _as_imported(evidence) if each.data.date]
    days = {each.data.date for each in dated}
    if len(days) < 2 and sum(not each.data.period for each in dated) < 2:
        return []
    return sorted(dated, key=lambda each: each.data.date or date.min)


def history(evidence: Evidence) -> list[Responses]:
    """For forecasts: the timeline, and then the other systems in the order of their import."""
    dated = timeline(evidence)
    return dated + [each for each in _as_imported(evidence) if each not in dated]


def first_givers(evidence: Evidence, releases: Sequence[Responses]) -> Integers:
    """By answer: the place of the first of these releases that gave it, or one past the last."""
    first = np.full(evidence.answer_count, len(releases))
    for place, release in reversed(list(enumerate(releases))):
        first[release.answers] = place
    return first


def period_of(release: Responses) -> str | None:
    return release.data.period.isoformat() if release.data.period else None


def _as_imported(evidence: Evidence) -> list[Responses]:
    """Periods stand in the place of their system."""
    whole = {system.name: [system] for system in evidence.systems}
    names = (each.system.name for each in evidence.data.sample.systems)
    return [each for name in names for each in evidence.periods.get(name) or whole[name]]
