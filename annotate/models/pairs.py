"""Answers side by side. kappadesk.rubrics.preferences says which preferences count."""

from django.db import models
from django.utils import timezone

from annotate.models.batches import BatchedModel
from annotate.models.content import Answer, System
from annotate.models.people import Rater
from annotate.models.projects import Project


class AboutPair(BatchedModel):
    """Something said of two answers to one question. It holds for any other systems that gave the same two."""

    first = models.ForeignKey(Answer, models.CASCADE, related_name="+")
    second = models.ForeignKey(Answer, models.CASCADE, related_name="+")
    first_system = models.ForeignKey(System, models.CASCADE, related_name="+")
    second_system = models.ForeignKey(System, models.CASCADE, related_name="+")
    winner = models.TextField(default="")  # first, second or tie, whichever side each was shown on

    class Meta:
        abstract = True


class Preference(AboutPair):
    """One person's choice. Without a winner it is a skip. Append-only: a change is a new row."""

    rater = models.ForeignKey(Rater, models.CASCADE, related_name="preferences")
    note = models.TextField(default="")
    seconds = models.FloatField(null=True)
    source = models.TextField()  # random, import or adjudication
    blind = models.BooleanField(default=True)
    sampled = models.BooleanField(default=False)  # declared to be in a random sample of its two systems' pairs
    guidelines_version = models.PositiveIntegerField(null=True)
    excluded = models.BooleanField(default=False)  # imported with that mark, and no rule of the project covers it
    time = models.DateTimeField(default=timezone.now)


class PairQueue(models.Model):
    """Serves two systems' differing answers, in the project's random order."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="pair_queues")
    a = models.ForeignKey(System, models.CASCADE, related_name="+")
    b = models.ForeignKey(System, models.CASCADE, related_name="+")
    closed = models.BooleanField(default=False)
    opened = models.DateTimeField(default=timezone.now)  # the latest is served first

    class Meta:
        constraints = [models.UniqueConstraint(fields=["a", "b"], name="one_queue_per_two_systems")]


class PairSlot(models.Model):
    """A pair as one person is shown it. The token is all that their browser learns of it."""

    queue = models.ForeignKey(PairQueue, models.CASCADE, related_name="slots")
    first = models.ForeignKey(Answer, models.CASCADE, related_name="+")  # of the queue's system a
    second = models.ForeignKey(Answer, models.CASCADE, related_name="+")
    rater = models.ForeignKey(Rater, models.CASCADE, related_name="+")
    token = models.TextField(unique=True)
    swapped = models.BooleanField()  # the second answer is on the left
    expires = models.DateTimeField(db_index=True)  # until then it is reserved

    class Meta:
        constraints = [models.UniqueConstraint(fields=["queue", "first", "second", "rater"], name="one_pair_slot")]
