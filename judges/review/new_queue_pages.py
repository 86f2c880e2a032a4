"""A manager's queue of chosen answers."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext, pgettext_lazy
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_http_methods

from annotate.models import Criterion, Project, Role
from annotate.queues import planning
from annotate.web.access import get_project, signed_in_user
from annotate.web.forms import errors_on
from judges.review.disagreement_pages import select
from judges.review.parameters import get_judge
from judges.review.search_form import SearchForm
from kappadesk.errors import InputError
from kappadesk.rubrics.presets import translated


class QueueForm(forms.Form):
    name = forms.CharField(
        label=_("Name"),
        max_length=80,
        initial=_("Second look"),
        help_text=_("Those who label may see it, so keep systems and verdicts out of it."),
    )
    criteria = forms.MultipleChoiceField(label=_("What people are asked"), widget=forms.CheckboxSelectMultiple)
    people = forms.MultipleChoiceField(
        label=pgettext_lazy("accounts", "People"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text=_("Choose nobody to offer it to everyone. No one gets an answer that they have labelled or settled."),
    )
    labels_wanted = forms.IntegerField(label=_("Further labels per answer"), initial=1, min_value=1, max_value=50)

    def __init__(self, project: Project, data: Any, criterion: Criterion) -> None:
        super().__init__(data, initial={"criteria": [criterion.name]})
        criteria = project.criteria.filter(retired=False).values_list("name", flat=True)
        people = project.memberships.order_by("user__username").values_list("user__username", flat=True)
        self.fields["criteria"].choices = [(name, translated(name)) for name in criteria]  # type: ignore[attr-defined]
        self.fields["people"].choices = [(name, name) for name in people]  # type: ignore[attr-defined]


@require_http_methods(["GET", "HEAD", "POST"])
def from_search(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_project(request, slug, Role.MANAGER)
    filters = SearchForm(project, request.GET)
    if not filters.is_valid():
        raise InputError(" ".join(f"{field.label}: {error}" for field in filters for error in field.errors))
    search = filters.search()
    answer_ids = search.answer_ids(planning.MAX_TARGETED_LABELS + 1)
    return _new_queue(request, project, search.criterion, answer_ids, reverse("answers", args=[slug]))


@require_http_methods(["GET", "HEAD", "POST"])
def from_disagreements(request: HttpRequest, slug: str, judge_id: int) -> HttpResponse:
    project = get_project(request, slug, Role.MANAGER)
    selection = select(request, get_judge(project, judge_id))
    answer_ids = [each.answer_id for each in selection.listed]
    return _new_queue(request, project, selection.criterion, answer_ids, reverse("review-judge", args=[slug, judge_id]))


def _new_queue(
    request: HttpRequest, project: Project, criterion: Criterion, answer_ids: list[int], origin: str
) -> HttpResponse:
    form = QueueForm(project, request.POST if request.method == "POST" else None, criterion)
    back = f"{origin}?{request.GET.urlencode()}".rstrip("?")
    if form.is_valid():
        chosen = form.cleaned_data
        with errors_on(form):
            queue = planning.create_targeted(project, answer_ids=answer_ids, by=signed_in_user(request), **chosen)
            done = gettext("The queue “%(name)s” is open. Its answers come before the random ones.")
            messages.success(request, done % {"name": queue.name})
            return redirect(back)
    context = {"project": project, "form": form, "count": len(answer_ids), "most": planning.MAX_TARGETED_LABELS}
    return render(request, "judges/review/new_queue.html", context | {"back": back}, status=400 if form.errors else 200)
