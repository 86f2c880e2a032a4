"""Reads what the review pages keep in their addresses and forms."""

import re
from collections.abc import Sequence
from typing import Any

from django.http import Http404, HttpRequest
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _

from annotate.models import Answer, Criterion, Project
from annotate.rubric import find_criterion
from judges.models import Judge
from judges.review.paging import Place
from kappadesk.text.storable import storable

_LARGEST = 2**63 - 1


def whole_number(text: str | None) -> int | None:
    """None for anything that no id can be."""
    return int(text) if text and re.fullmatch(r"[0-9]{1,19}", text) and int(text) <= _LARGEST else None


def page_bounds(request: HttpRequest) -> dict[str, Any]:
    """`after` and `before`, for `page_of`. One that cannot be read gives the first page."""
    return {name: _place(request.GET.get(name, "")) for name in ("after", "before")}


def way_back(request: HttpRequest, otherwise: str) -> str:
    asked = request.POST.get("next") or request.GET.get("next", "")
    is_ours = asked.startswith("/") and asked.isprintable() and url_has_allowed_host_and_scheme(asked, None)
    return asked if is_ours else otherwise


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


def chosen_criterion(project: Project, name: str, otherwise: Sequence[Criterion] = ()) -> Criterion:
    return otherwise[0] if otherwise and not name else find_criterion(project, storable(name))


def _place(text: str) -> Place | None:
    position, _dash, row = text.partition("-")
    first, second = whole_number(position), whole_number(row)
    return None if first is None or second is None else Place(first, second)
