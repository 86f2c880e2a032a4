"""Lets one labelling request at a time work on SQLite."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection

TIMEOUT_SECONDS = 0.1  # so that a slow request holds nobody up for long

_lock = threading.Semaphore()


@contextmanager
def write_lock() -> Iterator[None]:
    """For short requests that write. Side by side they contend for the interpreter, and cost half as much again.

    It only sets the pace: nothing may rely on it for being alone.
    """
    acquired = connection.vendor == "sqlite" and _lock.acquire(timeout=TIMEOUT_SECONDS)
    try:
        yield
    finally:
        if acquired:
            _lock.release()
