from django.db import models
from django.utils import timezone

from annotate.models.batches import BatchedModel
from annotate.models.content import Answer
from annotate.models.fields import ReadableJSON
from annotate.models.people import Rater
from annotate.models.projects import Criterion, Project


class Tag(BatchedModel):
    """A kind of failure. Labels hold names, which kappadesk.rubrics.tags reads through renames and merges."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="tags")
    name = models.TextField()
    description = models.TextField(default="")
    former_names = models.JSONField(default=list, encoder=ReadableJSON)
    since = models.DateTimeField(default=timezone.now)  # labels made here from then on are checked for it
    merged_into = models.ForeignKey("self", models.SET_NULL, null=True, related_name="members")
    merged_at = models.DateTimeField(null=True)
    synonym = models.BooleanField(default=False)  # it meant the same as the tag that it is merged into
    criterion = models.ForeignKey(Criterion, models.SET_NULL, null=True, related_name="tags")  # of its judge

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_tag_per_name")]

    def __str__(self) -> str:
        return self.name


class Tagging(BatchedModel):
    """The tags that a reviewer gave an answer without labelling it. Append-only, as labels are."""

    answer = models.ForeignKey(Answer, models.CASCADE, related_name="taggings")
    rater = models.ForeignKey(Rater, models.CASCADE, related_name="+")
    tags = models.JSONField(default=list, encoder=ReadableJSON)
    checked_for = models.JSONField(default=list, encoder=ReadableJSON)  # empty: the reviewer picked the answer
    time = models.DateTimeField(default=timezone.now)
