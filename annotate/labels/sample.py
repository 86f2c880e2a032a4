"""Loads a criterion's labels, with the systems that they are a sample of."""

from django.db.models import Exists, OuterRef, Sum
from django.db.models.functions import MD5

from annotate.labels.parts import parts_of
from annotate.models import Answer, Criterion, Label, Request, Skip, System
from annotate.queues.votes import counted_votes
from kappadesk.report.sample import COVERED, Labels, Sample, SubmissionRow, SystemData, sample_of
from kappadesk.rubrics.consensus import Votes
from kappadesk.rubrics.scale import NO_PARTS

_FIELDS = ("question_id", "question__rank", "question__conversation", "answer_id", "wave", "sampled_in", "latency_ms")


def draw_sample(criterion: Criterion) -> Sample:
    votes = counted_votes(criterion)
    votes |= _with_nothing_to_label(criterion, votes)
    skipped = set(Skip.objects.filter(answer__project_id=criterion.project_id).values_list("answer_id", flat=True))
    project = criterion.project
    systems = [_system(system, declared=True) for system in project.systems.all()]
    if _picked_from_a_sample(criterion, systems, votes.keys() | skipped):
        systems = [_system(system, declared=False) for system in project.systems.all()]
    wording = dict(project.answers.exclude(contexts=[]).values_list("pk", MD5("text"))) if len(systems) > 1 else {}
    wording |= dict.fromkeys(project.answers.filter(text="").values_list("pk", flat=True), "")
    return sample_of(systems, votes, skipped, wording)


def _picked_from_a_sample(criterion: Criterion, systems: list[SystemData], finished: set[int]) -> bool:
    """A sample was declared for another criterion, and an undeclared file has since labelled some of it on this."""
    declared = {row.answer_id for system in systems for row in system.submissions if row.sampled_in is not None}
    if len(declared & finished) >= COVERED * len(declared):
        return False
    own = criterion.labels.filter(source=Label.Source.IMPORT)
    first = own.order_by("time").first()
    if (
        first is None
        or criterion.project.batches.filter(
            pk__gte=first.batch_id or 0, state="complete", options__random_sample=True
        ).exists()
    ):
        return False
    return not own.exclude(Exists(Label.objects.filter(answer=OuterRef("answer"), time__lt=first.time))).exists()


def _with_nothing_to_label(criterion: Criterion, votes: Labels) -> Labels:
    """The screen stores "n/a" for an answer without a citation, say. A file is just silent about it."""
    if criterion.unit == "answer" or not any(part.imported for parts in votes.values() for part in parts.values()):
        return {}
    labels = Label.objects.filter(criterion__project_id=criterion.project_id)
    passed_over = Answer.objects.filter(pk__in=labels.values("answer")).exclude(
        pk__in=criterion.labels.values("answer")
    )
    empty = [answer.pk for answer in passed_over if not parts_of(answer, criterion.unit)]
    return {pk: {"": Votes(adjudication=NO_PARTS)} for pk in empty}


def _system(system: System, *, declared: bool) -> SystemData:
    requests = dict(Request.objects.filter(submission__system=system).values_list("submission").annotate(Sum("times")))
    found = system.submissions.values_list(*_FIELDS, "times", "pk")
    submissions = [SubmissionRow._make((*row, requests.get(pk, times))) for *row, times, pk in found]
    submissions = submissions if declared else [row._replace(sampled_in=None) for row in submissions]
    return SystemData(system.name, system.model, bool(requests), submissions)
