"""What a kappa's interval says in words, and about how many more labels would tell."""

import math
from dataclasses import dataclass
from enum import StrEnum

from kappadesk.stats.estimate import Estimate

AGREES_WELL = 0.6
AGREES_POORLY = 0.4
TOO_CLOSE = 0.01  # nearer to a limit than this, no affordable sample would tell


class Level(StrEnum):
    WELL = "well"
    MODERATELY = "moderately"
    POORLY = "poorly"
    NOT_YET_KNOWN = "not_yet_known"


@dataclass(frozen=True)
class Trust:
    level: Level
    more_labels: int | None = None  # only while not yet known, and None if there is no kappa or it sits on a limit


def trust(kappa: Estimate, *, well: float = AGREES_WELL, poorly: float = AGREES_POORLY) -> Trust:
    if kappa.low is None or kappa.high is None:
        return Trust(Level.NOT_YET_KNOWN)
    if kappa.low >= well:
        return Trust(Level.WELL)
    if kappa.high < poorly:
        return Trust(Level.POORLY)
    if kappa.low >= poorly and kappa.high < well:
        return Trust(Level.MODERATELY)
    needs = [labels_to_clear(kappa, limit) for limit in (poorly, well)]
    return Trust(Level.NOT_YET_KNOWN, None if None in needs else max([1, *filter(None, needs)]))


def labels_to_clear(estimate: Estimate, limit: float) -> int | None:
    """About how many more labels would take the interval off `limit`, if the value stayed where it is."""
    if estimate.value is None or estimate.low is None or estimate.high is None:
        return None
    if estimate.excludes(limit):
        return 0
    gap = abs(estimate.value - limit)
    if gap < TOO_CLOSE:
        return None
    distance = estimate.value - estimate.low if limit < estimate.value else estimate.high - estimate.value
    return math.ceil(estimate.n * ((distance / gap) ** 2 - 1))
