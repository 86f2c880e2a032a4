from django.db import models
from django.utils import timezone
from django.utils.functional import cached_property

from annotate.models.batches import BatchedModel
from annotate.models.fields import ReadableJSON
from kappadesk import identity
from kappadesk.report.periods import latest_pair
from kappadesk.rubrics.scale import Option, Scale, Unit


class Project(models.Model):
    slug = models.SlugField(unique=True, allow_unicode=True, max_length=80)
    name = models.TextField()
    description = models.TextField(default="")
    guidelines = models.TextField(default="")
    guidelines_version = models.PositiveIntegerField(default=1, db_default=1)
    # Labels from before this time, or this version of the guidelines, do not count. See annotate.queues.exclusion.
    excluded_before = models.DateTimeField(null=True)
    excluded_before_guidelines = models.PositiveIntegerField(default=1, db_default=1)
    seed = models.TextField()  # never changes: the order of questions is the sample
    labels_wanted = models.PositiveIntegerField(default=1)
    overlap_share = models.FloatField(default=1)  # of questions get `labels_wanted` labels; the rest get one
    reservation_minutes = models.PositiveIntegerField(default=15)
    gold_share = models.FloatField(default=0.1)
    good_kappa = models.FloatField(default=0.6)
    poor_kappa = models.FloatField(default=0.4)
    target_margin = models.FloatField(default=0.05)
    alt_test_epsilon = models.FloatField(default=0.15)
    period = models.TextField(default="week", db_default="week")  # see kappadesk.report.periods
    # Kept by `planning.recount`, so that no page has to count a large project.
    question_count = models.BigIntegerField(default=0)
    answer_count = models.BigIntegerField(default=0)
    retired_answer_count = models.BigIntegerField(default=0, db_default=0)  # those that only retired systems gave
    queue_epoch = models.BigIntegerField(default=0)  # raised when work may have appeared behind people's cursors
    created = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name

    @cached_property
    def latest_pair(self) -> tuple[str, str] | None:
        """The names of the latest system and the one before it."""
        return latest_pair(list(self.systems.filter(retired=False).values_list("name", "date")))

    @cached_property
    def has_pairs(self) -> bool:
        """Whether anyone has chosen between two of its answers."""
        return self.raters.filter(preferences__isnull=False).exists()

    def lock_row(self) -> None:
        """Until the transaction ends, whoever else calls this waits."""
        Project.objects.select_for_update(no_key=True).values_list("pk").get(pk=self.pk)

    def wanted_at(self, overlap_draw: float) -> int:
        return identity.wanted_at(overlap_draw, self.labels_wanted, self.overlap_share)


class EarlierGuidelines(models.Model):
    """A version of a project's guidelines that another has replaced."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="earlier_guidelines", db_index=False)
    version = models.PositiveIntegerField()
    text = models.TextField(default="")
    replaced_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["version"]
        constraints = [models.UniqueConstraint(fields=["project", "version"], name="one_text_per_version")]


class Criterion(BatchedModel):
    project = models.ForeignKey(Project, models.CASCADE, related_name="criteria")
    name = models.TextField()
    unit: "models.TextField[Unit, Unit]" = models.TextField(default="answer")
    question = models.TextField(default="")
    options = models.JSONField(encoder=ReadableJSON)
    version = models.PositiveIntegerField(default=1)
    earlier_versions = models.JSONField(default=list, encoder=ReadableJSON)  # the wording that older labels saw
    retired = models.BooleanField(default=False)  # no longer asked; its labels stay

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_criterion_per_name")]

    def __str__(self) -> str:
        return self.name

    @cached_property
    def scale(self) -> Scale:
        return Scale(self.name, tuple(Option(**option) for option in self.options), self.unit, self.question)
