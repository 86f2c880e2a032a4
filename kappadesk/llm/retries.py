"""How long to wait before a request is tried again."""

import random
import time
from collections.abc import Callable
from typing import TypeVar

from kappadesk.llm.errors import FatalError, TransientError, UnreachableError

BACKOFF: tuple[float, ...] = (0.5, 1.0, 2.0)  # seconds before each new try after a server error or a time-out
RATE_LIMIT_BACKOFF: tuple[float, ...] = (1.0, 2.0, 4.0, 8.0, 15.0, 30.0)  # where the server names no time
LONGEST_WAIT = 600

T = TypeVar("T")


def with_retries(work: Callable[[], T]) -> T:
    """For a caller that shares no limits with others. The last TransientError passes through, or becomes fatal."""
    waits = {False: iter(BACKOFF), True: iter(RATE_LIMIT_BACKOFF)}
    while True:
        try:
            return work()
        except TransientError as error:
            check_wait(error)
            if (usual := next(waits[error.rate_limited], None)) is None:
                raise last_error(error) from None
            time.sleep(seconds_to_wait(error, usual))


def check_wait(error: TransientError) -> None:
    if (error.retry_after or 0) > LONGEST_WAIT:
        raise FatalError(f"{error} It asks for a wait of {error.retry_after:.0f} seconds.") from None


def seconds_to_wait(error: TransientError, usual: float) -> float:
    return usual * random.uniform(1, 1.25) if error.retry_after is None else error.retry_after or 0.1


def last_error(error: TransientError) -> Exception:
    """What to raise after the last try. A rate limit or an unreachable server is no fault of the answer."""
    return FatalError(str(error)) if error.rate_limited or isinstance(error, UnreachableError) else error
