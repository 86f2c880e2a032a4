"""Writes a judge run's pending verdicts, some at a time. They are worked in this order: labelled answers first."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from django.db import connection, transaction
from django.db.models import F, QuerySet
from django.db.models.expressions import RawSQL
from django.utils import timezone

from annotate.models import Answer, ConsensusLabel, Project
from annotate.queues.retirement import live, retired_answers
from judges.models import JudgeVersion, Run, Verdict
from judges.runs.leases import id_list

ANSWERS_PER_TRANSACTION = 1000
SETTLED = (Verdict.Status.SCORED, Verdict.Status.NOT_APPLICABLE)


def lock_runs(version_id: int | None, system_id: int | None = None) -> None:
    """Locks a version's or a system's runs, always in one order, so that pending rows can be moved between them."""
    runs = Run.objects.filter(version=version_id, system=system_id, finished=None).order_by("pk")
    list(runs.select_for_update(no_key=True).values_list("pk"))


def plan_some(run: Run, version: JudgeVersion) -> None:
    """Moves the run's cursor and counts. The caller has called `lock_runs`, and saves the run."""
    answer_ids, cursor = next_answers(run, version, ANSWERS_PER_TRANSACTION)
    if not answer_ids or _make_pending(run, version, answer_ids):
        run.bookmark = cursor


def drop_retired(project: Project) -> None:
    """Takes retired answers out of the runs under way. A verdict that is being asked for, or made again, stays."""
    for run in Run.objects.open().filter(project=project, version__isnull=False):
        if run.options["scope"] in ("all", "labelled"):
            with transaction.atomic():
                lock_runs(run.version_id)
                unasked = Verdict.objects.filter(run=run, status="pending", reason="", before_review__isnull=True)
                unheld = unasked.exclude(lease_until__gt=timezone.now())
                _all, by_model = unheld.filter(answer__in=retired_answers(project)).delete()
                Run.objects.filter(pk=run.pk).update(total=F("total") - by_model.get(Verdict._meta.label, 0))


def next_answers(run: Run, version: JudgeVersion, size: int) -> tuple[list[int], Any]:
    """The batch of answers at the run's cursor, and the cursor that follows it: None at the end."""
    passes = ("labelled", "all") if run.options["scope"] == "all" else (run.options["scope"],)
    cursor: Any = run.bookmark
    number = cursor["pass"]
    answer_ids, last = _batch_of_pass(run, version, passes[number], cursor["after"], size)
    if answer_ids:
        return answer_ids, {"pass": number, "after": last}
    return [], {"pass": number + 1, "after": -1} if number + 1 < len(passes) else None


def next_batch(rows: QuerySet[Any], key: str, value: str, after: int, size: int) -> tuple[list[int], int]:
    """The values of the next rows by `key`, and the last key. Rows that share a key stay together."""
    found = list(rows.filter(**{f"{key}__gt": after}).order_by(key).values_list(value, key)[:size])
    if len(found) == size:
        found += rows.filter(**{key: found[-1][1]}).values_list(value, key)
    return list(dict.fromkeys(each for each, _key in found)), found[-1][1] if found else after


def _batch_of_pass(run: Run, version: JudgeVersion, which: str, after: int, size: int) -> tuple[list[int], int]:
    project = Project.objects.only("retired_answer_count").get(pk=run.project_id)  # as it is now: runs are long
    if which == "labelled":
        labelled = live(ConsensusLabel.objects.filter(criterion_id=version.judge.criterion_id), project)
        return next_batch(labelled, "position", "answer_id", after, size)
    if which == "failed":
        failed = live(version.verdicts.filter(status=Verdict.Status.FAILED), project)
        return next_batch(failed, "id", "answer_id", after, size)
    if which == "all":
        return next_batch(live(Answer.objects.filter(project=project), project, "pk"), "position", "id", after, size)
    chosen = run.options["answers"][after + 1 : after + 1 + size]
    return chosen, after + len(chosen)


def _make_pending(run: Run, version: JudgeVersion, answer_ids: Sequence[int]) -> bool:
    only = run.options["scope"] if run.options["scope"] in (Verdict.Status.FAILED, Verdict.Status.STALE) else None
    verdicts = Verdict.objects.filter(version=version, answer_id__in=RawSQL(id_list(answer_ids), ()))
    if only:
        verdicts = verdicts.filter(status=only)
    else:
        verdicts = verdicts.filter(repeat__lt=run.options["repeats"]).exclude(status__in=SETTLED)
    has_all = take_over(run, verdicts, value="", score=None, confidence=None)
    for repeat in range(0 if only else run.options["repeats"]):
        run.total += _insert(run, version, answer_ids, repeat)
    return has_all


def take_over(run: Run, rows: QuerySet[Any], **cleared: Any) -> bool:
    """Makes these rows the run's pending ones. False while another run is working on some: ask again, as it may die."""
    now = timezone.now()
    found = rows.values_list("pk", "status", "run_id", "lease_until")
    wanted = [each for each in found if each[1:3] != ("pending", run.pk)]
    taken = [(pk, status, owner) for pk, status, owner, until in wanted if until is None or until <= now]
    for (status, owner), count in Counter(each[1:] for each in taken).items():
        if owner == run.pk:
            run.done -= count
            run.failed -= count if status == "failed" else 0
            continue
        run.total += count
        if status == "pending":
            earlier = Run.objects.filter(pk=owner, finished=None)
            earlier.update(total=F("total") - count)
            emptied = earlier.filter(state=Run.State.PAUSED, total=F("done"), bookmark__isnull=True)
            emptied.update(state=Run.State.FINISHED, cause="", finished=timezone.now())
    moved = rows.model._base_manager.filter(pk__in=[each[0] for each in taken])
    moved.filter(status="stale").update(reason="")  # a pending row keeps only the reason why it failed
    moved.update(status="pending", run=run, lease_holder="", lease_until=None, **cleared)
    return len(taken) == len(wanted)


def _insert(run: Run, version: JudgeVersion, answer_ids: Sequence[int], repeat: int) -> int:
    """In SQL, as making a model for each row would hold the write lock too long. `+ 0` keeps SQLite on the key."""
    blank = Verdict(version=version, run=run, repeat=repeat)
    filled = [each for each in Verdict._meta.concrete_fields if getattr(blank, each.attname) is not None]
    columns = ", ".join(connection.ops.quote_name(str(each.column)) for each in filled)
    values = [each.get_db_prep_save(getattr(blank, each.attname), connection) for each in filled]
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO judges_verdict (answer_id, {columns}) SELECT id{', %s' * len(values)} FROM annotate_answer "
            f"WHERE id IN ({id_list(answer_ids)}) AND project_id + 0 = %s "
            "ORDER BY position ON CONFLICT DO NOTHING",
            [*values, run.project_id],
        )
        return cursor.rowcount
