"""Background work: queues tasks for the workers, and runs each in a thread of its own.

The queue only makes work start at once: it loses tasks when a process is killed. So the state of the work belongs in
the database, a task must be safe to run twice, and a periodic sweep picks up whatever was dropped.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.conf import settings
from django.db import connection, transaction

from annotate.db.schema import describe_failure
from kappadesk.home import private_file
from kappadesk.pacing import giving_way
from kappadesk.stack import in_one_chunk

logger = logging.getLogger(__name__)
SECONDS_FOR_A_TURN = 1  # after which a heavy page goes ahead anyway
LONGEST_PAUSE = 0.03  # seconds of giving way, after which a thread works on for a time slice
TIME_SLICE = 0.003
stopping = threading.Event()  # set while the workers shut down; long tasks should watch it
has_workers = threading.Event()  # set while this process runs workers

_running: dict[tuple[Any, ...], threading.Thread] = {}
_starting = threading.Lock()
serving: set[int] = set()  # the threads that are answering a request
_turn = threading.Lock()  # held by the heavy page that is being made


class _ThreadState(threading.local):
    slice_ends = 0.0  # until then it does not give way
    resumed = 0.0  # when it last stopped giving way
    paused = 0.0  # the seconds of pauses that its work had not made up for by then
    has_turn = False


_own = _ThreadState()


def enqueue(name: str, *arguments: int | str) -> None:
    """Asks some worker to call the function with this dotted name, once the transaction has committed."""

    def send() -> None:
        with _surviving("Queueing a task"), task_queue() as (_huey, call):
            call(name, *arguments)

    transaction.on_commit(send)


def spawn(function: Callable[..., Any], *arguments: Any) -> None:
    """Calls the function in a new thread, as it may take hours, unless this process is making the same call."""
    key = function, *arguments

    def main() -> None:
        with _surviving(function.__name__):
            in_one_chunk(function, *arguments)
        with suppress(Exception):
            connection.close()
        with _starting:
            del _running[key]

    with _starting:
        if key not in _running and not stopping.is_set():
            thread = threading.Thread(target=main, name=function.__name__, daemon=True)
            thread.start()
            _running[key] = thread


def stop_threads(seconds: float) -> None:
    """Asks what `spawn` started to stop, and waits for it this long at most."""
    with _starting:
        stopping.set()
        threads = list(_running.values())
    deadline = time.monotonic() + seconds
    for thread in threads:
        thread.join(max(deadline - time.monotonic(), 0))
    if not _running:
        stopping.clear()


def give_way() -> None:
    """Call often from a busy loop, outside transactions. A busy thread slows every page that this process serves."""
    if not serving or (now := time.monotonic()) <= _own.slice_ends:
        return
    own = {threading.get_ident()}
    if not serving - own:
        return
    # Work makes up for earlier pauses. Where the gaps between requests are too short for that, the pauses add up.
    paused = max(0.0, _own.paused - (now - _own.resumed) * LONGEST_PAUSE / TIME_SLICE)
    while serving - own:
        if paused + time.monotonic() - now > LONGEST_PAUSE:
            _own.slice_ends = time.monotonic() + TIME_SLICE
            break
        time.sleep(0.002)
    _own.resumed = time.monotonic()
    _own.paused = min(paused + _own.resumed - now, LONGEST_PAUSE)


@contextmanager
def at_low_priority() -> Iterator[None]:
    """For work that labelling must not wait for. It gives way before each query, and nothing gives way to it."""

    def after_a_pause(execute: Callable[..., Any], *query: Any) -> Any:
        if not connection.in_atomic_block:
            give_way()
        return execute(*query)

    serving.discard(threading.get_ident())
    with giving_way(give_way), connection.execute_wrapper(after_a_pause):
        yield


@contextmanager
def as_a_heavy_page() -> Iterator[None]:
    """At low priority, and one at a time: each further busy thread makes a label wait longer for the interpreter."""
    with at_low_priority():
        _take_turn()
        try:
            yield
        finally:
            _end_turn()


@contextmanager
def only_waiting() -> Iterator[None]:
    """For a request that waits for background work, which must not give way to it. Other pages go on meanwhile."""
    serving.discard(threading.get_ident())
    had_turn = _end_turn()
    try:
        yield
    finally:
        if had_turn:
            _take_turn()


def _take_turn() -> None:
    _own.has_turn = _turn.acquire(timeout=SECONDS_FOR_A_TURN)


def _end_turn() -> bool:
    had_turn, _own.has_turn = _own.has_turn, False
    if had_turn:
        _turn.release()
    return had_turn


@contextmanager
def _surviving(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if type(error).__module__.startswith(("psycopg", "redis")) or describe_failure(error):
            logger.warning("%s failed, and will be tried again: %s", what, " ".join(str(error).split()))
        else:
            logger.exception("%s failed", what)


@contextmanager
def task_queue(run: Callable[..., None] | None = None) -> Iterator[tuple[Any, Callable[..., Any]]]:
    """The huey instance, and its one task. A consumer passes `run`, which gets what `enqueue` was given."""
    import huey  # late: it loads every database driver

    def _run_task(name: str, *arguments: Any) -> None:
        assert run is not None
        run(name, *arguments)

    _run_task.__module__ = "judges.background"  # queued messages hold this name

    options: dict[str, Any] = {"name": "kappadesk", "results": False, "immediate": False}
    if settings.REDIS_URL:
        queue = huey.RedisHuey(url=settings.REDIS_URL, blocking=False, **options)
    elif connection.vendor == "postgresql":
        queue = huey.PostgresHuey(connection=_connect_to_postgres, blocking=False, create_tables=False, **options)
    else:
        queue = huey.SqliteHuey(filename=str(private_file(settings.HOME / "tasks.sqlite3")), **options)
    try:
        if isinstance(queue, huey.PostgresHuey):
            with queue.storage.db(commit=True) as cursor:  # under a lock, as workers that start together collide
                cursor.execute("SELECT to_regclass('huey_task') IS NULL, pg_advisory_xact_lock(hashtext('huey'))")
                for statement in queue.storage.ddl if cursor.fetchone()[0] else ():
                    cursor.execute(statement)
        yield queue, queue.task()(_run_task)
    finally:
        queue.storage.close()


def _connect_to_postgres() -> Any:
    import psycopg

    return psycopg.connect(**connection.get_connection_params())
