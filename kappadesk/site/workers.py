"""The workers: huey's consumers, run inside this process, for queued tasks and periodic sweeps."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from typing import Any

from django.conf import settings
from django.core.signals import request_finished, request_started
from django.utils.module_loading import import_string
from huey import MemoryHuey
from huey.api import Huey
from huey.consumer import Consumer, Scheduler

from annotate.db import background
from kappadesk.errors import InputError

SECONDS_TO_STOP = 5
SWEEPS = {  # with the seconds between calls
    "judges.runs.tasks.sweep_runs": 2,
    "judges.tuning.tasks.sweep_jobs": 2,
    "judges.review.index.updating.sweep": 4,
    "kappadesk.site.data.tasks.sweep_imports": 4,
    "kappadesk.site.data.removal.steps.sweep": 4,
    "kappadesk.site.data.uploads.sweep": 600,
}
_RENAMED = {"judges.transfer.tasks.take_up": "kappadesk.site.data.tasks.import_upload"}  # earlier releases queue these


class _Scheduler(Scheduler):
    periodic_task_seconds = 2  # huey's own minute would leave a killed worker's answers waiting


class _Consumer(Consumer):
    scheduler_class = _Scheduler

    def _set_signal_handlers(self) -> None:
        """Signals are left to the command."""


@contextmanager
def workers() -> Iterator[None]:
    """Serves the queue and runs the sweeps until the block ends."""
    request_started.connect(_note_request)
    request_finished.connect(_note_response)
    if settings.REDIS_URL:
        _check_redis()
    sweeps = MemoryHuey(results=False, utc=False)  # in memory, so that they outlive a fault of the real queue
    for name, seconds in SWEEPS.items():
        sweeps.periodic_task(partial(_is_due, seconds), name=name)(lambda name=name: _start(name))
    try:
        with background.task_queue(_start) as (huey, _send), _consuming(huey), _consuming(sweeps):
            background.has_workers.set()
            yield
    finally:
        background.has_workers.clear()
        background.stop_threads(SECONDS_TO_STOP)


def _start(name: str, *arguments: Any) -> None:
    background.spawn(import_string(_RENAMED.get(name, name)), *arguments)


@contextmanager
def _consuming(huey: Huey) -> Iterator[None]:
    consumer = _Consumer(huey, max_delay=0.4, shutdown_timeout=1)
    consumer.start()
    try:
        yield
    finally:
        consumer.stop(graceful=True)


def _is_due(seconds: int, now: datetime) -> bool:
    return now.timestamp() % seconds < _Scheduler.periodic_task_seconds


def _check_redis() -> None:
    try:
        with background.task_queue() as (huey, _send):
            huey.pending_count()
    except Exception as error:
        raise InputError(f"The Redis server at REDIS_URL cannot be used: {error}") from error


def _note_request(**_: Any) -> None:
    background.serving.add(threading.get_ident())


def _note_response(**_: Any) -> None:
    background.serving.discard(threading.get_ident())
