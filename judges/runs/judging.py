"""A run of a judge version: its pending verdicts in, its verdicts out."""

import json
import math
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, NamedTuple

from django.db import IntegrityError, connection, transaction
from django.db.models import F
from django.utils import timezone

from annotate.db import background
from annotate.models import ReferenceEdit
from annotate.models.direct import execute
from judges.models import JudgeVersion, Run, Verdict
from judges.runs import planning
from judges.runs.jobs import Item, Outcome, storable_json
from judges.runs.leases import Lease, id_list, is_alive
from judges.versions import grading
from judges.versions.members import MemberModels
from kappadesk.evaluators.base import Case, Judgement
from kappadesk.functions.roles import PYTHON
from kappadesk.llm.model import RecordingModel
from kappadesk.text.language import gettext_noop
from kappadesk.text.storable import storable

REPEAT_TEMPERATURE = 0.7
DIRECT_BATCH = 4000  # each commit rewrites most pages of the verdicts' indexes, so fewer are cheaper
_COLUMNS = (
    "status", "value", "score", "confidence", "reason", "detail", "inputs_hash",
    "input_tokens", "output_tokens", "latency_ms", "cost", "reported_model", "raw",
)  # fmt: skip
_UPDATE = (
    f"UPDATE judges_verdict SET {', '.join(f'{column} = %s' for column in _COLUMNS)}, "
    "lease_holder = '', lease_until = NULL WHERE id = %s"
)
_INSERT = (
    f"INSERT INTO judges_verdict (version_id, run_id, {', '.join(_COLUMNS[:7])}, "
    "answer_id, repeat, reported_model, raw, lease_holder) "
    f"VALUES ({'%s, ' * 10} 0, '', '', '') ON CONFLICT DO NOTHING"
)
_CASES = """
    SELECT v.id, v.status, v.repeat, v.reason <> '', a.id, a.digest, q.text, a.text,
        '[' || CAST(q."references" AS TEXT) || ',' || CAST(a.contexts AS TEXT) || ',' || CAST(q.history AS TEXT)
        || ',' || CAST(q.meta AS TEXT) || ',' || COALESCE(CAST(a.statements AS TEXT), 'null')
        || ',[],' || COALESCE(CAST(q.drafted AS TEXT), '{}') || ']'
    FROM annotate_answer a JOIN annotate_question q ON q.id = a.question_id
"""
# `judge_directly` holds up the driver's heartbeat, so it leaves slow work to the driver's other threads.
_DIRECT_SECONDS = 2
_DIRECT_CHARACTERS = 20_000


class _Row(NamedTuple):
    """An answer, and its verdict's row if it has one."""

    verdict_id: int | None
    status: str | None
    repeat: int | None
    failed_before: bool | None
    answer_id: int
    digest: str
    case: Case


class Judging:
    """`function` is the user's, for a run that calls one in this process."""

    embedding: Mapping[str, Any]

    def __init__(self, run: Run, function: Any = None) -> None:
        self.version = JudgeVersion.objects.select_related("judge__criterion").get(runs=run)
        self._function = function
        self._members = grading.members_of(self.version)
        self._reads_references = grading.reads_references(self.version)
        self._repeated = run.options["repeats"] > 1 or run.options["scope"] in ("failed", "stale")
        if self.version.evaluator == PYTHON:
            self.chat_model, self.embedding, self.batch_size, self._direct = "", {}, 1, False
            return
        kind = grading.KINDS[self.version.evaluator]
        self.chat_model = self.version.model if kind.chat_calls else ""
        self.embedding = self.version.settings if kind.embeds else {}
        self.batch_size = (
            8 if kind.local or kind.embeds else 400 if self.version.evaluator in grading.COMBINERS else 1000
        )
        asks_nothing = not (kind.chat_calls or kind.embeds or kind.local or self._members)
        self._direct = asks_nothing and not self._repeated

    @cached_property
    def _member_models(self) -> MemberModels:
        """Read when first needed, which is after the members have finished."""
        return MemberModels(self._members)

    def plan_some(self, run: Run) -> None:
        planning.plan_some(run, self.version)

    def must_wait(self) -> bool:
        """A panel lets its members finish."""
        running = Run.objects.filter(version__in=self._members, finished=None, state=Run.State.RUNNING)
        return bool(self._members) and any(map(is_alive, running.values_list("heartbeat", flat=True)))

    def judge_directly(self, run: Run) -> bool:
        """Judges the next batch of answers and inserts finished verdicts, if the judge asks no model.

        Such work is cheap to repeat, so it needs no leases: verdicts, counts and cursor commit together.
        Returns whether the cursor has moved. If not, `plan_some` takes what is left of the batch.
        """
        if not self._direct or run.bookmark is None:
            return False
        corrections = ReferenceEdit.objects.count()
        answer_ids, cursor = planning.next_answers(run, self.version, DIRECT_BATCH)
        rows = _cases(
            f"LEFT JOIN judges_verdict v ON v.version_id = {self.version.pk:d} AND v.answer_id = a.id AND v.repeat = 0 "
            f"WHERE a.id IN ({id_list(answer_ids)}) AND a.project_id + 0 = {run.project_id:d}"
        )  # `+ 0` keeps SQLite on the primary key
        new = [row for row in rows if row.status is None and len(row.case.answer) <= _DIRECT_CHARACTERS]
        verdicts = [(self.version.pk, run.pk, *columns) for columns in self._judged(new)]
        with suppress(IntegrityError), transaction.atomic(), connection.cursor() as database:
            planning.lock_runs(self.version.pk)
            unmoved = Run.objects.filter(pk=run.pk, state=Run.State.RUNNING, bookmark=run.bookmark)
            if not unmoved.exists() or ReferenceEdit.objects.count() != corrections:
                return False
            database.executemany(_INSERT, verdicts)
            added = database.rowcount if verdicts else 0
            unmoved.update(total=F("total") + added, done=F("done") + added, progressed=timezone.now())
            whole = added == sum(row.status not in planning.SETTLED for row in rows)
            return whole and cursor is not None and bool(unmoved.update(bookmark=cursor))
        return False  # an answer was deleted meanwhile

    def _judged(self, rows: Sequence[_Row]) -> Iterator[tuple[Any, ...]]:
        """Leaves out failures, which are tried again and reported in the ordinary way."""
        model, deadline = RecordingModel(), time.monotonic() + _DIRECT_SECONDS
        steps = grading.steps_for(self.version, {row.answer_id: row.case for row in rows})
        for row, step in zip(rows, steps, strict=True):
            background.give_way()
            if time.monotonic() > deadline:
                return
            try:
                columns = _columns(step(model))
            except Exception:
                continue
            if columns[0] != "failed":
                yield *columns, self._inputs_hash(row), row.answer_id

    def _inputs_hash(self, row: _Row) -> str:
        references = row.case.references if self._reads_references else None
        return grading.inputs_hash(row.case.question, row.digest, references)

    def items(self, leases: Sequence[Lease]) -> list[Item]:
        ids = id_list(lease.row for lease in leases)
        found = _cases(f"JOIN judges_verdict v ON v.answer_id = a.id WHERE v.id IN ({ids})")
        rows, cases = {row.verdict_id: row for row in found}, {row.answer_id: row.case for row in found}
        arguments: dict[int, Any] = {}
        if self.version.evaluator == PYTHON:
            arguments = {pk: vars(case) for pk, case in grading.with_passages(self.version, cases).items()}
            work: list[Any] = [partial(self._call_function, each) for each in arguments.values()]
        else:
            work = grading.steps_for(self.version, cases)
        steps = dict(zip(cases, work, strict=True))
        models = self._member_models.on(cases) if self._members else {}
        items = []
        for lease in leases:
            if row := rows.get(lease.row):
                pk, temperature = row.answer_id, REPEAT_TEMPERATURE if row.repeat else 0
                notes = {"answer": pk, "inputs_hash": self._inputs_hash(row), "model": models.get(pk, "")}
                notes["arguments"] = arguments.get(pk)
                items.append(Item(lease, steps[pk], temperature, notes, bool(row.failed_before)))
        return items

    def _call_function(self, arguments: dict[str, Any], _model: RecordingModel) -> Judgement:
        return self._function(arguments, self.version.judge.criterion.scale)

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


def _cases(rest_of_query: str) -> list[_Row]:
    """In SQL, with one JSON parse for all rows, as making models would take longer than a word comparison does."""
    rows = execute(f"{_CASES} {rest_of_query}")
    parsed = json.loads(f"[{','.join(row[-1] for row in rows)}]")
    return [_Row(*row[:6], Case(*row[6:8], *lists)) for row, lists in zip(rows, parsed, strict=True)]  # type: ignore[call-arg]


def _columns(judgement: Judgement) -> tuple[Any, ...]:
    """The first six of `_COLUMNS`."""
    if judgement.score is not None and not math.isfinite(judgement.score):
        usage = {name: judgement.detail[name] for name in ("calls", "mode") if name in judgement.detail}
        judgement = Judgement("failed", reason=gettext_noop("The evaluator's score is not a number."), detail=usage)
    detail = json.dumps(storable_json(judgement.detail), ensure_ascii=False) if judgement.detail else "{}"
    return (
        judgement.status,
        judgement.value,
        storable_json(judgement.score),
        storable_json(judgement.confidence),
        storable(judgement.reason),
        detail,
    )


def _row(outcome: Outcome) -> tuple[Any, ...]:
    judgement: Judgement = outcome.result or Judgement("failed", reason=outcome.failure)
    paid: tuple[Any, ...] = (None, None, outcome.latency_ms, None, outcome.item.notes["model"], "")
    if usage := outcome.usage:
        judgement = replace(judgement, detail=judgement.detail | {"calls": len(usage["calls"]), "mode": usage["mode"]})
        raw = "\n\n".join(call["reply"] for call in usage["calls"] if call["reply"])
        tokens = usage["prompt_tokens"], usage["completion_tokens"]
        paid = (*tokens, usage["latency_ms"], outcome.cost, usage["model"], raw)
    return *_columns(judgement), outcome.item.notes["inputs_hash"], *paid, outcome.item.lease.row
