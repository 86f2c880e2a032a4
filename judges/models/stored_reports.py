"""Tables that only save work. They are neither exported nor restored, and may be emptied at any time."""

from django.db import models

from annotate.models import Project


class DataState(models.Model):
    """A name for a project's data as it stood, or, without a name, a change since. See judges.reports.states."""

    project_number = models.BigIntegerField(db_index=True)  # no foreign key: deleting a project writes here too
    name = models.TextField(default="", db_default="")


class StoredReport(models.Model):
    """The last report that was built for one choice of criterion, judges and so on. See judges.reports.stored."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="stored_reports", db_index=False)
    key = models.TextField()  # a digest of `choice` and `program`
    choice = models.TextField()  # JSON
    program = models.TextField()
    asked_at = models.DateTimeField(null=True)  # set while a new build is wanted
    read_at = models.DateTimeField(null=True)  # when the last build began to read the data
    seconds = models.FloatField(default=0)  # how long it took
    state = models.TextField(default="")
    error = models.TextField(default="")  # why that state has no report
    content = models.TextField(default="")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_report_per_choice")]
