from django.db import models
from django.utils import timezone

from annotate.models import BatchedModel
from judges.models.judges import JudgeVersion


class AcceptanceRecord(BatchedModel):
    """One use of auto-accept: its threshold, and the answers whose verdicts it let stand."""

    version = models.ForeignKey(JudgeVersion, models.CASCADE, related_name="acceptances")
    time = models.DateTimeField(default=timezone.now)
    by = models.TextField(default="")  # a username; empty: the command line
    error_limit = models.FloatField(default=0)
    risk = models.FloatField(default=0)
    confidence = models.FloatField(null=True)  # null: no threshold passed
    labels = models.PositiveIntegerField(default=0)
    answers = models.PositiveIntegerField(default=0)
    accepted = models.PositiveIntegerField(default=0)
    sent = models.PositiveIntegerField(default=0)  # to people
    answer_hashes = models.JSONField(default=list)  # of the accepted ones. Unlike ids, they mean the same in an export
