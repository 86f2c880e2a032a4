"""Alignments and sealed tests that were started in the browser."""

from django.utils import timezone

from annotate.db import background
from judges.models import Run
from judges.tuning import jobs


def take_up(run_id: int) -> None:
    if run := jobs.take_up(run_id):
        jobs.work(run)


def sweep_jobs() -> None:
    """A job whose process died is not begun again, since that would spend its budget twice."""
    for run in Run.objects.filter(finished=None, kind=Run.Kind.TUNE):
        if run.bookmark is not None:
            background.spawn(take_up, run.pk)
        elif run.heartbeat < timezone.now() - jobs.SILENT_FOR:
            jobs.cancel(run, jobs.INTERRUPTED)
