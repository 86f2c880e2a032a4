"""Tells an answer for which nothing was retrieved from one whose contexts were not recorded, by its systems."""

from collections.abc import Mapping
from dataclasses import replace

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from annotate.models import Answer, Project, Submission, System
from judges.models import JudgeVersion, Verdict
from judges.versions.members import members
from kappadesk.evaluators.base import Case
from kappadesk.evaluators.registry import EVALUATORS, LACKS, scores_misses

_ONLY_BLANKS = r'^\[("(\s|\\[nrtf])*"(, ?)?)*\]$'  # a list in JSON, for which `Case.has_contexts` is false
_NO_CONTEXTS = Q(answer__contexts=[]) | Q(answer__contexts__regex=_ONLY_BLANKS)
_SCORED_0 = Q(status=Verdict.Status.SCORED, score=0)


def with_misses(version: JudgeVersion, cases: Mapping[int, Case]) -> Mapping[int, Case]:
    """Sets `records_contexts` on the cases that have none, if the version reads it."""
    empty = [pk for pk, case in cases.items() if not case.has_contexts] if _scores_misses(version) else []
    if not empty:
        return cases
    missed = set(_of_recording_systems(version).filter(pk__in=empty).values_list("pk", flat=True))
    return {pk: replace(case, records_contexts=True) if pk in missed else case for pk, case in cases.items()}


def mark_changed_misses(version: JudgeVersion) -> None:
    """Makes verdicts stale where answers that came or went since have changed which systems record contexts."""
    if not (_scores_misses(version) and version.revision == EVALUATORS[version.evaluator].revision):
        return
    recorded = Q(answer__in=_of_recording_systems(version))
    now_missed = recorded & Q(status=Verdict.Status.NOT_APPLICABLE, reason=LACKS["contexts"])
    changed = version.verdicts.filter(now_missed | (~recorded & _SCORED_0), _NO_CONTEXTS)
    if changed.exists():
        with transaction.atomic():
            combined = Verdict.objects.filter(version__in=_readers(version), status__in=Verdict.ATTEMPTED)
            combined.filter(answer__in=changed.values("answer")).update(status=Verdict.Status.STALE)
            changed.update(status=Verdict.Status.STALE)


def mark_all_changed_misses(project: Project) -> None:
    """For a removal. Unlike an import, it leaves no answer waiting, so nothing would call for another run."""
    for version in JudgeVersion.objects.filter(judge__project=project).select_related("judge__criterion"):
        mark_changed_misses(version)


def misses_notice(version: JudgeVersion) -> str:
    """Empty unless answers scored 0 for having no contexts. Only the user knows whether a file just left them out."""
    if not _scores_misses(version):
        return ""
    missed = version.verdicts.filter(_SCORED_0, _NO_CONTEXTS, repeat=0).values("answer")
    counted = Submission.objects.filter(answer__in=missed).values_list("system__name").annotate(Count("pk"))
    if not (counts := [f"{name} ({count:,})" for name, count in sorted(counted)]):
        return ""
    return _(
        "Answers without passages score 0, as if nothing was retrieved: %(counts)s. "
        "If a file only left the passages out, undo its import, and import it with them."
    ) % {"counts": ", ".join(counts)}


def _readers(version: JudgeVersion) -> list[JudgeVersion]:
    """The panels and learned judges that read its verdicts, or those of another that does."""
    combining = JudgeVersion.objects.filter(judge__project=version.judge.project_id, settings__has_key="members")
    direct = [each for each in combining.select_related("judge") if version in members(each)]
    return [*direct, *(further for each in direct for further in _readers(each))]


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
