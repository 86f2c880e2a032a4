"""Judges that choose between two answers."""

from django.db import models

from annotate.models import BatchedModel, Project
from annotate.models.pairs import AboutPair
from judges.models.judges import LEASED


class PairJudge(BatchedModel):
    """All of its verdicts come from one model and prompt. Both are empty where the verdicts were imported."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="pair_judges")
    name = models.TextField()
    model = models.TextField(default="")
    prompt = models.TextField(default="")

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_pair_judge_per_name")]

    def __str__(self) -> str:
        return self.name


class PairVerdict(AboutPair):
    """What a judge said on seeing a pair in one order."""

    judge = models.ForeignKey(PairJudge, models.CASCADE, related_name="verdicts")
    swapped = models.BooleanField(default=False)  # it was shown the second answer first
    status = models.TextField(default="pending")  # or scored, failed
    reason = models.TextField(default="")
    cost = models.FloatField(null=True)
    run = models.ForeignKey("Run", models.SET_NULL, null=True, related_name="pair_verdicts")
    lease_holder = models.TextField(default="")
    lease_until = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["run", "id"], condition=models.Q(status="pending"), name="pending_pair_verdicts"),
            models.Index(fields=["run", "lease_until"], condition=LEASED, name="leased_pair_verdicts"),
        ]
