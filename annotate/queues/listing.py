"""The queues that a manager sees, closes and reopens. Gold and practice queues look after themselves."""

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from annotate.models import Project, Queue
from annotate.queues import comparisons
from kappadesk.errors import NotFoundError

LISTED_KINDS = (Queue.Kind.RANDOM, Queue.Kind.TARGETED, Queue.Kind.COMPARISON)


def listed_queues(project: Project) -> QuerySet[Queue]:
    return project.queues.filter(kind__in=LISTED_KINDS)


def set_closed(project: Project, queue_id: int, closed: bool) -> None:
    """A closed queue hands out nothing more. It still takes the labels for answers that people have on screen."""
    if not listed_queues(project).filter(pk=queue_id).update(closed=closed):
        raise NotFoundError(_("The project has no such queue."))
    for reopened in project.queues.filter(pk=queue_id, kind=Queue.Kind.COMPARISON, closed=False):
        comparisons.refresh(reopened)
