"""Why a running run is not moving, and for how long. The page, the API and the terminal all ask here."""

import math
from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone
from django.utils.translation import gettext as _

from judges.models import Run
from judges.runs import control, leases
from judges.versions.grading import members_of

REASONS = ("no_worker", "rate_limit", "retry", "pacing", "reply", "other_run")
QUIET_SECONDS = 3  # a shorter stop is part of ordinary work
SLOW_REPLY_SECONDS = 15


@dataclass(frozen=True)
class Wait:
    reason: str  # one of REASONS
    message: str
    seconds_waited: int  # since the run last started or finished an answer
    seconds_left: int | None = None  # None where no end is known


def wait_of(run: Run) -> Wait | None:
    if run.state != Run.State.RUNNING or run.kind == Run.Kind.TUNE:
        return None
    waited = max(int((timezone.now() - run.progressed).total_seconds()), 0)
    if not leases.is_alive(run.heartbeat):
        if run.borrows_key:
            cause = _(control.why_abandoned(run))
        else:
            cause = _("No worker has taken it up. Start “kappadesk worker” if the server has none.")
        return _open_ended("no_worker", cause, waited)
    if timed := _timed(run):
        reason, cause, left = timed
        message = _("%(cause)s Next request in %(seconds)s s.") % {"cause": cause, "seconds": left}
        return Wait(reason, message, waited, left)
    if waited >= QUIET_SECONDS and (held := _held_up(run, waited)):
        return _open_ended(*held, waited)
    return None


def _open_ended(reason: str, cause: str, waited: int) -> Wait:
    return Wait(reason, _("%(cause)s Waiting for %(seconds)s s so far.") % {"cause": cause, "seconds": waited}, waited)


def _timed(run: Run) -> tuple[str, str, int] | None:
    """A wait whose end is known: the run's own back-off, or else the endpoint's."""
    now = timezone.now()
    if run.backoff and (left := run.backoff["until"] - now.timestamp()) > 0:
        return run.backoff["reason"], run.backoff["cause"], math.ceil(left)
    if not run.endpoint or (left := (run.endpoint.next_request_at - now).total_seconds()) <= 0:
        return None
    rate = run.endpoint.requests_per_minute
    if rate and left <= 60 / rate + 1:
        return "pacing", _("The endpoint is limited to %(rate)s requests a minute.") % {"rate": rate}, math.ceil(left)
    return "rate_limit", _("The endpoint has asked all runs to wait."), math.ceil(left)


def _held_up(run: Run, waited: int) -> tuple[str, str] | None:
    now = timezone.now()
    if _has_calls(run, now):
        if not run.endpoint or waited < SLOW_REPLY_SECONDS:
            return None
        message = _("The model has not replied yet. A call is given up after %(seconds)s s.")
        return "reply", message % {"seconds": run.endpoint.timeout_seconds}
    others = Run.objects.filter(finished=None).exclude(pk=run.pk).defer("options")
    if run.bookmark is not None:
        if any(_has_calls(each, now) for each in others.filter(version=run.version_id, system=run.system_id)):
            return "other_run", _("Another run is working on some of the same answers.")
    elif run.endpoint:
        if any(_has_calls(each, now) for each in others.filter(endpoint=run.endpoint)):
            return "other_run", _("Another run is using the endpoint, which has no room for more calls.")
    elif run.version and others.filter(version__in=members_of(run.version), state=Run.State.RUNNING).exists():
        return "other_run", _("The judges that it combines are still running.")
    return None


def _has_calls(run: Run, now: datetime) -> bool:
    return run.rows.filter(lease_until__gt=now).exists()
