"""Lets one import, removal or change of rubric at a time work on a project. Labelling never waits for it."""

import hashlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from django.conf import settings
from django.db import Error, connection
from django.utils.translation import gettext as _
from filelock import FileLock, Timeout

from annotate.models import Batch, Project, RemovalStep
from kappadesk.errors import ConflictError

GIVES_WAY = "gives_way"  # a key of `Batch.options`: a preview's check, which stops for whoever needs the project


class BusyError(ConflictError):
    """Someone else holds the project's lock."""


def require_whole(project: Project) -> None:
    """For a report or an export, which would be wrong if it saw half of a removal."""
    if project.removal_steps.exclude(action=RemovalStep.PURGE).exists():
        raise BusyError(_("Rows are being removed from the project. Try again in a moment."))


@contextmanager
def project_lock(slug: str, *, urgent: bool = True) -> Iterator[None]:
    """It dies with its process. So whoever holds it knows that any unfinished import or removal was abandoned.

    An `urgent` caller cancels a preview's check that holds it, and waits while that cleans up.
    """
    checks = Batch.objects.filter(project__slug=slug, tidied=False, **{f"options__{GIVES_WAY}": True})
    with ExitStack() as held:
        while True:
            # Inside a transaction, the check would not see that it is cancelled.
            waits = urgent and not connection.in_atomic_block and checks.exists()
            if waits:
                checks.update(state=Batch.State.FAILED)
            try:
                held.enter_context(_lock(slug))
                break
            except BusyError:
                if not waits:
                    raise
        yield


@contextmanager
def _lock(slug: str) -> Iterator[None]:
    key = int.from_bytes(hashlib.sha256(f"import:{slug}".encode()).digest()[:7])
    message = _("An import or a removal is running in “%(project)s”, so nothing was changed. Try again when it ends.")
    busy = BusyError(message % {"project": slug})
    if connection.vendor == "sqlite":
        (settings.HOME / "locks").mkdir(exist_ok=True)
        try:
            held = FileLock(settings.HOME / "locks" / f"import-{key:x}").acquire(timeout=0.5)
        except Timeout:
            raise busy from None
        with held:
            yield
        return
    with connection.cursor() as cursor:
        # The server takes a moment to notice that a killed client has gone.
        for pause in (0, 0.1, 0.4, 1):
            cursor.execute("SELECT pg_sleep(%s), pg_try_advisory_lock(%s)", [pause, key])
            if cursor.fetchone()[1]:
                break
        else:
            raise busy
    try:
        yield
    finally:
        with suppress(Error), connection.cursor() as cursor:  # a lost connection has lost its lock
            cursor.execute("SELECT pg_advisory_unlock(%s)", [key])
