"""Keeps a long list of disagreements while a reviewer walks through it, since making it reads every label."""

import time
from collections.abc import Callable, Hashable
from threading import Lock

from judges.models import Verdict
from judges.review.disagreements import Disagreement

LONG_FROM = 1000
KEPT_SECONDS = 300
_MOST_KEPT = 8

_kept: dict[Hashable, tuple[float, list[Disagreement]]] = {}
_lock = Lock()


def listed_for(key: Hashable, at: int | None, make: Callable[[], list[Disagreement]]) -> list[Disagreement]:
    """Opening a list makes it afresh. A step to the answer `at` may reuse the one that this process made last."""
    made, listed = _kept.get(key, (0, []))
    if at and time.monotonic() - made < KEPT_SECONDS and _still_judged(listed, at):
        return listed
    listed = make()
    with _lock:
        _kept.pop(key, None)
        if len(listed) >= LONG_FROM:
            _kept[key] = time.monotonic(), listed
        if len(_kept) > _MOST_KEPT:
            del _kept[next(iter(_kept))]
    return listed


def _still_judged(listed: list[Disagreement], answer_id: int) -> bool:
    found = next((each for each in listed if each.answer_id == answer_id), None)
    judged = Verdict.objects.filter(status__in=[Verdict.Status.SCORED, Verdict.Status.FAILED])
    return found is not None and judged.filter(pk=found.verdict_id).exists()
