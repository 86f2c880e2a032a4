"""Runs in the background. Every process with workers joins every run, so the loss of one loses nothing."""

import time
from datetime import timedelta

from django.db import InterfaceError, OperationalError
from django.utils import timezone
from django.utils.translation import gettext_noop

from annotate.db import background
from judges.models import Run
from judges.runs import control
from judges.runs.driver import drive

ABANDONED_AFTER = timedelta(seconds=30)
_FAULT = gettext_noop("Kappadesk met a fault of its own. Its log has the details.")


def join(run_id: int) -> None:
    for run in Run.objects.filter(pk=run_id):
        try:
            drive(run, patient=True)
        except Run.DoesNotExist:  # deleted with its project
            pass
        except (OperationalError, InterfaceError):
            raise
        except Exception:
            control.pause(run, _FAULT)  # or the sweep would meet the same fault for ever
            raise


def sweep_runs() -> None:
    for run in Run.objects.filter(finished=None).exclude(kind=Run.Kind.TUNE).defer("options"):
        if run.state == Run.State.CANCELLED:
            while run.clear_pending() and not background.stopping.is_set():
                time.sleep(0.05)
        elif run.state == Run.State.RUNNING and not run.borrows_key:
            background.spawn(join, run.pk)
        elif run.state == Run.State.RUNNING and run.heartbeat < timezone.now() - ABANDONED_AFTER:
            control.pause(run, control.why_abandoned(run))
