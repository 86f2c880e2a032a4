"""Tries drafts of a prompt on open answers, within a budget of calls. A draft is no version, and leaves no verdict."""

import json
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any, cast

from django.db.models import F
from django.utils.translation import gettext as _

from judges.models import Endpoint, JudgeVersion
from judges.runs.calls import Caller
from judges.runs.dispatcher import Dispatcher, reserve_request
from judges.runs.jobs import Item, Job, Outcome, StoppedError
from judges.runs.leases import ENDPOINT_CAP, Lease
from judges.versions import open_half
from judges.versions.grading import case_of, setup_of
from judges.versions.open_half import TrainingExample
from kappadesk.errors import ConflictError
from kappadesk.evaluators.base import Judgement
from kappadesk.evaluators.registry import evaluate
from kappadesk.llm.model import RecordingModel
from kappadesk.stats.coefficients import label_kappa

MOST_AT_ONCE = 4  # leaves the rest of the endpoint to the runs that share it


class OutOfCallsError(Exception):
    pass


@dataclass(frozen=True)
class Draft:
    prompt: str
    examples: Sequence[Mapping[str, Any]]
    settings: Mapping[str, Any]

    @property
    def key(self) -> str:
        return json.dumps([self.prompt, self.examples, self.settings], sort_keys=True)


class _CountingCaller(Caller):
    """Counts each request as it is sent, so that retries and longer replies stay within the budget too."""

    def __init__(self, budget: int, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.budget, self.sent, self._counting = budget, 0, threading.Lock()

    def wait_for_turn(self, stop: threading.Event) -> None:
        super().wait_for_turn(stop)
        with self._counting:
            if self.sent >= self.budget:
                raise StoppedError
            self.sent += 1


class DraftRunner:
    """Judges answers by drafts, and caches that. `report` gets the number of calls sent, and may raise to stop."""

    def __init__(
        self,
        version: JudgeVersion,
        start: Draft,
        items: list[TrainingExample],
        budget: int,
        key: str,
        report: Callable[[int], None],
    ) -> None:
        assert version.endpoint is not None
        self.version, self.setup, self._report = version, setup_of(version), report
        self.answers = open_half.answers_of(items)
        self._endpoint, self._dispatcher = version.endpoint, Dispatcher()
        job = cast(Job, SimpleNamespace(chat_model=version.model, embedding={}))
        self._caller = _CountingCaller(
            budget, job, self._endpoint, key, {}, lambda: self._dispatcher.ask(reserve_request, version.endpoint_id)
        )
        self._threads = ThreadPoolExecutor(min(self._endpoint.concurrency, MOST_AT_ONCE), "tuning")
        self._said = {
            (start.key, pk): Judgement(verdict.status, verdict.value, reason=verdict.reason)
            for pk, verdict in open_half.verdicts_on(version, self.answers, "reason").items()
            if verdict.status != "failed"
        }

    def close(self) -> None:
        self._dispatcher.close()
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._caller.close()

    @property
    def left(self) -> int:
        return self._caller.budget - self._caller.sent

    def judge(self, draft: Draft, items: Sequence[TrainingExample]) -> list[Judgement]:
        key, setup = draft.key, replace(self.setup, **vars(draft))

        def judging(answer_id: int) -> Callable[[RecordingModel], Judgement]:
            case = case_of(self.answers[answer_id])
            return lambda model: evaluate(self.version.evaluator, case, setup, model)

        new = [pk for pk in dict.fromkeys(item.answer_id for item in items) if (key, pk) not in self._said]
        for pk, outcome in zip(new, self._call([judging(pk) for pk in new]), strict=True):
            self._said[key, pk] = outcome.result or Judgement("failed", reason=outcome.failure)
        return [self._said[key, item.answer_id] for item in items]

    def has_judged(self, draft: Draft, items: Sequence[TrainingExample]) -> bool:
        key = draft.key
        return all((key, item.answer_id) in self._said for item in items)

    def loss(self, item: TrainingExample, said: Judgement) -> float:
        """From 0 for the people's label, or a verdict that does not apply, to 1 for the worst miss."""
        scale = self.setup.scale
        return 0.0 if said.status == "not_applicable" else scale.distance(scale.merge(said.value), item.merged)

    def agreement(self, draft: Draft, items: Sequence[TrainingExample]) -> tuple[float, int]:
        """Kappa (weighted on an ordered scale), and then the number right. A failed verdict is wrong."""
        people = [item.merged for item in items]
        said = [self.setup.scale.merge(each.value) for each in self.judge(draft, items)]
        return label_kappa(people, said, self.setup.scale.distance) or 0, sum(map(str.__eq__, people, said))

    def ask(self, work: Callable[[RecordingModel], Any]) -> Any:
        """None if the model gave no usable reply."""
        return self._call([work])[0].result

    def _call(self, works: Sequence[Callable[[RecordingModel], Any]]) -> list[Outcome]:
        outcomes: list[Outcome] = []
        for start in range(0, len(works), MOST_AT_ONCE):
            if Endpoint.objects.filter(pk=self._endpoint.pk, spent__gte=F("spending_cap")).exists():
                raise ConflictError(_(ENDPOINT_CAP))
            items = [Item(Lease(0, ""), work) for work in works[start : start + MOST_AT_ONCE]]
            futures = [self._threads.submit(self._caller.attempt, item) for item in items]
            while wait(futures, 0.05).not_done:
                self._dispatcher.collect(0, 1)  # the calls book their turns through this thread, which has the database
                self._report(self._caller.sent)
            self._report(self._caller.sent)
            returned = [future.result() for future in futures]
            if cost := sum(outcome.cost or 0 for outcome in returned):
                Endpoint.objects.filter(pk=self._endpoint.pk).update(spent=F("spent") + cost)
            if self._caller.cause:
                raise ConflictError(self._caller.cause)
            if not all(outcome.is_final for outcome in returned):
                raise OutOfCallsError
            outcomes += returned
        return outcomes
