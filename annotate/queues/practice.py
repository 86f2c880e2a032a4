"""Practice answers want no further label: they come first for everyone, so nobody is left to label them blind."""

from collections.abc import Collection

from django.db.models import QuerySet

from annotate.models import Answer, Criterion, Gold, Project, Queue


def practice_answers(project: Project, criteria: Collection[str]) -> QuerySet[Answer]:
    """Those that are practised on any of these criteria. Practice on one criterion asks all of its pass."""
    passes = project.queues.filter(kind=Queue.Kind.RANDOM)
    asked = [name for queue in passes if not set(criteria).isdisjoint(queue.criteria) for name in queue.criteria]
    golds = Gold.objects.filter(
        practice=True, criterion__project=project, criterion__name__in=asked, criterion__retired=False
    )
    return Answer.objects.filter(pk__in=golds.values("answer"))


def is_practice(answer: Answer, criteria: Collection[Criterion]) -> bool:
    return answer.golds.filter(practice=True, criterion__in=criteria).exists()
