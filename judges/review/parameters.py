"""Reads what the review pages keep in their addresses and forms."""

from typing import Any

from django import forms
from django.http import Http404, HttpRequest
from django.utils.translation import gettext as _

from annotate.models import Answer, Project
from annotate.web.forms import cleaned
from annotate.web.keyset import Place
from judges.models import Judge


class CursorField(forms.RegexField):
    def __init__(self) -> None:
        super().__init__(r"^[0-9]{1,19}-[0-9]{1,18}$", required=False)

    def clean(self, value: Any) -> Place | None:
        text = super().clean(value)
        return Place(*map(int, text.split("-"))) if text else None


def page_bounds(request: HttpRequest) -> dict[str, Any]:
    """`after` and `before`, for `page_of`."""
    return cleaned(request.GET, after=CursorField(), before=CursorField())


def get_answer(project: Project, answer_id: int | None) -> Answer:
    found = Answer.objects.filter(pk=answer_id or 0).select_related("question").defer("question__passages").first()
    if found is None or found.project_id != project.pk:
        raise Http404(_("The project has no such answer."))
    found.project = found.question.project = project
    return found


def get_judge(project: Project, judge_id: int | None) -> Judge:
    judge = project.judges.select_related("criterion", "current").filter(pk=judge_id or 0).first()
    if judge is None:
        raise Http404(_("The project has no such judge."))
    judge.criterion.project = project
    return judge
