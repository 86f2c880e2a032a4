"""Calls a plain or async function with a deadline, and many calls at once.

Python cannot stop a thread, so a call that hangs is left behind in a daemon thread.
"""

import asyncio
import inspect
import queue
import threading
from collections.abc import Awaitable, Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from itertools import islice
from typing import Any, TypeVar

from kappadesk.errors import InputError, JudgingError
from kappadesk.text.language import gettext_noop as _

T = TypeVar("T")
R = TypeVar("R")

USUAL_CONCURRENCY = 8
USUAL_TIMEOUT = 120.0
gave_up = threading.Event()  # set once a call has been left behind


def checked_timeout(seconds: float) -> float:
    if not 0 < seconds <= 86_400:
        raise InputError("The time allowed for one call must be above 0 seconds, and at most a day.")
    return seconds


def call(function: Callable[[], Any], timeout: float) -> Any:
    """Its result, awaited if need be. Whatever it raises, and a missed deadline, become a JudgingError."""
    result = _result(in_thread(function), timeout)
    return _LOOP.run(result, timeout) if inspect.isawaitable(result) else result


def call_each(work: Callable[[T], R], items: Iterable[T], concurrency: int) -> Iterator[tuple[T, R]]:
    """Each item with its result, as they finish. Items are drawn as there is room, and in the caller's thread."""
    if concurrency < 1:
        raise ValueError("The concurrency must be at least 1.")
    finished: queue.SimpleQueue[tuple[T, Future[R]]] = queue.SimpleQueue()
    waiting = iter(items)

    def start(item: T) -> int:
        in_thread(lambda: work(item)).add_done_callback(lambda future: finished.put((item, future)))
        return 1

    running = sum(map(start, islice(waiting, concurrency)))
    while running:
        item, future = finished.get()
        yield item, future.result()
        running += sum(map(start, islice(waiting, 1))) - 1


def in_thread(function: Callable[[], R]) -> Future[R]:
    future: Future[R] = Future()

    def run() -> None:
        try:
            future.set_result(function())
        except BaseException as error:  # `sys.exit()` too
            future.set_exception(error)

    threading.Thread(target=run, name="function", daemon=True).start()
    return future


def _result(future: Future[Any], timeout: float) -> Any:
    if not wait([future], timeout).done:
        gave_up.set()
        raise JudgingError(
            _("The function timed out: it did not return within %(seconds)s seconds.") % {"seconds": f"{timeout:g}"}
        )
    if (error := future.exception()) is not None:
        raise JudgingError(_("The function raised %(error)s") % {"error": describe(error)}) from error
    return future.result()


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {str(error)[:1000]}".removesuffix(": ")


class _SharedLoop:
    """One event loop for all calls, since an async client or semaphore works only on the loop that first used it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._loop: asyncio.AbstractEventLoop | None = None

    def run(self, awaitable: Awaitable[Any], timeout: float) -> Any:
        future: Future[Any] = Future()

        async def guarded() -> None:
            try:
                future.set_result(await awaitable)
            except BaseException as error:  # `sys.exit()` would stop the loop
                future.set_exception(error)

        loop = self._running()
        task = asyncio.run_coroutine_threadsafe(guarded(), loop)
        try:
            return _result(future, timeout)
        finally:
            if not future.done():
                task.cancel()
                self._replace_if_blocked(loop)

    def _running(self) -> asyncio.AbstractEventLoop:
        with self._lock:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                self._loop.set_default_executor(ThreadPoolExecutor(1024))  # or `to_thread` limits the concurrency
                threading.Thread(target=self._loop.run_forever, name="functions' loop", daemon=True).start()
            return self._loop

    def _replace_if_blocked(self, loop: asyncio.AbstractEventLoop) -> None:
        """A call that hangs without awaiting would otherwise fail every later one."""
        answered = threading.Event()
        loop.call_soon_threadsafe(answered.set)
        if not answered.wait(1):
            with self._lock:
                self._loop = None if self._loop is loop else self._loop


_LOOP = _SharedLoop()
