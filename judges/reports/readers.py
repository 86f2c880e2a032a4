"""A report quotes a few verdicts. Whoever is given one gets it from here, which records that."""

from dataclasses import replace
from typing import TYPE_CHECKING

from annotate.models import Label, Project, Queue, User
from annotate.web.access import note_grades_seen
from judges.models import VerdictExposure
from judges.versions.exposure import note_quoted
from kappadesk.rubrics.consensus import ON_SCREEN

if TYPE_CHECKING:
    from kappadesk.report.values import Report


def for_reader(project: Project, user: User | None, report: "Report", *, asked: bool = False) -> "Report":
    """Someone who labels blind keeps their blindness, and gets no verdict until they have `asked`."""
    quoted, changes = report.mistakes.by_judge, report.changes
    quotes_grades = report.mistakes.by_system or (changes and (changes.worse_examples or changes.better_examples))
    if user and quotes_grades and _shares_an_answer(project, user):
        note_grades_seen(project, user)
    if user is None or not quoted:
        return report
    if not asked and _labels_blind(project, user):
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


def is_comparing(project: Project, user: User) -> bool:
    """Whether the person labels here, while a comparison still wants labels."""
    queues = project.queues.filter(kind=Queue.Kind.COMPARISON, closed=False)
    own = Label.objects.filter(rater__project=project, rater__name=user.username, source__in=ON_SCREEN)
    return any(queue.done < queue.wanted for queue in queues) and own.exists()


def without_named_answers(report: "Report") -> "Report":
    """Answers beside their systems' names would teach whoever is comparing to tell the systems apart."""
    changes = report.changes and replace(report.changes, worse_examples=(), better_examples=())
    return replace(report, changes=changes, mistakes=replace(report.mistakes, by_system=()))


def _shares_an_answer(project: Project, user: User) -> bool:
    """Whether a quoted grade could show them a colleague's label beside their own."""
    own = Label.objects.filter(rater__project=project, rater__name=user.username)
    return Label.objects.filter(answer__in=own.values("answer")).exclude(rater__name=user.username).exists()


def _labels_blind(project: Project, user: User) -> bool:
    rater = project.raters.filter(name=user.username, saw_verdicts_at=None).first()
    return rater is not None and Label.objects.filter(rater=rater, source__in=ON_SCREEN).exists()
