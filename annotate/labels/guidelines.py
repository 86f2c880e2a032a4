"""The versions of a project's guidelines, and which of them its labels were made under."""

from datetime import datetime
from typing import NamedTuple

from django.db.models import Count

from annotate.models import Criterion, Label, Project
from annotate.queues import exclusion
from kappadesk.report.exclusions import DatedLabel, Guidelines, guidelines_of


class Version(NamedTuple):
    version: int
    text: str
    since: datetime | None  # None for the first
    labels: int  # that are known to have been made under it, excluded or not


def keep_version(project: Project, text: str) -> None:
    """Call inside the transaction that saves `text` as the guidelines, before it does."""
    stored = Project.objects.select_for_update(no_key=True).get(pk=project.pk)
    project.guidelines_version = stored.guidelines_version
    if stored.guidelines.split() != text.split():  # a form trims the text and changes its line ends
        project.earlier_guidelines.create(version=stored.guidelines_version, text=stored.guidelines)
        project.guidelines_version += 1
        project.save(update_fields=["guidelines_version"])


def versions_of(project: Project) -> list[Version]:
    """Newest first."""
    labels = dict(exclusion.excludable(project).values_list("guidelines_version").annotate(Count("pk")))
    found, since = [], None
    for earlier in project.earlier_guidelines.all():
        found.append(Version(earlier.version, earlier.text, since, labels.get(earlier.version, 0)))
        since = earlier.replaced_at
    current = project.guidelines_version
    return [Version(current, project.guidelines, since, labels.get(current, 0)), *reversed(found)]


def guidelines_in_use(criterion: Criterion) -> Guidelines:
    project = criterion.project
    previous = project.earlier_guidelines.last()
    if previous is None:
        return Guidelines()
    labels = criterion.labels.exclude(source=Label.Source.PRACTICE).order_by("id")
    dated = labels.values_list("answer", "part", "rater__name", "guidelines_version", "time")
    return guidelines_of(map(DatedLabel._make, dated), project.guidelines_version, previous.replaced_at)
