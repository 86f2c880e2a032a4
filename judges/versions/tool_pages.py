"""The administrator names an API, and then ticks the operations that models may call."""

from collections.abc import Mapping

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _

from annotate.web.access import require_administrator, signed_in_user
from annotate.web.forms import errors_on
from judges.models import ToolService
from judges.versions import tools
from kappadesk.errors import InputError
from kappadesk.llm.tools.toolbox import checked_url, fetch_operations


class NameForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=100)


class AddressForm(NameForm):
    url = forms.CharField(
        label=_("Address of its OpenAPI description"),
        help_text=_("Such as http://localhost:8000/openapi.json. Calls go to this server and to no other."),
    )


def operations_field(routes: Mapping[str, str], label: str) -> forms.MultipleChoiceField:
    choices = sorted(routes.items(), key=lambda each: each[1].split()[::-1])
    widget = forms.CheckboxSelectMultiple
    return forms.MultipleChoiceField(choices=choices, label=label, required=False, initial=list(routes), widget=widget)


def add_tools(request: HttpRequest) -> HttpResponse:
    require_administrator(request)
    form = AddressForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with errors_on(form):
            service = ToolService(url=checked_url(form.cleaned_data["url"]))
            offered = fetch_operations(service.url)
            usual = tools.routes_of([each for each in offered if each.may_be_a_lookup])
            tools.save_tools(service, signed_in_user(request), name=form.cleaned_data["name"], operations=usual)
            messages.success(request, _("The tools are saved. Untick any operation that changes data."))
            return redirect("tools", service.pk)
    return render(request, "judges/versions/tools.html", {"form": form})


def edit_tools(request: HttpRequest, tools_id: int) -> HttpResponse:
    require_administrator(request)
    service = get_object_or_404(ToolService, pk=tools_id)
    if "delete" in request.POST:
        tools.delete_tools(service, signed_in_user(request))
        messages.success(request, _("The tools are deleted. Answers that used them stay."))
        return redirect("endpoints")
    try:
        routes, problem = tools.routes_of(fetch_operations(service.url)), ""
    except InputError as error:
        routes, problem = service.operations, str(error)
    initial = {"name": service.name, "operations": list(service.operations)}
    form = NameForm(request.POST if request.method == "POST" else None, initial=initial)
    form.fields["operations"] = operations_field(routes, str(_("Operations that models may call")))
    if form.is_valid():
        with errors_on(form):
            allowed = {name: routes[name] for name in form.cleaned_data["operations"]}
            tools.save_tools(service, signed_in_user(request), name=form.cleaned_data["name"], operations=allowed)
            messages.success(request, _("The tools are saved. Managers find them under Data, in “Collect answers”."))
            return redirect("endpoints")
    return render(request, "judges/versions/tools.html", {"form": form, "saved": service, "problem": problem})
