from django.db import models

from annotate.models.batches import Batch
from annotate.models.fields import ReadableJSON
from annotate.models.projects import Project


class Provenance(models.Model):
    """What undoing an import needs and the rows do not tell. See annotate.data.provenance."""

    class Kind(models.TextChoices):
        GIVEN = "given"  # the import brought this stored row too, with these values
        BEFORE = "before"  # values of this batch's row, before another import changed them
        EDIT = "edit"  # settings or wording, before and after the import
        LABELS = "labels"  # its labels on an answer that had some from the same annotator, whether stored or not
        VERDICTS = "verdicts"  # the same, for a judge
        SAMPLE = "sample"  # it declared the answer's labels a random sample

    project = models.ForeignKey(Project, models.CASCADE, related_name="provenance")
    batch = models.ForeignKey(Batch, models.CASCADE, null=True, related_name="+")
    kind = models.TextField(choices=Kind)
    model = models.TextField()
    entries = models.JSONField(encoder=ReadableJSON)  # many to a row, for speed: each is an id in `model`, and values


class RemovalStep(models.Model):
    """Work left of a confirmed removal. A step and its own deletion are one transaction, so it is done once."""

    DELETE = "delete"  # `data` has ids in `model`
    PURGE = "purge"  # the one action that changes no row
    AUDITED_AS = ("import-undone", "questions-forgotten", "system-deleted")  # in the transaction that stores the steps

    project = models.ForeignKey(Project, models.CASCADE, related_name="removal_steps")
    action = models.TextField()
    model = models.TextField(default="")
    data = models.JSONField(default=list, encoder=ReadableJSON)
