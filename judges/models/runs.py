from django.db import models
from django.utils import timezone

from annotate.models import Project, Question, System
from annotate.models.fields import ReadableJSON
from judges.models.judges import LEASED, Endpoint, JudgeVersion


class Run(models.Model):
    """A judge version over chosen answers, the collecting of a system's answers, or the tuning of a judge."""

    class Kind(models.TextChoices):
        JUDGE = "judge"
        COLLECT = "collect"
        TUNE = "tune"

    class State(models.TextChoices):
        RUNNING = "running"
        PAUSED = "paused"
        CANCELLED = "cancelled"
        FINISHED = "finished"

    project = models.ForeignKey(Project, models.CASCADE, related_name="runs")
    kind = models.TextField(choices=Kind, default=Kind.JUDGE)
    version = models.ForeignKey(JudgeVersion, models.CASCADE, null=True, related_name="runs")
    system = models.ForeignKey(System, models.CASCADE, null=True, related_name="runs")
    endpoint = models.ForeignKey(Endpoint, models.SET_NULL, null=True, related_name="runs")
    options = models.JSONField(default=dict, encoder=ReadableJSON)
    state = models.TextField(choices=State, default=State.RUNNING)
    cause = models.TextField(default="")  # why it paused
    concurrency = models.PositiveIntegerField(null=True)
    spending_cap = models.FloatField(null=True)
    spent = models.FloatField(null=True)  # null: no prices are set
    dearest = models.FloatField(null=True)  # the most that one answer has cost, which is set aside under a cap
    bookmark = models.JSONField(null=True)  # how far its pending rows are written; null once they all are
    borrows_key = models.BooleanField(default=False)  # only the command that started it has the endpoint's key
    heartbeat = models.DateTimeField(default=timezone.now)
    progressed = models.DateTimeField(default=timezone.now)  # when it last started or finished an answer
    backoff = models.JSONField(null=True)  # the latest wait after an error: reason, cause, and until (Unix time)
    total = models.BigIntegerField(default=0)
    done = models.BigIntegerField(default=0)  # the failed among them
    failed = models.BigIntegerField(default=0)
    created = models.DateTimeField(default=timezone.now)
    finished = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["state"], condition=models.Q(finished__isnull=True), name="unfinished_runs")]


class Attempt(models.Model):
    """Asking a system one question. A failure stays here, apart from the system's answers."""

    class Status(models.TextChoices):
        PENDING = "pending"
        ANSWERED = "answered"
        FAILED = "failed"

    system = models.ForeignKey(System, models.CASCADE, related_name="attempts", db_index=False)
    question = models.ForeignKey(Question, models.CASCADE, related_name="+")
    status = models.TextField(choices=Status, default=Status.PENDING)
    reason = models.TextField(default="")
    run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="attempts", db_index=False)
    lease_holder = models.TextField(default="")
    lease_until = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["system", "question"], name="one_attempt")]
        indexes = [
            models.Index(fields=["run", "id"], condition=models.Q(status="pending"), name="pending_attempts"),
            models.Index(fields=["run", "lease_until"], condition=LEASED, name="leased_attempts"),
        ]
