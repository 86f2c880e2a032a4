"""How the threads that call a model reach the one thread that has the database."""

import queue
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from datetime import timedelta
from typing import Any

from django.db import InterfaceError, OperationalError, connection, transaction
from django.utils import timezone

from judges.models import Endpoint, Memo
from judges.runs.jobs import Outcome, StoppedError, storable_json

_SECONDS_TO_GATHER = 0.004  # replies that come close together share one transaction
_SECONDS_BOOKED_AHEAD = 0.25


class Dispatcher:
    def __init__(self) -> None:
        self._messages: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._closed = False

    def deliver(self, outcomes: list[Outcome]) -> None:
        self._messages.put(outcomes)

    def ask(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Has the driver's thread call the function, as often as it takes for the database to answer."""
        while not self._closed:
            reply: Future[Any] = Future()
            self._messages.put((reply, function, arguments))
            while not (self._closed or wait([reply], 1).done):
                pass
            if isinstance(reply.done() and reply.exception(), OperationalError | InterfaceError):
                time.sleep(1)
            elif reply.done():
                return reply.result()
        raise StoppedError

    def collect(self, seconds: float, expected: int) -> list[Outcome]:
        """Answers what is asked, until outcomes arrive or the time is up."""
        outcomes: list[Outcome] = []
        deadline = time.monotonic() + seconds
        while not (outcomes and len(outcomes) >= expected):
            left = deadline - time.monotonic()
            try:
                message = self._messages.get(timeout=max(left, 0))
            except queue.Empty:
                break
            if isinstance(message, list):
                outcomes += message
                deadline = min(deadline, time.monotonic() + _SECONDS_TO_GATHER)
            else:
                _answer(*message)
                if left <= 0:
                    break
        return outcomes

    def close(self) -> None:
        self._closed = True


def _answer(reply: Future[Any], function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
    try:
        reply.set_result(function(*arguments))
    except Exception as error:
        reply.set_exception(error)
        if not connection.in_atomic_block:
            connection.close()


class Memos:
    """What a version remembers, for `RecordingModel`."""

    def __init__(self, dispatcher: Dispatcher, version_id: int | None) -> None:
        self._dispatcher, self._version_id = dispatcher, version_id

    def get(self, key: str) -> Any:
        kept = Memo.objects.filter(version=self._version_id, digest=key).values_list("value", flat=True)
        return self._dispatcher.ask(kept.first)

    def setdefault(self, key: str, value: Any) -> Any:
        def keep() -> Any:
            defaults = {"value": storable_json(value)}
            return Memo.objects.get_or_create(version_id=self._version_id, digest=key, defaults=defaults)[0].value

        return self._dispatcher.ask(keep)


def reserve_request(endpoint_id: int) -> tuple[float, bool]:
    """Spaces an endpoint's requests evenly, over all processes. Returns the wait, and whether the turn is booked."""
    with transaction.atomic():
        endpoint = Endpoint.every_kind.select_for_update(no_key=True).filter(pk=endpoint_id).first()
        if endpoint is None or not endpoint.requests_per_minute:
            return 0, True
        now = timezone.now()
        turn = max(now, endpoint.next_request_at)
        if (wait := (turn - now).total_seconds()) > _SECONDS_BOOKED_AHEAD:
            return min(wait - _SECONDS_BOOKED_AHEAD, 5), False
        endpoint.next_request_at = turn + timedelta(minutes=1 / endpoint.requests_per_minute)
        endpoint.save(update_fields=["next_request_at"])
    return (turn - timezone.now()).total_seconds(), True
