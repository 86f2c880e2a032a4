"""What a corrected reference does to the verdicts that used the old one."""

from django.db import transaction

from annotate.models import Question
from judges.models import JudgeVersion, Verdict
from judges.runs import control, planning, step


def mark_stale(question: Question) -> int:
    """Call once the references are saved. Returns how many verdicts went stale; those in use are judged again.

    Imported verdicts stay as they are: what their judge read is not known, and it cannot run.
    """
    digests = dict(question.answers.values_list("pk", "digest"))
    fresh = {pk: step.inputs_hash(question, digest, with_references=True) for pk, digest in digests.items()}
    verdicts = Verdict.objects.filter(answer_id__in=digests)
    versions = JudgeVersion.objects.filter(pk__in=set(verdicts.values_list("version_id", flat=True)))
    judges = question.project.judges.filter(removed=False).select_related("current")
    in_use = {judge.current for judge in judges if judge.current}
    in_use.update(member for version in list(in_use) for member in step.members_of(version))
    marked = 0
    with transaction.atomic():
        # A panel comes after its members, so that it finds their runs and waits for them.
        for version in filter(step.reads_references, versions.select_related("judge").order_by("pk")):
            JudgeVersion.objects.select_for_update(no_key=True).get(pk=version.pk)
            planning.lock_runs(version)
            own = verdicts.filter(version=version)
            own.filter(status=Verdict.Status.PENDING).update(lease_holder="")  # a reply on its way is thrown away
            given = own.exclude(status__in=(Verdict.Status.PENDING, Verdict.Status.STALE))
            found = given.values_list("pk", "answer_id", "inputs_hash")
            outdated = [pk for pk, answer_id, digest in found if digest != fresh[answer_id]]
            marked += Verdict.objects.filter(pk__in=outdated).update(status=Verdict.Status.STALE)
            if outdated and version in in_use and not control.why_not_runnable(version):
                control.start_selection(version, {"scope": "stale", "answers": sorted(digests), "repeats": 1})
    return marked
