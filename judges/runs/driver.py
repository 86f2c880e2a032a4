"""Works through a run. Any number of processes may drive one run at once, and any of them may be killed.

One thread does all of the database work, in short transactions: store what has come back, renew the leases, claim more.
The calls run in threads of their own.
"""

import logging
import queue
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing, suppress
from datetime import UTC, datetime
from operator import attrgetter
from typing import Any

from django.db import InterfaceError, OperationalError, connection, transaction
from django.utils import timezone

from annotate.db import background
from judges.models import Endpoint, JudgeVersion, Run
from judges.runs import control, leases, steps
from judges.runs.calls import Caller
from judges.runs.collecting import Collecting
from judges.runs.dispatcher import Dispatcher, Memos, reserve_request
from judges.runs.drafting import Drafting
from judges.runs.jobs import Item, Job, Outcome
from judges.runs.judging import Judging
from judges.runs.leases import Lease
from judges.runs.pair_judging import PairJudging
from judges.runs.service_runs import needs_service, open_service
from judges.versions import configs
from judges.versions.endpoints import capabilities_of, key_for
from kappadesk.errors import InputError
from kappadesk.functions.calling import USUAL_CONCURRENCY

Watcher = Callable[[Run], None]

SECONDS_TO_FINISH = 3  # what calls under way are given when the process is stopping
SECONDS_OF_PATIENCE = 30  # how long a command waits for a database that has failed
_JOBS: dict[str, Callable[[Run, Any], Job]] = {
    Run.Kind.COLLECT: Collecting,
    Run.Kind.DRAFT: Drafting,
    Run.Kind.PAIRS: PairJudging,
}
_PROGRESS = ["state", "cause", "spent", "dearest", "done", "failed", "heartbeat", "progressed", "backoff", "finished"]
_ENDPOINT_OF_RUN = "SELECT * FROM judges_endpoint WHERE id = (SELECT endpoint_id FROM judges_run WHERE id = %s)"
_RUN_COLUMNS = ", ".join(str(each.column) for each in Run._meta.concrete_fields if each.name != "options")
_RUN = f"SELECT {_RUN_COLUMNS} FROM judges_run WHERE id = %s"
logger = logging.getLogger(__name__)


def run_version(
    version: JudgeVersion, *, answers: Iterable[int] | None = None, watch: Watcher | None = None, **options: Any
) -> Run:
    """Starts a run as `control.start_run` does, works on it in this thread, and returns it once it ends or pauses."""
    return drive(control.start_run(version, answers=answers, **options), watch=watch)


def drive(
    run: Run, *, key: str | None = None, function: Any = None, watch: Watcher | None = None, patient: bool = False
) -> Run:
    """Returns when the run is no longer running, or the workers stop. `key` is used in place of the endpoint's.

    `function` is the user's own judge or system. A run that calls one is left alone without it.
    """
    address = run.endpoint.base_url if run.endpoint else ""
    run.refresh_from_db()
    if run.version and (why := configs.why_outdated(run.version)):  # it was running when Kappadesk was upgraded
        control.pause(run, why)
    while run.state == Run.State.RUNNING and not background.stopping.is_set():
        if not run.endpoint or run.endpoint.base_url != address:
            key = None  # it was lent for that address alone
        if function is None and ((key is None and run.borrows_key) or control.calls_function(run)):
            break
        with ExitStack() as opened:
            try:
                asked = function or (opened.enter_context(closing(open_service(run))) if needs_service(run) else None)
            except InputError as error:
                control.pause(run, str(error))
                break
            _Driver(run, key, asked, watch or (lambda _run: None), patient).work()
        run.refresh_from_db()
    return run


class _Driver:
    def __init__(self, run: Run, key: str | None, function: Any, watch: Watcher, patient: bool) -> None:
        self.run, self.watch, self.patient = run, watch, patient
        self.has_key = key is not None or function is not None
        self.concurrent = run.endpoint is not None or function is not None  # else one thread works through batches
        self.endpoint = run.endpoint
        self.job: Job = _JOBS.get(run.kind, Judging)(run, function)
        self.dispatcher = Dispatcher()
        self.held: set[Lease] = set()
        self.returned: list[Outcome] = []  # paid for, and kept until they are stored
        self.renewed = 0.0
        self.batches: queue.SimpleQueue[list[Item] | None] = queue.SimpleQueue()
        self.threads = 0
        self.caller = Caller(
            self.job,
            self.endpoint,
            key_for(self.endpoint) if key is None and self.endpoint else key or "",
            Memos(self.dispatcher, run.version_id),
            lambda: self.dispatcher.ask(reserve_request, run.endpoint_id),
        )

    def work(self) -> None:
        try:
            while self._retrying_database_errors(self._step) and not background.stopping.is_set():
                self.returned += self.dispatcher.collect(0.25 if self.run.bookmark is None else 0, len(self.held))
        finally:
            try:
                self._wind_down()
            finally:
                self.dispatcher.close()
                self.caller.close()
                for _thread in range(self.threads):
                    self.batches.put(None)

    def _step(self) -> bool:
        background.give_way()
        if self.run.bookmark is not None and not self.caller.halted.is_set():
            self._plan_some()
        claimed = self._store_and_claim()
        self.watch(self.run)
        self._start(claimed)
        return bool(self.held) or not self.caller.halted.is_set()

    def _plan_some(self) -> None:
        if not (isinstance(self.job, Judging) and self.job.judge_directly(self.run)):
            steps.plan_some(self.run, self.job)

    def _store_and_claim(self) -> list[Lease]:
        renewing = time.monotonic() - self.renewed > leases.RENEW_SECONDS
        with transaction.atomic():
            endpoint = self.endpoint and _locked(Endpoint, _ENDPOINT_OF_RUN, self.run.pk)
            if (run := _locked(Run, _RUN, self.run.pk)) is None:
                raise Run.DoesNotExist
            before = [getattr(run, name) for name in _PROGRESS]
            self._store(run, endpoint)
            if renewing:
                leases.renew(run, self.held)
                run.heartbeat = timezone.now()
            if self.caller.cause and run.state == Run.State.RUNNING:
                run.state, run.cause = Run.State.PAUSED, self.caller.cause
            if self._must_leave(run, endpoint):
                self.caller.halted.set()
            claimed = [] if self.caller.halted.is_set() else self._claim(run, endpoint)
            if claimed or self.returned:
                run.progressed = timezone.now()
            if (backoff := self.caller.backoff) and not (run.backoff and run.backoff["until"] >= backoff["until"]):
                run.backoff = backoff
            if changed := [name for name, was in zip(_PROGRESS, before, strict=True) if getattr(run, name) != was]:
                run.save(update_fields=changed)
        self.held -= {outcome.item.lease for outcome in self.returned}
        run.endpoint = endpoint
        self.run, self.returned = run, []
        self.renewed = time.monotonic() if renewing else self.renewed
        if run.state != Run.State.RUNNING:
            self.caller.cause = ""  # said once: a person may put it right and resume while calls still come back
            self.caller.halted.set()
        return claimed

    def _must_leave(self, run: Run, endpoint: Endpoint | None) -> bool:
        """Also when the endpoint has been edited: `drive` then begins again, with a new client."""
        if run.state != Run.State.RUNNING or (run.borrows_key and not self.has_key):
            return True
        return _connection_of(endpoint) != _connection_of(self.endpoint)

    def _store(self, run: Run, endpoint: Endpoint | None) -> None:
        ours = leases.still_held(run, [outcome.item.lease for outcome in self.returned])
        steps.store(run, self.job, [each for each in self.returned if each.is_final and each.item.lease in ours])
        leases.release(run, [each.item.lease for each in self.returned if not each.is_final])
        if costs := [each.cost for each in self.returned if each.cost is not None]:
            run.spent = (run.spent or 0) + sum(costs)
            run.dearest = max(run.dearest or 0, *costs)
        if endpoint:
            self._share(endpoint, sum(costs))

    def _share(self, endpoint: Endpoint, spent: float) -> None:
        """Tells other processes what this one has spent, learned and been told, and hears the same from them."""
        changes: dict[str, Any] = {"spent": endpoint.spent + spent} if spent else {}
        caller = self.caller
        if self.endpoint and endpoint.base_url == self.endpoint.base_url:
            if caller.not_before > max(endpoint.next_request_at.timestamp() + 0.001, time.time()):
                changes["next_request_at"] = datetime.fromtimestamp(caller.not_before, UTC)
            elif not endpoint.requests_per_minute:  # with a rate limit, each request asks for itself
                caller.not_before = max(caller.not_before, endpoint.next_request_at.timestamp())
            if caller.chat:
                known = capabilities_of(endpoint, caller.chat.model)
                caller.chat.learn(known)
                if (learned := caller.chat.capabilities) != known:
                    changes["capabilities"] = {**endpoint.capabilities, caller.chat.model: learned.to_json()}
        if changes:
            vars(endpoint).update(changes)
            endpoint.save(update_fields=list(changes))
        caller.endpoint = endpoint

    def _claim(self, run: Run, endpoint: Endpoint | None) -> list[Lease]:
        if run.bookmark is not None or self.job.must_wait():
            return []
        if endpoint:
            room = leases.room_for(run, endpoint)
        elif self.concurrent:
            room = leases.Room((run.concurrency or USUAL_CONCURRENCY) - len(self.held) + len(self.returned))
        else:
            room = leases.Room(0 if len(self.held) > len(self.returned) else self.job.batch_size)
        if claimed := leases.claim(run, room.count):
            return claimed
        if (
            not steps.finish_if_done(run)
            and room.cause
            and not run.rows.filter(lease_until__gt=timezone.now()).exists()
        ):
            run.state, run.cause = Run.State.PAUSED, room.cause
        return []

    def _start(self, claimed: list[Lease]) -> None:
        if not claimed:
            return
        items = self.job.items(claimed)
        self.held.update(item.lease for item in items)
        for batch in [[item] for item in items] if self.concurrent else [items]:
            self.batches.put(batch)
        # They are kept, as starting one holds this thread up until the new one has had its turn.
        while self.threads < (len(self.held) if self.concurrent else 1):
            threading.Thread(target=self._serve, name="call", daemon=True).start()
            self.threads += 1

    def _serve(self) -> None:
        for batch in iter(self.batches.get, None):
            outcomes = []
            for item in batch:
                if not self.concurrent:
                    background.give_way()
                started = time.perf_counter()
                outcomes.append(self.caller.attempt(item))
                if self.concurrent and not self.endpoint:
                    outcomes[-1].latency_ms = (time.perf_counter() - started) * 1000
            self.dispatcher.deliver(outcomes)

    def _wind_down(self) -> None:
        """Keeps what comes back in time, and frees the rest for whoever carries on."""
        self.caller.halted.set()
        deadline = time.monotonic() + SECONDS_TO_FINISH
        with suppress(OperationalError, InterfaceError):  # the leases then run out by themselves
            while self.held and time.monotonic() < deadline:
                self.returned += self.dispatcher.collect(0.1, len(self.held))
                self._store_and_claim()
            leases.release(self.run, self.held)
            if self.run.state == Run.State.CANCELLED:
                self.run.clear_pending()
            control.recount(self.run)

    def _retrying_database_errors(self, step: Callable[[], bool]) -> bool:
        since = None
        while True:
            try:
                return step()
            except (OperationalError, InterfaceError) as error:
                if since is None:
                    since = time.monotonic()
                    logger.warning("The database failed, and run %s waits for it: %s", self.run.pk, error)
                if not self.patient and time.monotonic() - since > SECONDS_OF_PATIENCE:
                    raise
                connection.close()
                if background.stopping.wait(1):
                    raise


def _locked(model: type[Endpoint | Run], query: str, run_id: int) -> Any:
    """In SQL, for the reason given in `leases`. On SQLite, the transaction has the whole database."""
    lock = " FOR NO KEY UPDATE" if connection.vendor == "postgresql" else ""
    return next(iter(model.objects.raw(query + lock, [run_id])), None)


def _connection_of(endpoint: Endpoint | None) -> tuple[Any, ...]:
    return attrgetter("base_url", "api_key", "timeout_seconds", "extra_body", "service")(endpoint) if endpoint else ()
