"""A run of a judge version: its pending verdicts in, its verdicts out."""

import json
import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from django.db import connection

from annotate.models.direct import execute
from judges.models import JudgeVersion, Run, Verdict
from judges.runs import planning
from judges.runs.jobs import Item, Outcome, storable_json
from judges.runs.leases import Lease, id_list, is_alive
from judges.versions import grading
from judges.versions.member_models import MemberModels
from kappadesk.evaluators.base import Case, Judgement
from kappadesk.text.storable import storable

REPEAT_TEMPERATURE = 0.7
_COLUMNS = (
    "status", "value", "score", "confidence", "reason", "detail", "inputs_hash",
    "input_tokens", "output_tokens", "latency_ms", "cost", "reported_model", "raw",
)  # fmt: skip
_UPDATE = (
    f"UPDATE judges_verdict SET {', '.join(f'{column} = %s' for column in _COLUMNS)}, "
    "lease_holder = '', lease_until = NULL WHERE id = %s"
)
_PENDING = """
    SELECT v.id, v.answer_id, v.repeat, v.reason <> '', a.digest, q.text, a.text,
        '[' || CAST(q."references" AS TEXT) || ',' || CAST(a.contexts AS TEXT) || ',' || CAST(q.history AS TEXT)
        || ',' || CAST(q.meta AS TEXT) || ',' || COALESCE(CAST(a.statements AS TEXT), 'null') || ']'
    FROM judges_verdict v JOIN annotate_answer a ON a.id = v.answer_id JOIN annotate_question q ON q.id = a.question_id
"""


class Judging:
    def __init__(self, run: Run) -> None:
        self.version = JudgeVersion.objects.select_related("judge__criterion").get(runs=run)
        kind = grading.KINDS[self.version.evaluator]
        self.chat_model = self.version.model if kind.chat_calls else ""
        self.embedding = self.version.settings if kind.embeds else {}
        self.batch_size = (
            8 if kind.local or kind.embeds else 400 if self.version.evaluator in grading.COMBINERS else 1000
        )
        self._members = grading.members_of(self.version)
        self._reads_references = grading.reads_references(self.version)
        self._repeated = run.options["repeats"] > 1 or run.options["scope"] in ("failed", "stale")

    @cached_property
    def _member_models(self) -> MemberModels:
        """Read when first needed, which is after the members have finished."""
        return MemberModels(self._members)

    def lock(self) -> None:
        planning.lock_runs(self.version)

    def plan_some(self, run: Run) -> None:
        planning.plan_some(run, self.version)

    def must_wait(self) -> bool:
        """A panel lets its members finish."""
        running = Run.objects.filter(version__in=self._members, finished=None, state=Run.State.RUNNING)
        return bool(self._members) and any(map(is_alive, running.values_list("heartbeat", flat=True)))

    def items(self, leases: Sequence[Lease]) -> list[Item]:
        rows = _pending([lease.row for lease in leases])
        cases = {row[0]: row[-1] for row in rows.values()}
        steps = dict(zip(cases, grading.steps_for(self.version, cases), strict=True))
        models = self._member_models.on(cases) if self._members else {}
        items = []
        for lease in (lease for lease in leases if lease.row in rows):
            answer_id, repeat, failed_before, digest, case = rows[lease.row]
            digest = grading.inputs_hash(case.question, digest, case.references if self._reads_references else None)
            notes = {"answer": answer_id, "inputs_hash": digest, "model": models.get(answer_id, "")}
            items.append(Item(lease, steps[answer_id], REPEAT_TEMPERATURE if repeat else 0, notes, bool(failed_before)))
        return items

    def store(self, outcomes: Sequence[Outcome]) -> int:
        rows = [_row(outcome) for outcome in outcomes]
        with connection.cursor() as cursor:  # in SQL, as `bulk_update` is far too slow to hold the write lock for
            cursor.executemany(_UPDATE, rows)
        if self._repeated and self.chat_model:
            self._take_confidence_from_repeats({outcome.item.notes["answer"] for outcome in outcomes})
        return sum(row[0] == Verdict.Status.FAILED for row in rows)

    def _take_confidence_from_repeats(self, answer_ids: set[int]) -> None:
        """Where the server gave no log-probabilities: the share of an answer's verdicts that agree with the first."""
        merge = self.version.judge.criterion.scale.merge
        given: dict[int, list[Verdict]] = defaultdict(list)
        scored = self.version.verdicts.filter(answer_id__in=answer_ids, status=Verdict.Status.SCORED).exclude(value="")
        for verdict in scored.order_by("answer_id", "repeat").defer("raw", "reason"):
            given[verdict.answer_id].append(verdict)
        for first, *repeats in given.values():
            asked = first.repeat == 0 and first.detail.get("calls")  # a rule repeats itself without being sure
            if repeats and asked and (first.confidence is None or "confidence_from" in first.detail):
                agreeing = 1 + sum(merge(each.value) == merge(first.value) for each in repeats)
                first.confidence = agreeing / (1 + len(repeats))
                first.detail["confidence_from"] = "repeats"
                first.save(update_fields=["confidence", "detail"])


def _pending(ids: Sequence[int]) -> dict[int, tuple[int, int, bool, str, Case]]:
    """By verdict: its answer's id, its repeat, whether it has failed before, the answer's digest, and the case.

    In SQL, with one JSON parse for all rows, as making models would take longer than a word comparison does.
    """
    rows = execute(f"{_PENDING} WHERE v.id IN ({id_list(ids)})")
    parsed = json.loads(f"[{','.join(row[-1] for row in rows)}]")
    return {
        pk: (answer_id, repeat, failed, digest, Case(question, answer, *rest))
        for (pk, answer_id, repeat, failed, digest, question, answer, _json), rest in zip(rows, parsed, strict=True)
    }


def _row(outcome: Outcome) -> tuple[Any, ...]:
    said: Judgement = outcome.result or Judgement("failed", reason=outcome.failure)
    if said.score is not None and not math.isfinite(said.score):
        said = Judgement("failed", reason="The evaluator's score is not a number.")
    detail = storable_json(said.detail) if said.detail else {}
    paid: tuple[Any, ...] = (None, None, None, None, outcome.item.notes["model"], "")
    if usage := outcome.usage:
        detail |= {"calls": len(usage["calls"]), "mode": usage["mode"]}
        raw = "\n\n".join(call["reply"] for call in usage["calls"] if call["reply"])
        tokens = usage["prompt_tokens"], usage["completion_tokens"]
        paid = (*tokens, usage["latency_ms"], outcome.cost, usage["model"], raw)
    verdict = said.status, said.value, storable_json(said.score), storable_json(said.confidence), storable(said.reason)
    encoded = json.dumps(detail, ensure_ascii=False) if detail else "{}"
    return *verdict, encoded, outcome.item.notes["inputs_hash"], *paid, outcome.item.lease.row
