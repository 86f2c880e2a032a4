"""The systems of a project, and one system's page."""

from django import forms
from django.contrib import messages
from django.db import transaction
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from annotate.models import Role
from annotate.web.access import get_project, signed_in_user
from annotate.web.forms import FLAG, cleaned, errors_on
from kappadesk.site.data import systems


class SystemForm(forms.Form):
    """It sends back what it showed, so that a page left open does not take back someone's change of the other field."""

    name = forms.CharField(
        label=_("Name"),
        show_hidden_initial=True,
        help_text=_("Later imports, gates and scripts must use the new name. Saved reports keep the old one."),
    )
    date = forms.DateField(
        label=_("Release date"),
        required=False,
        show_hidden_initial=True,
        input_formats=["%Y-%m-%d"],
        widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"),
        help_text=_("It puts the releases in order in the report, and changes no score."),
    )


@require_GET
def listing(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_project(request, slug, Role.MANAGER)
    listed = project.systems.annotate(answers=Count("submissions")).order_by("retired", "-pk")
    return render(request, "site/data/systems.html", {"project": project, "systems": listed})


@require_http_methods(["GET", "HEAD", "POST"])
def show(request: HttpRequest, slug: str, system_id: int) -> HttpResponse:
    project = get_project(request, slug, Role.MANAGER)
    system = get_object_or_404(project.systems, pk=system_id)
    form = SystemForm(request.POST or None, initial={"name": system.name, "date": system.date})
    if form.is_valid():
        with errors_on(form, "name"), transaction.atomic():
            if "name" in form.changed_data:
                systems.rename(system, form.cleaned_data["name"], signed_in_user(request))
            if "date" in form.changed_data:
                systems.set_date(system, form.cleaned_data["date"], signed_in_user(request))
            messages.success(request, _("“%(name)s” is saved.") % {"name": system.name})
            return redirect("systems", slug)
    context = {
        "project": project,
        "system": system,
        "form": form,
        "consequence": systems.consequence(system, retiring=not system.retired),
    }
    return render(request, "site/data/system.html", context, status=400 if form.errors else 200)


@require_POST
def retire(request: HttpRequest, slug: str, system_id: int) -> HttpResponse:
    system = get_object_or_404(get_project(request, slug, Role.MANAGER).systems, pk=system_id)
    restoring = cleaned(request.POST, restore=FLAG)["restore"]
    systems.set_retired(system, not restoring, signed_in_user(request))
    done = _("“%(name)s” is restored.") if restoring else _("“%(name)s” is retired.")
    messages.success(request, done % {"name": system.name})
    return redirect("systems", slug)
