from typing import Any

from django.db import models, transaction
from django.utils import timezone

from annotate.models import Project, Question, System
from annotate.models.fields import ReadableJSON
from judges.models.drafts import Draft
from judges.models.judges import LEASED, Endpoint, JudgeVersion, Verdict
from judges.models.pairs import PairVerdict

_ROWS_PER_TRANSACTION = 1000


class RunManager(models.Manager["Run"]):
    def open(self) -> models.QuerySet["Run"]:
        """Running or paused. Tuning has its own steps, so its runs are not among them."""
        return self.filter(finished=None, state__in=(Run.State.RUNNING, Run.State.PAUSED)).exclude(kind=Run.Kind.TUNE)


class Run(models.Model):
    """Judging answers or pairs of them, collecting a system's answers, tuning a judge, or drafting questions."""

    class Kind(models.TextChoices):
        JUDGE = "judge"
        COLLECT = "collect"
        TUNE = "tune"
        DRAFT = "draft"
        PAIRS = "pairs"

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
    bookmark = models.JSONField(null=True)  # the cursor of its planning; null once all its rows are written
    borrows_key = models.BooleanField(default=False)  # only the command that started it has the endpoint's key
    heartbeat = models.DateTimeField(default=timezone.now)
    progressed = models.DateTimeField(default=timezone.now)  # when it last started or finished an answer
    backoff = models.JSONField(null=True)  # the latest wait after an error: reason, cause, and until (Unix time)
    total = models.BigIntegerField(default=0)
    done = models.BigIntegerField(default=0)  # the failed among them
    failed = models.BigIntegerField(default=0)
    created = models.DateTimeField(default=timezone.now)
    finished = models.DateTimeField(null=True)

    objects = RunManager()

    class Meta:
        indexes = [models.Index(fields=["state"], condition=models.Q(finished__isnull=True), name="unfinished_runs")]

    @property
    def rows(self) -> models.QuerySet[Any]:
        """Its units of work."""
        return row_model(self.kind)._base_manager.filter(run=self)

    def cancel(self) -> None:
        """What has been done stays. A sweep clears the rest of a large run."""
        if Run.objects.open().filter(pk=self.pk).update(state=Run.State.CANCELLED, cause="", bookmark=None):
            self.clear_pending()
        self.refresh_from_db()

    def clear_pending(self) -> bool:
        """Removes a batch of a cancelled run's pending rows, and says whether more may be left."""
        with transaction.atomic():
            Run.objects.select_for_update(no_key=True).filter(pk=self.pk).values_list("pk").first()
            pending = self.rows.filter(status="pending")
            idle = pending.exclude(lease_until__gt=timezone.now()).values_list("pk", flat=True)
            ids = list(idle[:_ROWS_PER_TRANSACTION])
            rows = self.rows.filter(pk__in=ids)
            rows.filter(reason="").delete()
            rows.update(status="failed", lease_holder="", lease_until=None)  # they were waiting to be tried again
            if not pending.exists():
                Run.objects.filter(pk=self.pk, finished=None).update(finished=timezone.now())
        return len(ids) == _ROWS_PER_TRANSACTION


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


def row_model(kind: str) -> type[models.Model]:
    """The table that holds the units of work of this kind of run."""
    tables: dict[str, type[models.Model]] = {Run.Kind.COLLECT: Attempt, Run.Kind.DRAFT: Draft}
    tables[Run.Kind.PAIRS] = PairVerdict
    return tables.get(kind, Verdict)
