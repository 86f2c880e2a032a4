"""Asking the model for one row: pacing, trying again, and knowing when to stop. This runs in many threads at once."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Any

from judges.models import Endpoint
from judges.runs.jobs import Item, Job, Outcome, StoppedError
from judges.versions.endpoints import DELETED, capabilities_of, cost_of, model_label
from kappadesk.errors import JudgingError
from kappadesk.functions.roles import SystemReply
from kappadesk.llm.client import Client
from kappadesk.llm.embedders import open_embedder
from kappadesk.llm.errors import FatalError, TransientError
from kappadesk.llm.model import RecordingModel, Store
from kappadesk.llm.retries import BACKOFF, RATE_LIMIT_BACKOFF, check_wait, last_error, seconds_to_wait
from kappadesk.text.language import gettext_noop

MOST_FAILURES_IN_A_ROW = 100

logger = logging.getLogger(__name__)


class Caller:
    """`reserve` books the endpoint's next request. It returns the seconds to wait, and whether the turn is ours."""

    def __init__(
        self, job: Job, endpoint: Endpoint | None, key: str, memos: Store, reserve: Callable[[], tuple[float, bool]]
    ) -> None:
        self.endpoint = endpoint  # the driver keeps this fresh
        self._connected_to = endpoint  # as it was when the clients were made
        self.backoff: dict[str, Any] | None = None  # for `Run.backoff`
        self.cause = ""  # why the run must pause
        self.not_before = 0.0  # by the clock: the server has asked everyone to wait
        self.halted = threading.Event()  # rows for which nothing has been paid go back
        self._aborted = threading.Event()  # all of them do
        self._memos, self._reserve = memos, reserve
        self._queue = threading.Lock()
        self._answers = self._failures_in_a_row = 0
        self.chat: Client | None = None
        self._embedder: Any = None
        try:
            self._connect(job, key)
        except FatalError as error:
            self.abort(str(error))

    def _connect(self, job: Job, key: str) -> None:
        url, timeout = (self.endpoint.base_url, self.endpoint.timeout_seconds) if self.endpoint else ("", 0)
        if job.chat_model:
            if self.endpoint is None:
                raise FatalError(DELETED)
            known = capabilities_of(self.endpoint, job.chat_model)
            extra = self.endpoint.extra_body
            self.chat = Client(url, key, job.chat_model, timeout=timeout, capabilities=known, extra_body=extra)
        if job.embedding:
            self._embedder = open_embedder(job.embedding, url, key, timeout=timeout)

    def close(self) -> None:
        self.abort()
        for client in filter(None, (self.chat, self._embedder)):
            client.close()

    def abort(self, cause: str = "") -> None:
        if not self._aborted.is_set():
            self.cause = cause
        self._aborted.set()
        self.halted.set()

    def attempt(self, item: Item) -> Outcome:
        def stop() -> threading.Event:
            return self._aborted if model.calls else self.halted

        model: RecordingModel = RecordingModel(
            self.chat,
            self._embedder,
            temperature=item.temperature,
            before_request=lambda: self.wait_for_turn(stop()),
            store=self._memos,
        )
        outcome = Outcome(item)
        try:
            outcome.result = self._with_retries(item, model, stop)
        except StoppedError:
            pass
        except FatalError as error:
            self.abort(str(error))
        except (JudgingError, TransientError) as error:
            outcome.failure = str(error)
        except Exception as error:  # one strange answer must not end the run
            logger.exception("An evaluator failed")
            outcome.failure = gettext_noop("Kappadesk failed on this one (%(error)s). Its log has the details.") % {
                "error": type(error).__name__
            }
        if model.calls:
            outcome.usage = usage = model.usage()
            usage["model"] = model_label(self._connected_to, usage["model"])
            outcome.cost = cost_of(self.endpoint, usage["prompt_tokens"], usage["completion_tokens"])
        if self.endpoint:
            self._count(outcome)
        return outcome

    def _with_retries(self, item: Item, model: RecordingModel, stop: Callable[[], threading.Event]) -> Any:
        errors = refusals = 0
        answers = self._answers
        while not stop().is_set():
            try:
                if self.endpoint and self.endpoint.is_service:  # a model waits before each of its own requests
                    self.wait_for_turn(stop())
                return item.work(model)
            except TransientError as error:
                check_wait(error)
                if error.rate_limited:
                    # While others get through, this is a busy endpoint and not a closed one.
                    refusals, answers = (refusals + 1 if answers == self._answers else 1), self._answers
                    tries, waits = refusals, RATE_LIMIT_BACKOFF
                else:
                    errors += 1
                    tries, waits = errors, BACKOFF
                if tries > len(waits):
                    raise last_error(error) from None
                self._back_off(error, waits[tries - 1], stop())
        raise StoppedError

    def _back_off(self, error: TransientError, usual: float, stop: threading.Event) -> None:
        seconds = seconds_to_wait(error, usual)
        until = time.time() + seconds
        if not self.backoff or until > self.backoff["until"]:
            reason = "rate_limit" if error.rate_limited else "retry"
            self.backoff = {"reason": reason, "cause": str(error), "until": until}
        if error.retry_after:
            self.not_before = max(self.not_before, until)
        else:
            stop.wait(seconds)

    def wait_for_turn(self, stop: threading.Event) -> None:
        with self._queue:
            ours = False
            while not stop.is_set():
                if (wait := self.not_before - time.time()) > 0:
                    ours = False
                elif ours or not (self.endpoint and self.endpoint.requests_per_minute):
                    return
                else:
                    wait, ours = self._reserve()
                stop.wait(wait)
        raise StoppedError

    def _count(self, outcome: Outcome) -> None:
        failure = outcome.failure or (
            outcome.result.reason if getattr(outcome.result, "status", "") == "failed" else ""
        )
        answered = bool(outcome.usage) or isinstance(outcome.result, SystemReply)
        self._answers += answered
        if failure and outcome.item.failed_before:
            return  # these come first and together, and would stop every later run before its new answers
        if failure:
            self._failures_in_a_row += 1
            if self._failures_in_a_row >= MOST_FAILURES_IN_A_ROW:
                self.abort(
                    gettext_noop("%(n)s calls in a row failed. The last: %(failure)s")
                    % {"n": MOST_FAILURES_IN_A_ROW, "failure": failure}
                )
        elif answered:
            self._failures_in_a_row = 0
