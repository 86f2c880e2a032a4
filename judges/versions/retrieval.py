"""Tells an answer for which nothing was retrieved from one whose contexts were not recorded, by its systems."""

from collections.abc import Mapping
from dataclasses import replace

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotate.models import Answer, Submission, System
from judges.models import JudgeVersion, Verdict
from kappadesk.evaluators.base import Case
from kappadesk.evaluators.registry import LACKS, scores_misses

_NO_CONTEXTS = Q(answer__contexts=[]) | Q(answer__contexts=[""])


def with_misses(version: JudgeVersion, cases: Mapping[int, Case]) -> Mapping[int, Case]:
    """Sets `records_contexts` on the cases that have none, if the version reads it."""
    empty = [pk for pk, case in cases.items() if not case.has_contexts] if _scores_misses(version) else []
    if not empty:
        return cases
    missed = set(_of_recording_systems(version).filter(pk__in=empty).values_list("pk", flat=True))
    return {pk: replace(case, records_contexts=True) if pk in missed else case for pk, case in cases.items()}


def mark_changed_misses(version: JudgeVersion) -> None:
    """Makes verdicts stale where answers that came or went since have changed which systems record contexts."""
    if _scores_misses(version):
        recorded = Q(answer__in=_of_recording_systems(version))
        now_missed = recorded & Q(status=Verdict.Status.NOT_APPLICABLE, reason=LACKS["contexts"])
        now_unknown = ~recorded & Q(status=Verdict.Status.SCORED)
        version.verdicts.filter(_NO_CONTEXTS, now_missed | now_unknown).update(status=Verdict.Status.STALE)


def _scores_misses(version: JudgeVersion) -> bool:
    return scores_misses(version.evaluator, version.judge.criterion.scale)


def _of_recording_systems(version: JudgeVersion) -> QuerySet[Answer]:
    """Every system that gave the answer must record contexts, since they share its verdict."""
    systems = System.objects.filter(project=version.judge.project_id)
    with_contexts = Submission.objects.filter(~_NO_CONTEXTS, system=OuterRef("pk"))
    recording = list(systems.filter(Exists(with_contexts)).values_list("pk", flat=True))
    given = Submission.objects.filter(answer=OuterRef("pk"))
    only_theirs = Exists(given), ~Exists(given.exclude(system__in=recording))
    return Answer.objects.filter(*only_theirs, project=version.judge.project_id)
