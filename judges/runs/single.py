"""Judges one answer while its caller waits. Nothing is stored but what it cost."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from types import SimpleNamespace
from typing import cast

from django.db.models import F
from django.utils.translation import gettext as _

from judges.models import Endpoint, JudgeVersion
from judges.runs.calls import Caller
from judges.runs.dispatcher import reserve_request
from judges.runs.jobs import Item, Job
from judges.runs.leases import ENDPOINT_CAP, Lease
from judges.versions import configs, grading
from judges.versions.endpoints import key_for
from kappadesk.errors import ConflictError
from kappadesk.evaluators.base import Case, Judgement
from kappadesk.evaluators.combining import combined
from kappadesk.evaluators.fitted import grader

MOST_AT_ONCE = 4  # each holds one of the web server's eight threads
SECONDS_TO_WAIT = 30  # for its turn and for new tries. A request that has been sent has the endpoint's timeout

_under_way: list[int | None] = []  # their endpoints, in this process
_lock = threading.Lock()


class BusyError(Exception):
    """The same request will work later."""


def judge_case(version: JudgeVersion, case: Case) -> Judgement:
    """A judge with members asks each of them first."""
    grading.check_runnable(version)
    if why := configs.why_outdated(version):
        raise ConflictError(why)
    if version.evaluator not in grading.COMBINERS:
        with _place_at(version.endpoint):
            return _ask(version, case)
    said = {member.judge.name: judge_case(member, case) for member in grading.members_of(version)}
    return combined(version.evaluator, version.settings, version.fitted, version.judge.criterion.scale, case, said)


@contextmanager
def _place_at(endpoint: Endpoint | None) -> Iterator[None]:
    if endpoint and endpoint.spending_cap is not None and endpoint.spent >= endpoint.spending_cap:
        raise ConflictError(_(ENDPOINT_CAP))
    pk = endpoint.pk if endpoint else None
    with _lock:
        if len(_under_way) >= MOST_AT_ONCE or (endpoint and _under_way.count(pk) >= endpoint.concurrency):
            raise BusyError
        _under_way.append(pk)
    try:
        yield
    finally:
        with _lock:
            _under_way.remove(pk)


def _ask(version: JudgeVersion, case: Case) -> Judgement:
    kind, endpoint = grading.KINDS[version.evaluator], version.endpoint
    models = {"chat_model": version.model if kind.chat_calls else "", "embedding": kind.embeds and version.settings}
    key = key_for(endpoint) if endpoint else ""
    reserve = partial(reserve_request, version.endpoint_id or 0)
    caller = Caller(cast(Job, SimpleNamespace(**models)), endpoint, key, {}, reserve)
    if endpoint and not endpoint.requests_per_minute:
        caller.not_before = endpoint.next_request_at.timestamp()  # the server has asked everyone to wait
    grade = grader(kind.name, grading.setup_of(version), version.fitted)
    deadline = threading.Timer(SECONDS_TO_WAIT, caller.halted.set)  # it gives up only if nothing has been paid
    deadline.start()
    try:
        outcome = caller.attempt(Item(Lease(0, ""), lambda model: grade(case, model)))
    finally:
        deadline.cancel()
        caller.close()
    if endpoint and outcome.cost:
        Endpoint.objects.filter(pk=endpoint.pk).update(spent=F("spent") + outcome.cost)
    if caller.cause:
        raise ConflictError(caller.cause)
    if not outcome.is_final:
        raise BusyError
    return outcome.result or Judgement("failed", reason=outcome.failure)
