"""Takes a run to its end: one that the server's workers do, or one whose function is called in this process."""

import json
import queue
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import closing, contextmanager, suppress
from typing import Any

from tqdm.auto import tqdm

from kappadesk.client.connection import Connection, pauses
from kappadesk.client.results import RunResult, parsed
from kappadesk.errors import ConflictError, InputError, ServerError
from kappadesk.formats.cells import storable
from kappadesk.functions.calling import in_thread
from kappadesk.functions.exchange import MOST_TASKS, RENEW_SECONDS

Work = Callable[[dict[str, Any]], dict[str, Any]]  # from a task's arguments to its result
Show = Callable[[dict[str, Any]], None]  # a run's progress

_MOST_BYTES = 3_000_000  # of results in one request; the API takes 4 MB
_SECONDS_TO_GATHER = 0.1  # results that come close together share one request
_SECONDS_TO_REPLY = 15
_SECONDS_TO_STOP = 3


class RemoteRun:
    def __init__(self, connection: Connection, project: str, run: dict[str, Any], progress: bool) -> None:
        self.connection, self.run, self.progress = connection, run, progress
        self.here = f"{project}runs/{run['id']}/"
        self.name = run["of"]["judge"] if run["of"] else run["system"]
        self._interrupted = self._left = False

    def watch(self) -> RunResult:
        """Ctrl+C pauses the run, or the server would go on spending on it."""
        try:
            with self._shown() as show:
                self._poll_until_stopped(show)
        except KeyboardInterrupt:
            with suppress(ServerError, InputError):
                self._pause()
            raise
        return self._result()

    def _poll_until_stopped(self, show: Show) -> None:
        for seconds in pauses():
            show(run := self.connection.get(self.here))
            if run["state"] != "running":
                return
            waiting = run.get("waiting") or {}
            if waiting.get("reason") == "no_worker" and waiting["seconds_waited"] > self.connection.timeout:
                raise ServerError(f"Run {run['id']} is not moving. {waiting['message']}")
            time.sleep(seconds)

    def work(self, work: Work, concurrency: int, arguments: list[str]) -> RunResult:
        """Ctrl+C pauses the run, and keeps what has been paid for.

        This thread only waits, as an interrupt in the middle of the bookkeeping would lose a task.
        """
        calls = _Calls(work, concurrency, arguments)
        with self._shown() as show:
            exchanging = in_thread(lambda: self._exchange_until_stopped(calls, show))
            try:
                exchanging.result()
            except KeyboardInterrupt:
                self._interrupted = True
                tqdm.write("Pausing once the calls under way are done. Press Ctrl+C again to drop them.", sys.stderr)
                wait([exchanging])
                raise
            finally:
                self._left = True
        return self._result()

    def _exchange_until_stopped(self, calls: "_Calls", show: Show) -> None:
        running, waits = True, pauses()
        with closing(calls):
            while (running or calls.held) and not self._left:
                if running and self._interrupted:
                    running = False
                    calls.close()
                    self._pause()
                reply = self._exchange(calls, taking=running)
                show(reply["run"])
                running = running and reply["run"]["state"] == "running"
                if running:
                    calls.start(reply["tasks"])
                else:
                    calls.close()
                if calls.held:
                    calls.gather(RENEW_SECONDS if len(reply["tasks"]) < MOST_TASKS else 0)
                elif running:  # the rest is leased to another process, which may have been killed
                    time.sleep(next(waits))

    def _exchange(self, calls: "_Calls", *, taking: bool) -> dict[str, Any]:
        """It is harmless twice: a stored result has ended its lease, and the tasks in a lost reply come free."""
        results = calls.first_results()
        keep = sorted(calls.held - {result["lease"] for result in results})
        # Tasks are taken ahead, so that no call waits for the server. A quick function needs more of them.
        room = calls.concurrency + max(calls.concurrency, 2 * len(results)) - len(keep)
        take = min(max(room, 0), MOST_TASKS) if taking else 0
        body = {"results": results, "keep": keep, "take": take, "arguments": calls.arguments}
        reply = self.connection.call("POST", f"{self.here}work/", json=body, seconds=_SECONDS_TO_REPLY)
        calls.forget(results)
        return reply

    @contextmanager
    def _shown(self) -> Iterator[Show]:
        unit = " answers" if self.run["of"] else " questions"
        pause = 0.1 if sys.stderr.isatty() or "ipykernel" in sys.modules else 10
        with tqdm(desc=self.name, unit=unit, mininterval=pause, miniters=0, disable=not self.progress) as bar:

            def show(run: dict[str, Any]) -> None:
                notes = [run["failed"] and f"{run['failed']:,} failed", (run.get("waiting") or {}).get("message")]
                bar.total = run["total"] or None
                bar.set_postfix_str(", ".join(filter(None, notes)), refresh=False)
                bar.update(run["done"] - bar.n)

            yield show

    def _pause(self) -> None:
        self.connection.call("POST", f"{self.here}pause/", patience=_SECONDS_TO_STOP)

    def _result(self) -> RunResult:
        run = self.connection.get(self.here)
        if run["state"] == "cancelled":
            raise ConflictError(f"The run of “{self.name}” was cancelled. What it had stored is kept.")
        if run["state"] != "finished":
            cause = run["cause"] or "Someone paused it."
            raise ConflictError(f"The run of “{self.name}” is paused. {cause} The same call resumes it.")
        return parsed(RunResult, run | {"name": self.name, "version": run["of"] and run["of"]["version"]})


class _Calls:
    """The tasks that are leased to this process: waiting, being called, or with a result that is not yet stored."""

    def __init__(self, work: Work, concurrency: int, arguments: list[str]) -> None:
        self.concurrency, self.arguments, self._work = concurrency, arguments, work
        self.held: set[str] = set()
        self.results: deque[dict[str, Any]] = deque()
        self._waiting: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()
        self._finished: queue.SimpleQueue[dict[str, Any] | BaseException] = queue.SimpleQueue()
        self._threads = 0

    def start(self, tasks: list[dict[str, Any]]) -> None:
        for task in tasks:
            self.held.add(task["lease"])
            self._waiting.put(task)
        while self._threads < min(len(self.held), self.concurrency):
            in_thread(self._serve)
            self._threads += 1

    def close(self) -> None:
        """Calls under way go on, and no other begins."""
        if self._threads:
            with suppress(queue.Empty):
                while task := self._waiting.get_nowait():
                    self.held.remove(task["lease"])
            for _thread in range(self._threads):
                self._waiting.put(None)
            self._threads = 0

    def gather(self, seconds: float) -> None:
        """Waits this long at most for a result, and then a moment for others."""
        deadline = time.monotonic() + (0 if self.results else seconds)
        with suppress(queue.Empty):
            while len(self.results) < len(self.held):
                result = self._finished.get(timeout=max(deadline - time.monotonic(), 0))
                if isinstance(result, BaseException):
                    raise result
                self.results.append(result)
                deadline = min(deadline, time.monotonic() + _SECONDS_TO_GATHER)

    def first_results(self) -> list[dict[str, Any]]:
        """As many as fit in one request."""
        chosen: list[dict[str, Any]] = []
        size = 0
        for result in self.results:
            size += _size(result)
            if size > _MOST_BYTES or len(chosen) == MOST_TASKS:
                break
            chosen.append(result)
        return chosen

    def forget(self, first: list[dict[str, Any]]) -> None:
        for _result in first:
            self.held.remove(self.results.popleft()["lease"])

    def _serve(self) -> None:
        for task in iter(self._waiting.get, None):
            try:
                self._finished.put(_sendable(task["lease"], self._work(task["arguments"])))
            except BaseException as error:  # a fault of ours, which must not leave the run waiting
                self._finished.put(error)


def _sendable(lease: str, result: dict[str, Any]) -> dict[str, Any]:
    """One result that the API refused would hold up all the others."""
    result = storable(result) | {"lease": lease}
    if _size(result) > _MOST_BYTES:
        return {"lease": lease, "failure": f"The function's result is larger than {_MOST_BYTES // 10**6} MB."}
    return result


def _size(result: dict[str, Any]) -> int:
    return len(json.dumps(result, ensure_ascii=False).encode())
