"""How far a person and their team have come, and why a person has nothing to label."""

from typing import Literal, NamedTuple

from django.utils import timezone

from annotate.models import Label, Queue, Slot
from annotate.queues.annotator import Desk
from annotate.queues.listing import LISTED_KINDS
from kappadesk.rubrics.consensus import ON_SCREEN

Reason = Literal["no-answers", "closed", "finished", "reserved", "others"]


class Progress(NamedTuple):
    own: int  # answers, gold ones among them, which would otherwise give themselves away
    done: int  # the team's labels
    wanted: int


def progress_of(desk: Desk, criterion: str = "") -> Progress:
    queues = _counted(desk, criterion)
    mine = Label.objects.filter(rater=desk.rater, source__in=ON_SCREEN)
    if criterion:
        mine = mine.filter(criterion=desk.criteria[criterion])
    return Progress(
        own=mine.values("answer").distinct().count(),
        done=sum(min(queue.done, queue.wanted) for queue in queues),
        wanted=sum(queue.wanted for queue in queues),
    )


def why_empty(desk: Desk, criterion: str = "") -> Reason:
    """For when `next_slot` has found nothing."""
    queues = _counted(desk, criterion)
    if not desk.project.answer_count:
        return "no-answers"
    if not queues:
        return "closed"
    if all(queue.done >= queue.wanted for queue in queues):
        return "finished"
    held = Slot.objects.filter(queue__in=queues, done=False, expires__gt=timezone.now()).exclude(rater=desk.rater)
    return "reserved" if held.exists() else "others"


def _counted(desk: Desk, criterion: str) -> list[Queue]:
    return [
        queue for queue in desk.queues if queue.kind in LISTED_KINDS and (not criterion or criterion in queue.criteria)
    ]
