"""Loads a criterion's labels, with the systems that they are a sample of."""

from django.db.models import Sum

from annotate.models import Answer, Criterion, Label, Request, Skip, System
from annotate.opinions import counted_opinions
from annotate.parts import parts_of
from annotate.scale import NO_PARTS
from judges.report.sample import Labels, Sample, SubmissionRow, SystemData, sample_of
from kappadesk.rubrics.consensus import Opinions

_FIELDS = ("question_id", "question__rank", "question__conversation", "answer_id", "wave", "sampled_in", "latency_ms")


def draw_sample(criterion: Criterion) -> Sample:
    opinions = counted_opinions(criterion)
    opinions |= _with_nothing_to_label(criterion, opinions)
    skipped = set(Skip.objects.filter(answer__project_id=criterion.project_id).values_list("answer_id", flat=True))
    return sample_of([_system(system) for system in criterion.project.systems.all()], opinions, skipped)


def _with_nothing_to_label(criterion: Criterion, opinions: Labels) -> Labels:
    """The screen stores "n/a" for an answer without a citation, say. A file is just silent about it."""
    if criterion.unit == "answer" or not any(part.imported for parts in opinions.values() for part in parts.values()):
        return {}
    labels = Label.objects.filter(criterion__project_id=criterion.project_id)
    passed_over = Answer.objects.filter(pk__in=labels.values("answer")).exclude(
        pk__in=criterion.labels.values("answer")
    )
    empty = [answer.pk for answer in passed_over if not parts_of(answer, criterion.unit)]
    return {pk: {"": Opinions(adjudication=NO_PARTS)} for pk in empty}


def _system(system: System) -> SystemData:
    requests = dict(Request.objects.filter(submission__system=system).values_list("submission").annotate(Sum("times")))
    found = system.submissions.values_list(*_FIELDS, "times", "pk")
    submissions = [SubmissionRow._make((*row, requests.get(pk, times))) for *row, times, pk in found]
    return SystemData(system.name, system.model, bool(requests), submissions)
