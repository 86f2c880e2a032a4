"""Who is working on which pending row, and how many more may be started.

A row is taken for a few seconds at a time, so the work of a killed process comes free by itself. An endpoint's limits
are worked out from the live leases, under a lock on its row, so they hold across processes.
"""

import math
import secrets
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext_noop

from judges.endpoints import has_prices
from judges.models import Attempt, Endpoint, Run, Verdict

LEASE = timedelta(seconds=6)
RENEW_SECONDS = 1.5

RUN_CAP = gettext_noop("The run has reached its spending cap.")
ENDPOINT_CAP = gettext_noop("The endpoint has reached the spending cap that the administrator set.")
NO_PRICES = gettext_noop("The run has a spending cap, but the endpoint no longer has prices.")


class Lease(NamedTuple):
    row: int
    holder: str  # new for every claim, so a late reply is never taken for that of a later claim


@dataclass(frozen=True)
class Room:
    count: int
    cause: str = ""  # why there will be none until a person acts


def rows_of(run: Run) -> QuerySet[Any]:
    return Attempt.objects.all() if run.kind == Run.Kind.COLLECT else Verdict.including_hidden.all()


def claim(run: Run, count: int) -> list[Lease]:
    """This and the functions below are for a caller that has locked the run."""
    now = timezone.now()
    free = rows_of(run).filter(run=run, status="pending").exclude(lease_until__gt=now)
    rows = list(free.order_by("pk").values_list("pk", flat=True)[:count]) if count > 0 else []
    holder = secrets.token_hex(8)
    rows_of(run).filter(pk__in=rows).update(lease_holder=holder, lease_until=now + LEASE)
    return [Lease(row, holder) for row in rows]


def still_held(run: Run, leases: Collection[Lease]) -> set[Lease]:
    found = rows_of(run).filter(pk__in=[lease.row for lease in leases]).values_list("pk", "lease_holder")
    return {Lease(*each) for each in found}.intersection(leases)


def renew(run: Run, leases: Collection[Lease]) -> None:
    _held(run, leases).update(lease_until=timezone.now() + LEASE)


def release(run: Run, leases: Collection[Lease]) -> None:
    _held(run, leases).update(lease_holder="", lease_until=None)


def is_alive(heartbeat: datetime) -> bool:
    return heartbeat > timezone.now() - LEASE


def room_for(run: Run, endpoint: Endpoint) -> Room:
    """How many more answers the run may start. Runs that use one endpoint share it equally."""
    sharing = Run.objects.filter(endpoint=endpoint, finished=None).exclude(kind=Run.Kind.TUNE)
    runs = list(sharing.only("kind", "state", "heartbeat", "concurrency", "total", "done", "dearest"))
    busy: Counter[int] = Counter()
    for each in {each.kind: each for each in runs}.values():
        live = rows_of(each).filter(run__in=runs, lease_until__gt=timezone.now())
        busy.update(live.values_list("run", flat=True))
    others = [each for each in runs if each != run and each.state == Run.State.RUNNING and is_alive(each.heartbeat)]
    fair = endpoint.concurrency // (len(others) + 1)
    share = endpoint.concurrency - sum(min(fair, each.concurrency or fair, each.total - each.done) for each in others)
    count = min(min(share, run.concurrency or share) - busy[run.pk], endpoint.concurrency - busy.total())

    if run.spending_cap is not None and not has_prices(endpoint):
        return Room(0, NO_PRICES)
    promised = {each.pk: busy[each.pk] * (each.dearest or 0) for each in runs}
    caps = (
        (run.spending_cap, run.spent or 0, promised.get(run.pk, 0), RUN_CAP),
        (endpoint.spending_cap, endpoint.spent, sum(promised.values()), ENDPOINT_CAP),
    )
    for cap, spent, under_way, cause in caps:
        if cap is None:
            continue
        if _affordable(cap - spent, run.dearest) < 1:
            return Room(0, cause)
        unknown = busy[run.pk] if run.dearest is None else 0
        count = min(count, _affordable(cap - spent - under_way, run.dearest) - unknown)
    return Room(count)


def _affordable(money: float, dearest: float | None) -> int:
    """Until an answer's cost is known, they go one at a time."""
    if dearest is None:
        return int(money > 0)
    return math.floor(money / dearest + 1e-9) if dearest else 1_000_000


def _held(run: Run, leases: Collection[Lease]) -> QuerySet[Any]:
    rows, holders = {lease.row for lease in leases}, {lease.holder for lease in leases}
    return rows_of(run).filter(pk__in=rows, lease_holder__in=holders)
