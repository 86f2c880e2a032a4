"""Whether a rate has changed between two samples, and how large a change they could have shown."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

POWER = 0.8


class Count(NamedTuple):
    hits: int
    trials: int


def fisher(before: Count, now: Count) -> float:
    """Fisher's exact two-sided p-value: the chance of a table with these totals that is no likelier than this one."""
    hits = before.hits + now.hits
    fewest, most = max(0, hits - before.trials), min(hits, now.trials)
    k = np.arange(fewest, most, dtype=float)
    steps = (now.trials - k) * (hits - k) / ((k + 1) * (before.trials - hits + k + 1))
    logs = np.append(0.0, np.log(steps).cumsum())
    chances = np.exp(logs - logs.max())
    return float(chances[chances <= chances[now.hits - fewest] * (1 + 1e-9)].sum() / chances.sum())


def rise_that_would_show(before: Count, trials: int, level: float) -> float | None:
    """The lowest true rate that `trials` more would show to be higher, four times in five. None: no rate would."""
    from scipy.special import betaincinv

    higher = range(before.hits * trials // before.trials + 1, trials + 1)
    place = bisect_left(higher, True, key=lambda hits: fisher(before, Count(hits, trials)) < level)
    return float(betaincinv(higher[place], trials - higher[place] + 1, POWER)) if place < len(higher) else None
