import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection

PATIENCE_SECONDS = 0.1  # so that a slow request holds nobody up for long

_turn = threading.Semaphore()


@contextmanager
def taking_turns() -> Iterator[None]:
    """For short requests that write. Side by side they fight over the interpreter and the write lock, and all end late.

    It only sets the pace: nothing may rely on it for being alone.
    """
    has_turn = connection.vendor == "sqlite" and _turn.acquire(timeout=PATIENCE_SECONDS)
    try:
        yield
    finally:
        if has_turn:
            _turn.release()
