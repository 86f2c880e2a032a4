"""The task queue, and the worker threads that serve it."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def workers() -> Iterator[None]:
    yield
