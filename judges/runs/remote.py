"""The server's side of a run whose function is called in another process. Only arguments and results travel."""

import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from judges.models import Run
from judges.runs import control, leases, steps
from judges.runs.collecting import Collecting
from judges.runs.jobs import Item, Job, Outcome
from judges.runs.judging import Judging
from judges.runs.leases import Lease
from judges.versions import editing
from kappadesk.errors import ConflictError
from kappadesk.functions.exchange import read_judgement, read_reply

_SECONDS_OF_PLANNING = 1  # in one request


@dataclass(frozen=True)
class Result:
    """What the function returned, or why the call failed."""

    returned: Any = None
    failure: str = ""
    latency_ms: float | None = None


def exchange(run: Run, results: Mapping[Lease, Result], keep: Collection[Lease], take: int) -> tuple[Run, list[Item]]:
    """Stores the results whose leases are still held, renews the leases to `keep`, and leases up to `take` more."""
    if run.endpoint_id or not control.calls_function(run):  # a command that asks a service has an endpoint
        raise ConflictError(_("This run calls no function, so it takes no results from outside."))
    job: Job = Collecting(run) if run.kind == Run.Kind.COLLECT else Judging(run)
    if take and run.cause == control.why_abandoned(run):  # it was only out of reach for a while
        Run.objects.filter(pk=run.pk, state=Run.State.PAUSED).update(state=Run.State.RUNNING, cause="")
    deadline = time.monotonic() + _SECONDS_OF_PLANNING
    while run.bookmark is not None and steps.plan_some(run, job) and time.monotonic() < deadline:
        pass
    with transaction.atomic():
        run = Run.objects.select_for_update(no_key=True).defer("options").get(pk=run.pk)
        was_running = run.state == Run.State.RUNNING
        stored = _store(run, job, results)
        leases.renew(run, keep)
        claimed = leases.claim(run, take) if was_running and run.bookmark is None else []
        run.heartbeat = timezone.now()
        run.progressed = run.heartbeat if stored or claimed else run.progressed
        if was_running and run.bookmark is None and not claimed:
            steps.finish_if_done(run)
        run.save(update_fields=["state", "done", "failed", "heartbeat", "progressed", "finished"])
    if run.state != Run.State.RUNNING and (was_running or stored):
        control.recount(run)
    if run.state == Run.State.FINISHED and run.done and run.version and run.version.judge.current == run.version:
        editing.fall_back(run.version, run.version.judge.versions.filter(number=run.options.get("replaces", 0)).first())
    return run, job.items(claimed) if claimed else []


def _store(run: Run, job: Job, results: Mapping[Lease, Result]) -> int:
    """A lease is of this run alone, and ends with its result, so a result that comes again is passed over."""
    held = leases.still_held(run, results)
    ours = set(run.rows.filter(pk__in=[lease.row for lease in held]).values_list("pk", flat=True))
    outcomes = []
    for item in job.items([lease for lease in held if lease.row in ours]):
        result = results[item.lease]
        outcome = Outcome(item, failure=result.failure, latency_ms=result.latency_ms)
        if not result.failure:
            outcome.result = (
                read_judgement(result.returned, run.version.judge.criterion.scale, item.notes["arguments"]["answer"])
                if run.version
                else read_reply(result.returned, result.latency_ms)
            )
        outcomes.append(outcome)
    steps.store(run, job, outcomes)
    return len(outcomes)
