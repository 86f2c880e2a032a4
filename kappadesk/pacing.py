"""Lets whoever starts a long computation pause it now and then. Python runs one thread at a time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_pause: ContextVar[Callable[[], None]] = ContextVar("pause", default=lambda: None)


def give_way() -> None:
    """Call every millisecond or so."""
    _pause.get()()


@contextmanager
def giving_way(pause: Callable[[], None]) -> Iterator[None]:
    token = _pause.set(pause)
    try:
        yield
    finally:
        _pause.reset(token)
