"""huey's consumer, set up to run inside another program. Import it late: huey loads every database driver."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from functools import partial

from huey import MemoryHuey
from huey.api import Huey
from huey.consumer import Consumer, Scheduler


class _Scheduler(Scheduler):
    periodic_task_seconds = 2  # huey's own minute would leave a killed worker's answers waiting


class _Consumer(Consumer):
    scheduler_class = _Scheduler

    def _set_signal_handlers(self) -> None:
        """Signals are left to the command."""


@contextmanager
def consuming(huey: Huey) -> Iterator[None]:
    consumer = _Consumer(huey, max_delay=0.4, shutdown_timeout=1)
    consumer.start()
    try:
        yield
    finally:
        consumer.stop(graceful=True)


def periodic(call: Callable[[str], None], seconds_by_name: Mapping[str, int]) -> Huey:
    """Periodic tasks that pass each name to `call`. They queue in memory, so they outlive a fault of the real queue."""
    huey = MemoryHuey(results=False, utc=False)
    for name, seconds in seconds_by_name.items():
        huey.periodic_task(partial(_is_due, seconds), name=name)(lambda name=name: call(name))
    return huey


def _is_due(seconds: int, now: datetime) -> bool:
    return now.timestamp() % seconds < _Scheduler.periodic_task_seconds
