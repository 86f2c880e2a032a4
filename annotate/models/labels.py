from collections.abc import Iterable
from typing import ClassVar, Self

from django.db import models
from django.db.models.functions import Coalesce
from django.db.models.lookups import In
from django.utils import timezone

from annotate.models.batches import BatchedModel, Visible
from annotate.models.content import Answer
from annotate.models.fields import ReadableJSON
from annotate.models.people import Rater
from annotate.models.projects import Criterion


class Counting(Visible["Label"]):
    def get_queryset(self) -> models.QuerySet["Label"]:
        return super().get_queryset().filter(excluded="")


class Label(BatchedModel):
    """Append-only: a change is a new row. kappadesk.rubrics.consensus says which rows are current.

    `objects` and related managers leave out the excluded ones. `with_excluded` is for showing, moving and deleting.
    """

    class Source(models.TextChoices):
        RANDOM = "random"
        QUEUE = "queue"
        GOLD = "gold"
        PRACTICE = "practice"
        MANUAL = "manual"
        IMPORT = "import"
        ADJUDICATION = "adjudication"
        COMPARISON = "comparison"
        TAG = "tag"  # derived; see annotate.labels.tag_votes

    class Exclusion(models.TextChoices):
        ANNOTATOR = "annotator"
        DATE = "date"
        GUIDELINES = "guidelines"
        REVIEW = "review"  # it reviewed labels that are all excluded
        FILE = "file"  # it was imported with that mark, and no rule of the project covers it

    answer = models.ForeignKey(Answer, models.CASCADE, related_name="labels")
    criterion = models.ForeignKey(Criterion, models.CASCADE, related_name="labels")
    part = models.TextField(default="")  # see annotate.labels.parts
    rater = models.ForeignKey(Rater, models.CASCADE, related_name="labels")
    value = models.TextField()
    note = models.TextField(default="")
    seconds = models.FloatField(null=True)
    source = models.TextField(choices=Source)
    blind = models.BooleanField(default=True)  # no verdict was in view
    rubric_version = models.PositiveIntegerField(default=1)
    guidelines_version = models.PositiveIntegerField(null=True)  # null: not known
    excluded = models.TextField(choices=Exclusion, default="", db_default="")  # why; see annotate.queues.exclusion
    time = models.DateTimeField(default=timezone.now)
    spans = models.JSONField(null=True)  # on a criterion of marked words; they count code points of the answer's text
    tags = models.JSONField(null=True, encoder=ReadableJSON)  # failure tags, by the names that they had
    checked_for = models.JSONField(null=True, encoder=ReadableJSON)  # null: its time or its import says which tags

    objects: ClassVar[Counting] = Counting()
    with_excluded: ClassVar[Visible[Self]] = Visible()


class Skip(BatchedModel):
    answer = models.ForeignKey(Answer, models.CASCADE, related_name="skips")
    rater = models.ForeignKey(Rater, models.CASCADE, null=True, related_name="skips")  # null: nobody was asked
    reason = models.TextField(default="")  # from the screen: the reason, and on a second line any note
    time = models.DateTimeField(default=timezone.now)
    criterion = models.ForeignKey(Criterion, models.CASCADE, null=True, related_name="+")  # null: every criterion

    @staticmethod
    def on(criteria: Iterable[Criterion]) -> models.Q:
        """The condition that a skip holds for any of these. It is worded so that no index but the answer's fits."""
        ids = [criterion.pk for criterion in criteria]
        return models.Q(In(Coalesce("criterion", 0, output_field=models.BigIntegerField()), [0, *ids]))


class Flag(BatchedModel):
    """Someone thinks that the reference of this answer's question is wrong."""

    answer = models.ForeignKey(Answer, models.CASCADE, related_name="flags")
    rater = models.ForeignKey(Rater, models.CASCADE, related_name="+")
    note = models.TextField(default="")
    resolved = models.BooleanField(default=False)
    time = models.DateTimeField(default=timezone.now)


class ConsensusLabel(models.Model):
    """The aggregated labels of one answer, or one part. An index for lists and filters; reports read the labels."""

    criterion = models.ForeignKey(Criterion, models.CASCADE, related_name="standings", db_index=False)
    answer = models.ForeignKey(Answer, models.CASCADE, related_name="standings", db_index=False)
    part = models.TextField(default="")
    position = models.BigIntegerField()
    value = models.TextField()  # the blind consensus label; empty for a tie
    merged = models.TextField()  # its class, which a tie within one class still has
    final = models.TextField()  # after review with a verdict in view
    disputed = models.BooleanField()  # people differ, and nobody has settled it
    settled = models.BooleanField()

    class Meta:
        db_table = "annotate_standing"
        constraints = [models.UniqueConstraint(fields=["answer", "criterion", "part"], name="one_standing")]
        indexes = [
            models.Index(fields=["criterion", "position"], name="standings_in_order"),
            models.Index(fields=["criterion", "position"], condition=models.Q(disputed=True), name="open_disputes"),
            models.Index(fields=["criterion", "position"], condition=models.Q(settled=True), name="settlements"),
        ]
