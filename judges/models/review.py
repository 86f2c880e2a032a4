from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from annotate.models import Answer, BatchedModel, Project, Rater
from annotate.models.fields import ReadableJSON
from judges.models.judges import Judge, JudgeVersion


class Cause(BatchedModel):
    """A reviewer's finding on why a judge and the people differ about an answer."""

    class Kind(models.TextChoices):
        JUDGE_WRONG = "judge-wrong", _("The judge is wrong")
        LABEL_WRONG = "label-wrong", _("The label is wrong")
        REFERENCE_WRONG = "reference-wrong", _("The reference is wrong")
        GUIDELINE_UNCLEAR = "guideline-unclear", _("The guideline is unclear")

    judge = models.ForeignKey(Judge, models.CASCADE, related_name="causes")
    answer = models.ForeignKey(Answer, models.CASCADE, related_name="causes")
    rater = models.ForeignKey(Rater, models.CASCADE, related_name="+")
    kind = models.TextField(choices=Kind)
    note = models.TextField(default="")
    time = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["judge", "answer"], name="one_cause")]


class VerdictExposure(BatchedModel):
    """This person has been shown a verdict on this answer, so they can no longer settle it blind."""

    answer = models.ForeignKey(Answer, models.CASCADE, related_name="+", db_index=False)
    rater = models.ForeignKey(Rater, models.CASCADE, related_name="+")

    class Meta:
        db_table = "judges_sighting"
        constraints = [models.UniqueConstraint(fields=["answer", "rater"], name="one_sighting")]


class SealedAccess(BatchedModel):
    """One test-set access: a sealed test of a version, or a sealed answer seen beside a verdict."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="sealed_looks")
    judge = models.ForeignKey(Judge, models.CASCADE, related_name="sealed_looks")
    version = models.ForeignKey(JudgeVersion, models.CASCADE, null=True, related_name="sealed_tests")
    answer = models.ForeignKey(Answer, models.CASCADE, null=True, related_name="+")
    result = models.JSONField(default=dict, encoder=ReadableJSON)
    time = models.DateTimeField(default=timezone.now)

    class Meta:
        db_table = "judges_sealedlook"
        constraints = [models.UniqueConstraint(fields=["judge", "answer"], name="one_look_per_answer")]
