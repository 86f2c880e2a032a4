"""The steps of a run that are the same whether this process works on it or another does, through the API."""

import time
from collections.abc import Sequence

from django.db import connection, transaction
from django.utils import timezone

from judges.models import Run
from judges.runs import planning
from judges.runs.jobs import Job, Outcome
from judges.runs.missing_scale import fail_misread


def plan_some(run: Run, job: Job) -> bool:
    """Writes a batch of pending rows, and returns whether the stored cursor has moved and more are left."""
    started = time.monotonic()
    with transaction.atomic():
        planning.lock_runs(run.version_id, run.system_id)
        run = Run.objects.get(pk=run.pk)
        before = run.bookmark
        if run.bookmark is not None and run.state == Run.State.RUNNING:
            job.plan_some(run)
            run.save(update_fields=["bookmark", "total", "done", "failed"])
    if before is not None and run.bookmark == before:
        time.sleep(0.2)  # another run is working on some of these rows
    if connection.vendor == "sqlite":
        time.sleep(min(time.monotonic() - started, 0.2))  # leaves the write lock free half of the time
    return run.bookmark not in (None, before)


def store(run: Run, job: Job, outcomes: Sequence[Outcome]) -> None:
    """For a run that the caller has locked, and saves."""
    if outcomes:
        run.failed += job.store(outcomes)
        run.done += len(outcomes)
        fail_misread(run)


def finish_if_done(run: Run) -> bool:
    """For a planned run that the caller has locked, and saves."""
    if done := not run.rows.filter(status="pending").exists():
        run.state, run.finished = Run.State.FINISHED, timezone.now()
        fail_misread(run)
    return done
