"""The list of gold and practice answers."""

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from annotate.labels.gold import MOST_PICKED, pick_agreed, remove_gold, set_gold
from annotate.models import Criterion, Gold, Role
from annotate.web.access import get_project
from annotate.web.forms import ID, TEXT, cleaned
from kappadesk.errors import InputError
from kappadesk.rubrics.presets import translated

PER_PAGE = 25
KINDS = [("gold", _("Gold")), ("practice", _("Practice"))]


class PickForm(forms.Form):
    count = forms.IntegerField(label=_("How many"), initial=10, min_value=1, max_value=MOST_PICKED)
    kind = forms.ChoiceField(label=_("As"), choices=KINDS)

    def ask_for(self, criteria: QuerySet[Criterion]) -> None:
        choices = [(criterion.pk, translated(criterion.name)) for criterion in criteria]
        self.fields["criterion"] = forms.TypedChoiceField(label=_("Criterion"), choices=choices, coerce=int)


def gold(request: HttpRequest, slug: str) -> HttpResponse:
    project, error = get_project(request, slug, Role.MANAGER), ""
    golds = Gold.objects.filter(criterion__project=project).select_related("criterion", "answer__question")
    criteria = project.criteria.filter(unit="answer", retired=False)
    sent = cleaned(request.POST, action=TEXT, gold=ID, value=TEXT, kind=TEXT, explanation=TEXT)
    form = PickForm(request.POST if sent["action"] == "pick" else None)
    form.ask_for(criteria)
    if request.method == "POST" and (form.is_valid() or not form.is_bound):
        try:
            if form.is_bound:
                _pick(request, criteria.get(pk=form.cleaned_data["criterion"]), form)
            else:
                _change(request, get_object_or_404(golds, pk=sent["gold"]), sent)
        except InputError as problem:
            error = str(problem)
        else:
            return redirect(request.get_full_path())
    listed = golds.defer("answer__contexts", "answer__question__passages").order_by("-practice", "id")
    context = {
        "project": project,
        "form": form if criteria else None,
        "error": error,
        "kinds": KINDS,
        "sent": sent,
        "page": Paginator(listed, PER_PAGE).get_page(cleaned(request.GET, page=TEXT)["page"]),
    }
    return render(request, "annotate/labels/gold.html", context)


def _pick(request: HttpRequest, criterion: Criterion, form: PickForm) -> None:
    count = pick_agreed(criterion, form.cleaned_data["count"], practice=form.cleaned_data["kind"] == "practice")
    found = ngettext("%(count)s answer was found and added.", "%(count)s answers were found and added.", count)
    messages.success(request, found % {"count": count})


def _change(request: HttpRequest, known: Gold, sent: dict[str, str]) -> None:
    if sent["action"] == "remove":
        remove_gold(known.answer, known.criterion)
        messages.success(request, _("It is an ordinary answer again. Its labels stay."))
    else:
        explanation, practice = sent["explanation"], sent["kind"] == "practice"
        set_gold(known.answer, known.criterion, sent["value"], explanation=explanation, practice=practice)
        messages.success(request, _("The known label is saved."))
