from django.db import models
from django.utils import timezone

from annotate.models.batches import BatchedModel
from annotate.models.fields import ReadableJSON
from annotate.models.projects import Project


class Question(BatchedModel):
    project = models.ForeignKey(Project, models.CASCADE, related_name="questions", db_index=False)
    key = models.TextField(default="")  # the user's id, exactly as given
    digest = models.TextField()  # see kappadesk.identity for this, `rank` and `sealed`
    rank = models.BigIntegerField()
    sealed = models.BooleanField()
    conversation = models.TextField(default="", db_default="")  # its turns are sampled and split into halves together
    text = models.TextField()
    history = models.JSONField(default=list, encoder=ReadableJSON)
    references = models.JSONField(default=list, encoder=ReadableJSON)
    meta = models.JSONField(default=dict, encoder=ReadableJSON)
    passages = models.JSONField(default=list, encoder=ReadableJSON)  # can be megabytes: defer it
    drafted = models.JSONField(null=True, encoder=ReadableJSON)  # from documents: see the native row's key

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "digest"], name="one_question_per_digest")]


class Answer(BatchedModel):
    """A distinct answer, whichever systems gave it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="answers", db_index=False)
    question = models.ForeignKey(Question, models.CASCADE, related_name="answers", db_index=False)
    digest = models.TextField()
    position = models.BigIntegerField()  # its question's rank, then a shuffle among that question's answers
    overlap_draw = models.FloatField()
    text = models.TextField()
    statements = models.JSONField(null=True, encoder=ReadableJSON)  # fixed at first use: labels point into it
    contexts = models.JSONField(default=list, encoder=ReadableJSON)
    sources = models.JSONField(null=True, encoder=ReadableJSON)  # each context's url, title and score, if any has one

    class Meta:
        constraints = [models.UniqueConstraint(fields=["question", "digest"], name="one_answer_per_digest")]
        indexes = [models.Index(fields=["project", "position"], name="answers_in_order")]


class System(BatchedModel):
    project = models.ForeignKey(Project, models.CASCADE, related_name="systems")
    name = models.TextField()
    model = models.TextField(default="")  # the model that generates its answers, for the self-preference probe
    date = models.DateField(null=True)  # of its release
    retired = models.BooleanField(default=False, db_default=False)  # it keeps its figures, and gets no more work
    # When it was last retired and restored. Its sample takes no label from between the two.
    retired_at = models.DateTimeField(null=True)
    restored_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_system_per_name")]

    def __str__(self) -> str:
        return self.name


class Submission(BatchedModel):
    system = models.ForeignKey(System, models.CASCADE, related_name="submissions")
    question = models.ForeignKey(Question, models.CASCADE, related_name="submissions")
    answer = models.ForeignKey(Answer, models.CASCADE, related_name="submissions", db_index=False)
    latency_ms = models.FloatField(null=True)
    wave = models.PositiveIntegerField(default=0)  # how many earlier imports or runs gave this system answers
    sampled_in = models.PositiveIntegerField(null=True)  # its labels were declared a random sample of waves 0 to this
    times = models.PositiveIntegerField(default=1, db_default=1)  # how often it was given, in rows without a time

    class Meta:
        constraints = [models.UniqueConstraint(fields=["answer", "system"], name="one_submission_per_answer")]


class Request(BatchedModel):
    """Traffic: a time at which a system gave an answer. A submission that has requests is weighted by them alone."""

    submission = models.ForeignKey(Submission, models.CASCADE, related_name="requests", db_index=False)
    asked_at = models.DateTimeField()
    times = models.PositiveIntegerField(default=1, db_default=1)  # requests at this same time

    class Meta:
        constraints = [models.UniqueConstraint(fields=["submission", "asked_at"], name="one_request_per_time")]


class ReferenceEdit(BatchedModel):
    question = models.ForeignKey(Question, models.CASCADE, related_name="reference_edits")
    rater = models.ForeignKey("Rater", models.CASCADE, related_name="+")
    before = models.JSONField(encoder=ReadableJSON)
    after = models.JSONField(encoder=ReadableJSON)
    note = models.TextField(default="")
    time = models.DateTimeField(default=timezone.now)
