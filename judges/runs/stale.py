"""What a corrected reference does to the verdicts that used the old one."""

from collections.abc import Container, Iterator
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from annotate.models import Label, Question
from judges.models import JudgeVersion, Run, Verdict
from judges.models.judges import BEFORE_REVIEW, RECORDED, kept_before_review
from judges.runs import control, planning
from judges.versions import grading
from judges.versions.grading import why_not_runnable


def mark_stale(question: Question) -> int:
    """Call once a `ReferenceEdit` is saved. Returns how many verdicts went stale; those in use are judged again.

    Imported verdicts go stale too, since their judge may have read the reference. A later import renews them.
    """
    digests = dict(question.answers.values_list("pk", "digest"))
    fresh = {pk: grading.inputs_hash(question.text, digest, question.references) for pk, digest in digests.items()}
    verdicts = Verdict.objects.filter(answer_id__in=digests)
    running = Run.objects.open().filter(project=question.project_id, version__isnull=False)  # may be inserting some
    ids = {*verdicts.values_list("version_id", flat=True), *running.values_list("version_id", flat=True)}
    versions = JudgeVersion.objects.filter(pk__in=ids)
    judges = question.project.judges.filter(removed=False).select_related("current")
    in_use = {judge.current for judge in judges if judge.current}
    in_use.update(member for version in list(in_use) for member in grading.members_of(version))
    marked = 0
    with transaction.atomic():
        # A panel comes after its members, so that it finds their runs and waits for them.
        for version in filter(_may_read_references, versions.select_related("judge").order_by("pk")):
            JudgeVersion.objects.select_for_update(no_key=True).get(pk=version.pk)
            planning.lock_runs(version.pk)
            own = verdicts.filter(version=version)
            own.filter(status=Verdict.Status.PENDING).update(lease_holder="")  # a reply on its way is thrown away
            given = own.filter(status__in=Verdict.ATTEMPTED)
            found = given.values_list("pk", "answer_id", "inputs_hash")
            outdated = [
                pk for pk, answer_id, digest in found if digest != fresh[answer_id] or version.evaluator == RECORDED
            ]
            for pk, changes in going_stale(Verdict.objects.filter(pk__in=outdated)):
                marked += Verdict.objects.filter(pk=pk).update(**changes)
            if outdated and version in in_use and not why_not_runnable(version):
                control.start_selection(version, {"scope": "stale", "answers": sorted(digests), "repeats": 1})
    return marked


def going_stale(
    verdicts: QuerySet[Verdict], keep: Container[str] = Verdict.ATTEMPTED
) -> Iterator[tuple[int, dict[str, Any]]]:
    """The changes that make each verdict stale, by its id.

    Once a question has a label, its reference may be corrected because the judge disagreed, which flatters the judge.
    So the first verdict to go stale after that is kept for the blind figures, if its status is in `keep`.
    """
    labelled = Exists(Label.with_excluded.filter(answer__question=OuterRef("answer__question")))
    given = verdicts.filter(status__in=Verdict.ATTEMPTED).annotate(labelled=labelled)
    for row in given.values("pk", "labelled", "before_review", "detail__spans", *BEFORE_REVIEW):
        changes: dict[str, Any] = {"status": Verdict.Status.STALE}
        if row["labelled"] and row["before_review"] is None and row["status"] in keep:
            changes["before_review"] = kept_before_review(row, row["detail__spans"])
        yield row["pk"], changes


def _may_read_references(version: JudgeVersion) -> bool:
    own = version.evaluator == RECORDED or grading.reads_references(version)
    return own or any(map(_may_read_references, grading.members_of(version)))
