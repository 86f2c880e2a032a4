from django.db import models

from annotate.models import Project
from annotate.models.fields import ReadableJSON
from judges.models.judges import LEASED
from kappadesk.drafting.kinds import Kind


class Document(models.Model):
    """The text of a file that questions are drafted from, and that their candidate passages come from."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="documents", db_index=False)
    name = models.TextField()
    title = models.TextField()
    text = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_document_per_name")]


class Draft(models.Model):
    """One try at a question of one kind from one passage, and what people decided about it."""

    class Status(models.TextChoices):
        PENDING = "pending"
        SPARE = "spare"  # tried only in place of one that is dropped or fails
        KEPT = "kept"
        DROPPED = "dropped"
        FAILED = "failed"

    class Decision(models.TextChoices):
        WAITING = "waiting"
        ACCEPTED = "accepted"
        REJECTED = "rejected"

    project = models.ForeignKey(Project, models.CASCADE, related_name="drafts")
    run = models.ForeignKey("Run", models.CASCADE, related_name="drafts", db_index=False)
    kind = models.TextField(choices=[(kind.value, kind.value) for kind in Kind])
    source = models.JSONField(encoder=ReadableJSON)  # the passage, as it was then
    source_digest = models.TextField()
    status = models.TextField(choices=Status, default=Status.PENDING)
    reason = models.TextField(default="")  # why it was dropped, or failed
    lease_holder = models.TextField(default="")
    lease_until = models.DateTimeField(null=True)
    model = models.TextField(default="")  # empty where none was asked
    input_tokens = models.BigIntegerField(default=0)
    output_tokens = models.BigIntegerField(default=0)
    written = models.JSONField(default=dict, encoder=ReadableJSON)  # before any edit, with its evidence
    question = models.TextField(default="")
    reference = models.TextField(default="")
    revision = models.PositiveIntegerField(default=0)  # counts the edits
    decision = models.TextField(choices=Decision, default=Decision.WAITING)
    # The id and digest of its question. It has joined the project while that has a drafted question with them.
    key = models.TextField(default="")
    digest = models.TextField(default="")

    class Meta:
        indexes = [
            models.Index(fields=["run", "status", "id"], name="drafts_of_run"),
            models.Index(fields=["run", "lease_until"], condition=LEASED, name="leased_drafts"),
        ]
