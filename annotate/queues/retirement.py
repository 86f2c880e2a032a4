"""Which answers still get work. An answer is live while a system that gave it has not been retired."""

from typing import TypeVar

from django.db.models import Exists, Model, OuterRef, QuerySet

from annotate.models import Answer, Label, Project, Submission, System
from annotate.models.direct import visible

RowT = TypeVar("RowT", bound=Model)


def live(rows: QuerySet[RowT], project: Project, answer: str = "answer") -> QuerySet[RowT]:
    """The rows whose field `answer` names a live answer."""
    return rows.filter(_is_live(answer)) if project.retired_answer_count else rows


def live_sql(project: Project, answer_id: str) -> str:
    """`live` as a condition on this column."""
    if not project.retired_answer_count:
        return "TRUE"
    return f"""EXISTS (
        SELECT 1 FROM annotate_submission g JOIN annotate_system y ON y.id = g.system_id + 0
        WHERE g.answer_id = {answer_id} AND NOT y.retired AND {visible("g")})"""


def is_retired(project: Project, answer_id: int) -> bool:
    return bool(project.retired_answer_count) and not live(Answer.objects.filter(pk=answer_id), project, "pk").exists()


def retired_answers(project: Project) -> QuerySet[Answer]:
    given = Submission.objects.filter(system__in=project.systems.filter(retired=True))
    return Answer.objects.filter(~_is_live("pk"), pk__in=given.values("answer"))


def has_been_taken_up(system: System) -> bool:
    """Whether the random queue has served it since it was restored. Until then its sample ends where it did."""
    if system.restored_at is None:
        return True
    since = Label.objects.filter(source=Label.Source.RANDOM, time__gt=system.restored_at)
    return since.filter(answer__in=system.submissions.values("answer")).exists()


def _is_live(answer: str) -> Exists:
    return Exists(Submission.objects.filter(answer=OuterRef(answer), system__retired=False))
