from collections.abc import Mapping
from typing import Any

from django.db import models
from django.utils import timezone

from annotate.models import Answer, BatchedModel, Criterion, Project
from annotate.models.fields import ReadableJSON
from kappadesk.formats.merging import RECORDED as RECORDED
from kappadesk.rubrics.scale import MARKED

BEFORE_REVIEW = ("status", "value", "score", "confidence")  # the keys of `Verdict.before_review`, with any `spans`
LEASED = models.Q(lease_until__isnull=False)


def kept_before_review(verdict: Mapping[str, Any], spans: Any) -> dict[str, Any]:
    marks = {"spans": spans} if spans and verdict["value"] == MARKED else {}
    return {name: verdict[name] for name in BEFORE_REVIEW} | marks


class ModelEndpoints(models.Manager["Endpoint"]):
    def get_queryset(self) -> models.QuerySet["Endpoint"]:
        return super().get_queryset().filter(is_service=False)


class Endpoint(models.Model):
    """A server that runs models, or a team's HTTP service. `objects` holds only the first kind."""

    name = models.TextField(unique=True)
    base_url = models.TextField()
    api_key = models.TextField(default="")
    capabilities = models.JSONField(default=dict, encoder=ReadableJSON)  # learned from replies, per model
    extra_body = models.JSONField(default=dict, encoder=ReadableJSON)  # the server's own fields, for chat requests
    revision = models.PositiveIntegerField(default=1)  # rises with each edit after which another model may answer
    concurrency = models.PositiveIntegerField(default=8)
    requests_per_minute = models.PositiveIntegerField(null=True)
    timeout_seconds = models.PositiveIntegerField(default=120)
    input_price = models.FloatField(null=True)  # per million tokens
    output_price = models.FloatField(null=True)
    spending_cap = models.FloatField(null=True)  # on `spent`, over all projects
    spent = models.FloatField(default=0)
    automatic = models.BooleanField(default=False)  # made by a command, and not yet edited by the administrator
    next_request_at = models.DateTimeField(default=timezone.now)  # shared by all workers
    is_service = models.BooleanField(default=False, db_default=False)
    service = models.TextField(default="", db_default="")  # its TOML, if the administrator has described it

    # For answers that are judged outside any run. By a random key: when the hold runs out, and the expected cost.
    holds = models.JSONField(default=dict, db_default={})

    objects = ModelEndpoints()
    every_kind = models.Manager["Endpoint"]()

    def __str__(self) -> str:
        return self.name

    @property
    def has_prices(self) -> bool:
        return self.input_price is not None and self.output_price is not None


class Judge(BatchedModel):
    project = models.ForeignKey(Project, models.CASCADE, related_name="judges")
    name = models.TextField()
    criterion = models.ForeignKey(Criterion, models.CASCADE, related_name="judges")
    current = models.ForeignKey("JudgeVersion", models.SET_NULL, null=True, related_name="+")  # the one reported
    removed = models.BooleanField(default=False)  # out of lists and reports; its verdicts stay
    tuning_since = models.DateTimeField(null=True)  # first change in the workbench, or first alignment
    errors_shown = models.BooleanField(default=False, db_default=False)  # in the workbench, so edits count as tuned

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_judge_per_name")]

    def __str__(self) -> str:
        return self.name


class JudgeVersion(BatchedModel):
    """Immutable: a change is a new version, so a verdict always says how it was made."""

    judge = models.ForeignKey(Judge, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    parent = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    evaluator = models.TextField()
    revision = models.PositiveIntegerField(default=1)  # of the evaluator's rules
    endpoint = models.ForeignKey(Endpoint, models.SET_NULL, null=True, related_name="+")
    model = models.TextField(default="")
    prompt = models.TextField(default="")
    guidelines = models.TextField(default="")  # the project's, as they stood
    rubric_version = models.PositiveIntegerField(default=1)  # the criterion's wording, as it stood
    examples = models.JSONField(default=list, encoder=ReadableJSON)
    settings = models.JSONField(default=dict, encoder=ReadableJSON)
    fitted = models.JSONField(default=dict, encoder=ReadableJSON)  # thresholds or coefficients learned from labels
    tuned = models.BooleanField(default=False)  # shaped by open labels, so measured on the sealed half only
    tuned_on = models.JSONField(default=list)  # digests of the questions that it learned from
    note = models.TextField(default="")
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["judge", "number"], name="one_version_per_number")]


class Verdict(BatchedModel):
    class Status(models.TextChoices):
        PENDING = "pending"
        SCORED = "scored"
        NOT_APPLICABLE = "not_applicable"
        FAILED = "failed"
        STALE = "stale"  # what it read has changed since; like pending, it is not a verdict yet

    ATTEMPTED = (Status.SCORED, Status.NOT_APPLICABLE, Status.FAILED)

    version = models.ForeignKey(JudgeVersion, models.CASCADE, related_name="verdicts", db_index=False)
    answer = models.ForeignKey(Answer, models.CASCADE, related_name="verdicts")
    repeat = models.PositiveIntegerField(default=0)  # reports use 0; the others measure consistency
    status = models.TextField(choices=Status, default=Status.PENDING)
    value = models.TextField(default="")  # a value or merged class of the judge's criterion
    score = models.FloatField(null=True)  # from 0 to 1
    confidence = models.FloatField(null=True)
    input_tokens = models.BigIntegerField(null=True)
    output_tokens = models.BigIntegerField(null=True)
    cost = models.FloatField(null=True)
    latency_ms = models.FloatField(null=True)
    reported_model = models.TextField(default="")
    inputs_hash = models.TextField(default="")
    run = models.ForeignKey("Run", models.SET_NULL, null=True, related_name="verdicts", db_index=False)
    lease_holder = models.TextField(default="")
    lease_until = models.DateTimeField(null=True)
    reason = models.TextField(default="")
    detail = models.JSONField(default=dict, encoder=ReadableJSON)
    raw = models.TextField(default="")
    # What it said before the reference of a labelled question was first corrected.
    before_review = models.JSONField(null=True, encoder=ReadableJSON)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["version", "answer", "repeat"], name="one_verdict")]
        indexes = [
            models.Index(fields=["run", "id"], condition=models.Q(status="pending"), name="pending_verdicts"),
            models.Index(fields=["run", "lease_until"], condition=LEASED, name="leased_verdicts"),
            models.Index(fields=["version", "id"], condition=models.Q(status="failed"), name="failed_verdicts"),
            models.Index(fields=["version", "batch", "repeat", "status"], name="verdict_counts"),  # covers a count
        ]


class Memo(models.Model):
    """What a judge version worked out once and reuses, such as the questions it drew from a reference."""

    version = models.ForeignKey(JudgeVersion, models.CASCADE, related_name="+", db_index=False)
    digest = models.TextField()
    value = models.JSONField(encoder=ReadableJSON)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["version", "digest"], name="one_memo")]
