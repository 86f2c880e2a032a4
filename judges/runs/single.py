"""Judges one answer while its caller waits. Nothing is stored but what it cost."""

import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import UTC, datetime
from functools import partial
from types import SimpleNamespace
from typing import Any, TypeVar, cast

from django.db import transaction
from django.db.models import F, Max
from django.utils.translation import gettext as _

from judges.models import Endpoint, JudgeVersion
from judges.runs import leases
from judges.runs.calls import Caller
from judges.runs.dispatcher import reserve_request
from judges.runs.jobs import Item, Job, Outcome
from judges.versions import configs, grading
from judges.versions.endpoints import DELETED, key_for
from kappadesk.errors import ConflictError
from kappadesk.evaluators.base import Case, Judgement, Model
from kappadesk.evaluators.combining import combined
from kappadesk.evaluators.fitted import grader

MOST_AT_ONCE = 4  # each holds one of the web server's eight threads
SECONDS_TO_WAIT = 30  # for its turn and for new tries. A request that has been sent has the endpoint's timeout

T = TypeVar("T")

_threads = threading.BoundedSemaphore(MOST_AT_ONCE)


class BusyError(Exception):
    """The same request will work later."""


def judge_case(version: JudgeVersion, case: Case) -> Judgement:
    if not _threads.acquire(blocking=False):
        raise BusyError
    try:
        return _judge(version, case)
    finally:
        _threads.release()


def ask_once(endpoint: Endpoint, model: str, work: Callable[[Model], T]) -> T:
    """For a question that is no judgement. It takes its turn at the endpoint, and counts towards its cap."""
    with _hold(endpoint.pk, None) as now:
        outcome = _attempt(now, work, chat_model=model, embedding=None)
    if outcome.failure:
        raise ConflictError(outcome.failure)
    return cast(T, outcome.result)


def _judge(version: JudgeVersion, case: Case) -> Judgement:
    """A judge with members asks each of them first."""
    grading.check_runnable(version)
    if why := configs.why_outdated(version):
        raise ConflictError(why)
    if version.evaluator in grading.COMBINERS:
        said = {member.judge.name: _judge(member, case) for member in grading.members_of(version)}
        return combined(version.evaluator, version.settings, version.fitted, version.judge.criterion.scale, case, said)
    if version.endpoint_id is None:
        return _ask(version, None, case)
    with place_for(version) as endpoint:
        return _ask(version, endpoint, case)


def place_for(version: JudgeVersion) -> AbstractContextManager[Endpoint]:
    return _hold(version.endpoint_id or 0, version.runs.aggregate(most=Max("dearest"))["most"])


@contextmanager
def _hold(endpoint_id: int, dearest: float | None) -> Iterator[Endpoint]:
    """A hold at an endpoint, which runs and other processes see. Gives the endpoint as it is now."""
    stored, key = Endpoint.objects.filter(pk=endpoint_id), secrets.token_hex(8)
    deadline = time.time() + SECONDS_TO_WAIT
    with transaction.atomic():
        if (endpoint := stored.select_for_update(no_key=True).first()) is None:
            raise ConflictError(_(DELETED))
        if (room := leases.room_for_request(endpoint, dearest)).count < 1:
            raise ConflictError(_(room.cause)) if room.cause else BusyError
        hold = {"until": deadline + endpoint.timeout_seconds, "cost": dearest or 0}
        stored.update(holds=(holds := leases.live_holds(endpoint) | {key: hold}))
    try:
        while leases.runs_at(endpoint)[1].total() + len(holds) > endpoint.concurrency:
            if time.time() > deadline:
                raise BusyError
            time.sleep(0.1)
        yield endpoint
    finally:
        with transaction.atomic():
            for now in stored.select_for_update(no_key=True):
                stored.update(holds={other: each for other, each in now.holds.items() if other != key})


def _ask(version: JudgeVersion, endpoint: Endpoint | None, case: Case) -> Judgement:
    kind = grading.KINDS[version.evaluator]
    models = {"chat_model": version.model if kind.chat_calls else "", "embedding": kind.embeds and version.settings}
    outcome = _attempt(endpoint, partial(grader(kind.name, grading.setup_of(version), version.fitted), case), **models)
    return outcome.result or Judgement("failed", reason=outcome.failure)


def _attempt(endpoint: Endpoint | None, work: Callable[[Model], Any], **models: Any) -> Outcome:
    key = key_for(endpoint) if endpoint else ""
    reserve = partial(reserve_request, endpoint.pk if endpoint else 0)
    caller = Caller(cast(Job, SimpleNamespace(**models)), endpoint, key, {}, reserve)
    if endpoint and not endpoint.requests_per_minute:
        caller.not_before = endpoint.next_request_at.timestamp()  # the server has asked everyone to wait
    deadline = threading.Timer(SECONDS_TO_WAIT, caller.halted.set)  # it gives up only if nothing has been paid
    deadline.start()
    try:
        outcome = caller.attempt(Item(leases.Lease(0, ""), work))
    finally:
        deadline.cancel()
        caller.close()
    if endpoint:
        _share(endpoint, outcome.cost, caller.not_before)
    if caller.cause:
        raise ConflictError(caller.cause)
    if not outcome.is_final:
        raise BusyError
    return outcome


def _share(endpoint: Endpoint, cost: float | None, not_before: float) -> None:
    """Tells runs and later requests what was spent, and how long the server has asked everyone to wait."""
    same = Endpoint.objects.filter(pk=endpoint.pk)
    if cost:
        same.update(spent=F("spent") + cost)
    if not_before > time.time():
        until = datetime.fromtimestamp(not_before, UTC)
        same.filter(base_url=endpoint.base_url, next_request_at__lt=until).update(next_request_at=until)
