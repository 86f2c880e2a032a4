"""Words the advice in a message for its reader: a flag on the command line, or a choice in an upload's preview."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_uploaded = ContextVar("uploaded", default=False)


@contextmanager
def about_an_upload() -> Iterator[None]:
    token = _uploaded.set(True)
    try:
        yield
    finally:
        _uploaded.reset(token)


def advice(*, command: str, upload: str) -> str:
    return upload if _uploaded.get() else command
