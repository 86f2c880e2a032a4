"""How far a person and their team have come, and why a person has nothing to label."""

from typing import Literal, NamedTuple

from django.utils import timezone

from annotate.models import Label, Queue, Slot
from annotate.queues.annotator import AnnotatorContext
from annotate.queues.planning import LISTED_KINDS
from kappadesk.rubrics.consensus import ON_SCREEN

Reason = Literal["no-answers", "excluded", "closed", "finished", "reserved", "others"]


class Progress(NamedTuple):
    own: int  # answers in each pass, gold ones among them, which would otherwise give themselves away
    done: int  # the team's labels
    wanted: int


def progress_of(annotator: AnnotatorContext, criterion: str = "") -> Progress:
    queues = _counted(annotator, criterion)
    mine = Label.objects.filter(rater=annotator.rater, source__in=ON_SCREEN)
    if criterion:
        mine = mine.filter(criterion=annotator.criteria[criterion])
    passes = [annotator.asked_in(queue) for queue in annotator.all_queues if queue.kind == Queue.Kind.RANDOM]
    by_pass = [mine.filter(criterion__in=asked) for asked in passes] if len(passes) > 1 and not criterion else [mine]
    return Progress(
        own=sum(labels.values("answer").distinct().count() for labels in by_pass),
        done=sum(min(queue.done, queue.wanted) for queue in queues),
        wanted=sum(queue.wanted for queue in queues),
    )


def why_empty(annotator: AnnotatorContext, criterion: str = "") -> Reason:
    """For when `next_slot` has found nothing."""
    queues = _counted(annotator, criterion)
    if not annotator.project.answer_count:
        return "no-answers"
    if annotator.rater.excluded:
        return "excluded"
    if not queues:
        return "closed"
    if all(queue.done >= queue.wanted for queue in queues):
        return "finished"
    held = Slot.objects.filter(queue__in=queues, done=False, expires__gt=timezone.now()).exclude(rater=annotator.rater)
    return "reserved" if held.exists() else "others"


def _counted(annotator: AnnotatorContext, criterion: str) -> list[Queue]:
    return [
        queue
        for queue in annotator.queues
        if queue.kind in LISTED_KINDS and (not criterion or criterion in queue.criteria)
    ]
