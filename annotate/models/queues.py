from django.db import models
from django.utils import timezone

from annotate.models.batches import BatchedModel
from annotate.models.content import Answer
from annotate.models.fields import ReadableJSON
from annotate.models.people import Rater
from annotate.models.projects import Criterion, Project


class Queue(models.Model):
    class Kind(models.TextChoices):
        RANDOM = "random"
        TARGETED = "targeted"
        GOLD = "gold"
        PRACTICE = "practice"
        COMPARISON = "comparison"

    project = models.ForeignKey(Project, models.CASCADE, related_name="queues")
    kind = models.TextField(choices=Kind)
    name = models.TextField(default="")
    criteria = models.JSONField(encoder=ReadableJSON)  # names, asked together on one screen
    people = models.JSONField(default=list, encoder=ReadableJSON)  # names; empty: everyone
    systems = models.JSONField(default=list, encoder=ReadableJSON)  # the ids of a comparison's two systems, sorted
    closed = models.BooleanField(default=False)
    wanted = models.BigIntegerField(default=0)  # labels in all, for progress bars
    done = models.BigIntegerField(default=0)
    created = models.DateTimeField(default=timezone.now)
    put_first_at = models.DateTimeField(null=True)  # the latest one comes before all other work but practice

    class Meta:
        ordering = ["id"]


class Slot(models.Model):
    """One wanted label. A random queue makes it on reservation; targeted and comparison queues make it beforehand."""

    queue = models.ForeignKey(Queue, models.CASCADE, related_name="slots", db_index=False)
    answer = models.ForeignKey(Answer, models.CASCADE, related_name="slots", db_index=False)
    number = models.PositiveIntegerField()
    position = models.BigIntegerField()
    rater = models.ForeignKey(Rater, models.CASCADE, null=True, related_name="slots", db_index=False)
    expires = models.DateTimeField(default=timezone.now)  # from then on anyone may take it, unless it is done
    done = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["answer", "queue", "number"], name="one_slot_per_number"),
            models.UniqueConstraint(fields=["answer", "queue", "rater"], name="one_slot_per_rater"),
        ]
        indexes = [
            models.Index(fields=["queue", "position", "answer"], condition=models.Q(done=False), name="open_slots"),
            models.Index(fields=["rater"], condition=models.Q(done=False), name="held_slots"),
        ]


class Cursor(models.Model):
    """Before `position`, a random queue has nothing new for this rater, so finding work never rereads the past."""

    queue = models.ForeignKey(Queue, models.CASCADE, related_name="+", db_index=False)
    rater = models.ForeignKey(Rater, models.CASCADE, related_name="+")
    position = models.BigIntegerField()
    epoch = models.BigIntegerField()  # void once the project's `queue_epoch` has moved on
    # The ids of what they were last served. While that reservation lasts, the question's other answers wait for them.
    last_question = models.BigIntegerField(null=True)
    last_slot = models.BigIntegerField(null=True)
    served = models.BigIntegerField(default=0, db_default=0)  # answers, by which the passes take turns

    class Meta:
        db_table = "annotate_bookmark"
        constraints = [models.UniqueConstraint(fields=["queue", "rater"], name="one_bookmark")]


class Gold(BatchedModel):
    """The known label of an answer. Practice ones come first and give feedback; the others are mixed in unseen."""

    answer = models.ForeignKey(Answer, models.CASCADE, related_name="golds")
    criterion = models.ForeignKey(Criterion, models.CASCADE, related_name="golds")
    value = models.TextField()
    explanation = models.TextField(default="")
    practice = models.BooleanField(default=False)
    time = models.DateTimeField(default=timezone.now)  # when it became gold

    class Meta:
        constraints = [models.UniqueConstraint(fields=["answer", "criterion"], name="one_gold_value")]
