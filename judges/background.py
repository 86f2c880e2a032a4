"""The task queue, and the worker threads that serve it.

An area declares its work in a module named `tasks` (judges/runs/tasks.py, say), which workers find by that name.
The queue only makes work start at once: it loses tasks when a process is killed. So the state of the work belongs in
the database, a task must be safe to run twice, and a sweep picks up whatever was dropped.
"""

import logging
import pkgutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

from django.conf import settings
from django.core.signals import request_finished, request_started
from django.db import connection, transaction

from kappadesk.database import describe_failure
from kappadesk.errors import InputError
from kappadesk.home import private_file

THREADS = 4
SECONDS_TO_STOP = 5

Function = TypeVar("Function", bound=Callable[..., Any])

logger = logging.getLogger(__name__)
stopping = threading.Event()  # set while the workers shut down; long tasks should watch it

_tasks: dict[str, Callable[..., Any]] = {}
_sweeps: dict[Callable[[], Any], float] = {}
_threads: set[threading.Thread] = set()
_serving: set[int] = set()  # the threads that are answering a request
_turn = threading.local()


def task(function: Function) -> Function:
    """Lets `enqueue` name the function. Called directly, it runs in place."""
    _tasks[_name(function)] = function
    return function


def sweep(seconds: float) -> Callable[[Function], Function]:
    """Every process with workers calls the function when it starts, and then this often, in a thread of its own."""

    def register(function: Function) -> Function:
        _sweeps[function] = seconds
        return function

    return register


def enqueue(function: Callable[..., Any] | str, *arguments: int | str) -> None:
    """Asks some worker to call a task, given as itself or by its dotted name, once the transaction has committed."""

    def send() -> None:
        with _surviving("Queueing a task"), _queue() as (_huey, call):
            call(function if isinstance(function, str) else _name(function), *arguments)

    transaction.on_commit(send)


def spawn(function: Callable[..., Any], *arguments: Any) -> None:
    """A thread in this process, for work that may take hours and should not keep a worker from the queue."""

    def main() -> None:
        _call(function, *arguments)
        _threads.discard(thread)

    thread = threading.Thread(target=main, name=function.__name__, daemon=True)
    thread.start()
    _threads.add(thread)


def give_way() -> None:
    """Call often from a busy loop, outside transactions. A busy thread slows every page that this process serves."""
    if _serving and time.monotonic() > getattr(_turn, "ends", 0):
        others = {threading.get_ident()}
        deadline = time.monotonic() + 0.03
        while _serving - others and time.monotonic() < deadline:
            time.sleep(0.002)
        _turn.ends = time.monotonic() + 0.003


@contextmanager
def workers() -> Iterator[None]:
    """Serves the queue and runs the sweeps, in threads, until the block ends."""
    _import_tasks()
    if settings.REDIS_URL:
        _check_redis()
    request_started.connect(_note_request)
    request_finished.connect(_note_response)
    for _ in range(THREADS):
        spawn(_serve_queue)
    for function, seconds in _sweeps.items():
        spawn(_repeat, function, seconds)
    try:
        yield
    finally:
        stopping.set()
        deadline = time.monotonic() + SECONDS_TO_STOP
        while (alive := [each for each in _threads.copy() if each.is_alive()]) and time.monotonic() < deadline:
            alive[0].join(deadline - time.monotonic())
        _threads.clear()
        if not alive:
            stopping.clear()


def _serve_queue() -> None:
    while not stopping.is_set():
        with _surviving("Reading the task queue"), _queue() as (huey, _call_later):
            while not stopping.is_set():
                if waiting := huey.dequeue():
                    huey.execute(waiting)
                else:
                    stopping.wait(0.4)
        stopping.wait(3)


def _repeat(function: Callable[[], Any], seconds: float) -> None:
    while not stopping.is_set():
        _call(function)
        stopping.wait(seconds)


def _run_task(name: str, *arguments: Any) -> None:
    _call(_tasks[name], *arguments)


def _call(function: Callable[..., Any], *arguments: Any) -> None:
    with _surviving(_name(function)):
        function(*arguments)
    with suppress(Exception):
        connection.close()  # the next call gets a sound connection, also after the database has restarted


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
def _queue() -> Iterator[tuple[Any, Callable[..., Any]]]:
    import huey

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


def _check_redis() -> None:
    try:
        with _queue() as (huey, _call_later):
            huey.pending_count()
    except Exception as error:
        raise InputError(f"The Redis server at REDIS_URL cannot be used: {error}") from error


def _import_tasks() -> None:
    package = Path(__file__).parent
    for module in pkgutil.iter_modules([str(package)]):
        if module.name == "tasks":
            import_module("judges.tasks")
        elif (package / module.name / "tasks.py").exists():
            import_module(f"judges.{module.name}.tasks")


def _name(function: Callable[..., Any]) -> str:
    return f"{function.__module__}.{function.__qualname__}"


def _note_request(**_: Any) -> None:
    _serving.add(threading.get_ident())


def _note_response(**_: Any) -> None:
    _serving.discard(threading.get_ident())
