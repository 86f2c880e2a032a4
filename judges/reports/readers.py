"""A report quotes a few verdicts. Whoever is given one gets it from here, which records that."""

from dataclasses import replace
from typing import TYPE_CHECKING

from annotate.models import Label, Project, Queue, Rater, User
from annotate.web.access import note_grades_seen
from judges.models import VerdictExposure
from judges.versions.exposure import note_quoted
from kappadesk.rubrics.consensus import ON_SCREEN

if TYPE_CHECKING:
    from kappadesk.report.values import Report


def for_reader(project: Project, user: User | None, report: "Report", *, asked: bool = False) -> "Report":
    """Someone who labels blind keeps their blindness: they get no verdict until they have `asked`, and no answer
    beside its system's name while a comparison wants labels.
    """
    if user is None:
        return report
    rater = project.raters.filter(name=user.username).first()
    labels_here = rater is not None and Label.objects.filter(rater=rater, source__in=ON_SCREEN).exists()
    if rater and names_answers(report):
        if labels_here and _is_comparing(project):
            report = _without_named_answers(report)
        elif _shares_an_answer(rater):
            note_grades_seen(project, user)
    if not (quoted := report.mistakes.by_judge):
        return report
    if not asked and labels_here and rater and rater.saw_verdicts_at is None:
        return replace(report, mistakes=replace(report.mistakes, by_judge=(), withheld=True))
    seen = VerdictExposure.objects.filter(rater__project=project, rater__name=user.username).values("answer")
    unseen = project.answers.exclude(pk__in=seen)  # seeing the same verdict again tells nothing new
    ids = [
        pk
        for each in quoted
        for pk in unseen.filter(
            question__project=project, question__digest=each.question_digest, digest=each.answer_digest
        ).values_list("pk", flat=True)
    ]
    note_quoted(project, user, ids)
    return report


def names_answers(report: "Report") -> bool:
    """Whether it quotes answers with their grades and their systems' names."""
    changes = report.changes
    return bool(report.mistakes.by_system or (changes and (changes.worse_examples or changes.better_examples)))


def _is_comparing(project: Project) -> bool:
    queues = project.queues.filter(kind=Queue.Kind.COMPARISON, closed=False)
    return any(queue.done < queue.wanted for queue in queues)


def _without_named_answers(report: "Report") -> "Report":
    """Answers beside their systems' names would teach whoever is comparing to tell the systems apart."""
    changes = report.changes and replace(report.changes, worse_examples=(), better_examples=())
    return replace(report, changes=changes, mistakes=replace(report.mistakes, by_system=()))


def _shares_an_answer(rater: Rater) -> bool:
    """Whether a quoted grade could show them a colleague's label beside their own."""
    own = Label.objects.filter(rater=rater)
    return Label.objects.filter(answer__in=own.values("answer")).exclude(rater=rater).exists()
