from functools import cache
from typing import ClassVar, Self, TypeVar

from django.db import models
from django.db.models.expressions import RawSQL
from django.db.models.sql import Query
from django.utils import timezone

from annotate.models.fields import ReadableJSON

HIDDEN_BATCHES_SQL = "SELECT id FROM annotate_batch WHERE state <> 'complete'"

RowT = TypeVar("RowT", bound=models.Model)


class Batch(models.Model):
    """One import. Its rows are written in short transactions, and one update of `state` shows them all."""

    class State(models.TextChoices):
        UPLOADED = "uploaded"
        WAITING = "waiting"
        RUNNING = "running"
        COMPLETE = "complete"
        FAILED = "failed"
        UNDONE = "undone"

    ENDED = (State.COMPLETE, State.FAILED, State.UNDONE)

    project = models.ForeignKey("Project", models.CASCADE, related_name="batches")
    user = models.ForeignKey("User", models.SET_NULL, null=True, related_name="+")
    state = models.TextField(choices=State, default=State.RUNNING)
    files = models.JSONField(default=list, encoder=ReadableJSON)
    options = models.JSONField(default=dict, encoder=ReadableJSON)
    summary = models.JSONField(default=dict, encoder=ReadableJSON)
    error = models.TextField(default="")
    rows_read = models.BigIntegerField(default=0)
    share_read = models.FloatField(default=0)
    tidied = models.BooleanField(default=False)  # consensus refreshed after success, or rows removed after failure
    has_provenance = models.BooleanField(default=False, db_default=False)  # release 0.1.0 recorded none
    tags = models.JSONField(null=True, encoder=ReadableJSON)  # the failure tags that its labels are checked for
    created = models.DateTimeField(default=timezone.now)
    heartbeat = models.DateTimeField(default=timezone.now)  # of a complete one: when it completed

    class Meta:
        constraints = [
            # A second import would take the first one's hidden rows for rows already present.
            models.UniqueConstraint(fields=["project"], condition=models.Q(state="running"), name="one_import_at_once")
        ]


class Amendment(models.Model):
    """A change to a stored row, which waits here until its import has completed."""

    class Kind(models.TextChoices):
        FILL = "fill"  # only what is still empty
        REPLACE = "replace"
        SAMPLE = "sample"

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="amendments")
    kind = models.TextField(choices=Kind)
    model = models.TextField()
    target = models.BigIntegerField()
    changes = models.JSONField(encoder=ReadableJSON)


class UploadPiece(models.Model):
    """A stretch of an uploaded file, for a worker on another machine. It goes when the import ends."""

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="pieces")
    file = models.PositiveIntegerField()  # its place in `Batch.files`
    content = models.BinaryField()


class Visible(models.Manager[RowT]):
    def get_queryset(self) -> models.QuerySet[RowT]:
        rows = super().get_queryset()
        rows.query = _visible_rows(self.model).chain()
        return rows


@cache
def _visible_rows(model: type[models.Model]) -> Query:
    """Nearly every query starts from this one, and a copy takes a tenth of the time of building it."""
    return models.QuerySet(model).exclude(batch_id__in=RawSQL(HIDDEN_BATCHES_SQL, ())).query


class BatchedModel(models.Model):
    """A row that an import may write. `objects` and related managers hide it until its import completes."""

    batch = models.ForeignKey(Batch, models.CASCADE, null=True, related_name="+")

    objects: ClassVar[Visible[Self]] = Visible()
    including_hidden: ClassVar[models.Manager[Self]] = models.Manager()

    class Meta:
        abstract = True
