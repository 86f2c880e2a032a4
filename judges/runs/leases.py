"""Leases on pending rows, and how many more rows an endpoint's limits allow to be started.

A row is taken for a few seconds at a time, so the work of a killed process comes free by itself. An endpoint's limits
are worked out from the live leases, under a lock on its row, so they hold across processes.

What runs between a reply and the next call is in SQL: the endpoint stands idle while the ORM builds a query.
"""

import math
import secrets
import time
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.db import connection
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL
from django.utils import timezone
from django.utils.translation import gettext_noop

from judges.models import Endpoint, Run
from judges.models.runs import row_model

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


def claim(run: Run, count: int) -> list[Lease]:
    """This and the functions below are for a caller that has locked the run."""
    if count <= 0:
        return []
    now, holder, table = timezone.now(), secrets.token_hex(8), _table(run.kind)
    free = f"run_id = {run.pk:d} AND status = 'pending' AND (lease_until IS NULL OR lease_until <= %s)"
    rows = [pk for (pk,) in _sql(f"SELECT id FROM {table} WHERE {free} ORDER BY id LIMIT {count:d}", now)]
    if rows:
        _sql(
            f"UPDATE {table} SET lease_holder = %s, lease_until = %s WHERE id IN ({id_list(rows)})", holder, now + LEASE
        )
    return [Lease(row, holder) for row in rows]


def still_held(run: Run, leases: Collection[Lease]) -> set[Lease]:
    rows = id_list(lease.row for lease in leases)
    found = _sql(f"SELECT id, lease_holder FROM {_table(run.kind)} WHERE id IN ({rows})")
    holders = dict(found)
    return {lease for lease in leases if holders.get(lease.row) == lease.holder}


def renew(run: Run, leases: Collection[Lease]) -> None:
    if leases:
        _held(run, leases).update(lease_until=timezone.now() + LEASE)


def release(run: Run, leases: Collection[Lease]) -> None:
    if leases:
        _held(run, leases).update(lease_holder="", lease_until=None)


def id_list(ids: Iterable[int]) -> str:
    """For `IN (...)`."""
    return ", ".join(map(int.__repr__, ids)) or "NULL"


def is_alive(heartbeat: datetime) -> bool:
    return heartbeat > timezone.now() - LEASE


def live_holds(endpoint: Endpoint) -> dict[str, Any]:
    """A hold is to a single request what a lease is to a run's row: a place at the endpoint, and money set aside."""
    return {key: hold for key, hold in endpoint.holds.items() if hold["until"] > time.time()}


def runs_at(endpoint: Endpoint) -> tuple[list[Run], Counter[int]]:
    """Its open runs, and by id how many rows each has under way."""
    columns = "id, kind, state, heartbeat, concurrency, total, done, dearest"
    sharing = f"SELECT {columns} FROM judges_run WHERE endpoint_id = %s AND finished IS NULL AND kind <> %s"
    runs = list(Run.objects.raw(sharing, [endpoint.pk, Run.Kind.TUNE.value]))
    live = f"run_id IN ({id_list(each.pk for each in runs)}) AND lease_until > %s"
    busy: Counter[int] = Counter()
    for kind in {each.kind for each in runs}:
        busy.update(pk for (pk,) in _sql(f"SELECT run_id FROM {_table(kind)} WHERE {live}", timezone.now()))
    return runs, busy


def room_for_request(endpoint: Endpoint, dearest: float | None) -> Room:
    """How many more holds it allows. Runs do not crowd them out, but give way as their calls return."""
    holds = live_holds(endpoint)
    count = endpoint.concurrency - len(holds)
    if endpoint.spending_cap is None:
        return Room(count)
    if _affordable(left := endpoint.spending_cap - endpoint.spent, dearest) < 1:
        return Room(0, ENDPOINT_CAP)
    unknown = len(holds) if dearest is None else 0
    return Room(min(count, _affordable(left - _promised(endpoint, *runs_at(endpoint)), dearest) - unknown))


def room_for(run: Run, endpoint: Endpoint) -> Room:
    """How many more answers the run may start. Runs that use one endpoint share it equally."""
    runs, busy = runs_at(endpoint)
    others = [each for each in runs if each != run and each.state == Run.State.RUNNING and is_alive(each.heartbeat)]
    fair = endpoint.concurrency // (len(others) + 1)
    share = endpoint.concurrency - sum(min(fair, each.concurrency or fair, each.total - each.done) for each in others)
    free = endpoint.concurrency - busy.total() - len(live_holds(endpoint))
    count = min(min(share, run.concurrency or share) - busy[run.pk], free)

    if run.spending_cap is not None and not endpoint.has_prices:
        return Room(0, NO_PRICES)
    caps = (
        (run.spending_cap, run.spent or 0, busy[run.pk] * (run.dearest or 0), RUN_CAP),
        (endpoint.spending_cap, endpoint.spent, _promised(endpoint, runs, busy), ENDPOINT_CAP),
    )
    for cap, spent, under_way, cause in caps:
        if cap is None:
            continue
        if _affordable(cap - spent, run.dearest) < 1:
            return Room(0, cause)
        unknown = busy[run.pk] if run.dearest is None else 0
        count = min(count, _affordable(cap - spent - under_way, run.dearest) - unknown)
    return Room(count)


def _promised(endpoint: Endpoint, runs: list[Run], busy: Counter[int]) -> float:
    """What the calls under way may cost."""
    held = sum(hold["cost"] for hold in live_holds(endpoint).values())
    return held + sum(busy[each.pk] * (each.dearest or 0) for each in runs)


def _affordable(money: float, highest_cost: float | None) -> int:
    """How many answers the money pays for. Until an answer's cost is known, they go one at a time."""
    if highest_cost is None:
        return int(money > 0)
    return math.floor(money / highest_cost + 1e-9) if highest_cost else 1_000_000


def _held(run: Run, leases: Collection[Lease]) -> QuerySet[Any]:
    rows, holders = {lease.row for lease in leases}, {lease.holder for lease in leases}
    return run.rows.filter(pk__in=RawSQL(id_list(rows), ()), lease_holder__in=holders)


def _table(kind: str) -> str:
    return row_model(kind)._meta.db_table


def _sql(statement: str, *values: str | datetime) -> list[tuple[Any, ...]]:
    adapt = connection.ops.adapt_datetimefield_value
    with connection.cursor() as cursor:
        cursor.execute(statement, [adapt(each) if isinstance(each, datetime) else each for each in values])
        return cursor.fetchall() if cursor.description else []
