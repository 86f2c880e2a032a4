"""Uploading documents, and drafting questions from them."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from annotate.models import Project, Role
from annotate.web.access import get_project
from annotate.web.forms import FLAG, LIST, cleaned, errors_on
from judges.models import Endpoint, Run
from judges.runs.documents import delete_documents
from judges.runs.draft_yield import forecast_after, yield_of
from judges.runs.drafting import MOST_COUNT, USUAL_COUNT, start_drafting
from judges.runs.drafts import decisions_in
from judges.runs.run_pages import shown
from kappadesk.documents import reading
from kappadesk.drafting.kinds import MEANINGS, Kind
from kappadesk.errors import InputError
from kappadesk.formats.limits import size
from kappadesk.site.drafts.uploads import receive_documents

NAMES_SHOWN = 200
_UNREAD = "unread documents of "  # in the session, as there can be too many for a message


class DraftingForm(forms.Form):
    kinds = forms.MultipleChoiceField(
        label=_("Kinds of question"),
        choices=[(kind.value, format_lazy("{} · {}", kind.value, _(meaning))) for kind, meaning in MEANINGS.items()],
        initial=[kind.value for kind in Kind],
        widget=forms.CheckboxSelectMultiple,
    )
    count = forms.IntegerField(label=_("Drafts in all"), min_value=1, max_value=MOST_COUNT, initial=USUAL_COUNT)
    endpoint = forms.ModelChoiceField(
        Endpoint.objects.order_by("name"), label=_("Endpoint"), empty_label=None, required=False
    )
    model = forms.CharField(label=_("Model"), required=False)
    spending_cap = forms.FloatField(label=_("Spending cap"), min_value=0, required=False)


def drafting(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_project(request, slug, Role.MANAGER)
    if request.method != "POST":
        return _page(request, project, unread=request.session.pop(_UNREAD + slug, ()))
    form = DraftingForm(request.POST)
    if form.is_valid():
        with errors_on(form):
            start_drafting(project, trial=cleaned(request.POST, trial=FLAG)["trial"], **form.cleaned_data)
            return redirect("drafting", slug)
    return _page(request, project, form)


@require_POST
def upload(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_project(request, slug, Role.MANAGER)
    paths = cleaned(request.POST, paths=LIST)["paths"] or ()
    try:
        found = receive_documents(project, request.FILES.getlist("files"), paths)
    except InputError as error:
        return _page(request, project, error=str(error))
    messages.success(request, _("Documents read: %(count)s.") % {"count": f"{len(found.documents):,}"})
    request.session[_UNREAD + slug] = list(map(vars, found.unread))
    return redirect("drafting", slug)


@require_POST
def delete(request: HttpRequest, slug: str) -> HttpResponse:
    delete_documents(get_project(request, slug, Role.MANAGER))
    return redirect("drafting", slug)


def _page(request: HttpRequest, project: Project, form: DraftingForm | None = None, **more: Any) -> HttpResponse:
    run = project.runs.filter(kind=Run.Kind.DRAFT).select_related("endpoint").order_by("pk").last()
    has_endpoint, decisions = Endpoint.objects.exists(), decisions_in(project)
    initial: dict[str, Any] = {} if has_endpoint else {"kinds": [Kind.CONTINUE.value]}
    context = {
        "project": project,
        "document_count": project.documents.count(),
        "names": project.documents.order_by("name").values_list("name", flat=True)[:NAMES_SHOWN],
        "decisions": decisions,
        "has_endpoint": has_endpoint,
        "most_files": settings.DATA_UPLOAD_MAX_NUMBER_FILES,
        "limits": {"files": reading.MOST_FILES, "each": size(reading.FILE_BYTES), "all": size(reading.ALL_BYTES)},
    }
    if run:
        forecast = forecast_after(run)
        initial = run.options | {"endpoint": run.endpoint_id, "spending_cap": run.spending_cap}
        initial |= {"count": forecast.drafts} if forecast else {}
        context |= {"shown": shown(run), "made": yield_of(run), "forecast": forecast}
        context["is_open"] = run.state in (Run.State.RUNNING, Run.State.PAUSED)
    context["form"] = form or DraftingForm(initial=initial)
    status = 400 if "error" in more else 200
    return render(request, "site/drafts/drafting.html", context | more, status=status)
