"""Kappa without an interval, for choosing among candidates. It is never evidence."""

from collections import Counter
from collections.abc import Sequence


def plain_kappa(people: Sequence[str], judge: Sequence[str]) -> float | None:
    """None where chance alone would agree on everything."""
    n, said = len(people), Counter(judge)
    chance = sum(count * said[name] for name, count in Counter(people).items())
    matches = sum(one == other for one, other in zip(people, judge, strict=True))
    return None if chance == n * n else (n * matches - chance) / (n * n - chance)
