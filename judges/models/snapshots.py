from django.db import models
from django.utils import timezone

from annotate.models import BatchedModel, Project
from annotate.models.fields import ReadableJSON


class Snapshot(BatchedModel):
    """A report as it stood, which later labels do not change."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="snapshots")
    name = models.TextField()
    report = models.JSONField(encoder=ReadableJSON)
    created = models.DateTimeField(default=timezone.now)
