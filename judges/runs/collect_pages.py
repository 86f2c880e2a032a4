"""Collecting a system's answers."""

import shlex
from dataclasses import asdict, fields
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from annotate.models import Project, Role
from annotate.web.access import get_project
from annotate.web.forms import errors_on
from judges.models import Endpoint, Run
from judges.runs.collecting import DEFAULT_PROMPT, SystemConfig, start_collection, system_config_of
from judges.runs.forecast import commonest_failures
from judges.runs.run_pages import shown
from judges.runs.service_runs import start_service
from judges.versions import services
from kappadesk.text.placeholders import PLACEHOLDER


class CollectForm(forms.Form):
    system = forms.CharField(
        label=_("System"), max_length=100, help_text=_("The name that its answers are kept under.")
    )
    endpoint = forms.ModelChoiceField(Endpoint.objects.order_by("name"), label=_("Endpoint"), empty_label=None)
    model = forms.CharField(label=_("Model"))
    passages = forms.IntegerField(
        label=_("Passages to show it"),
        min_value=0,
        initial=SystemConfig.passages,
        help_text=_("The first this many of each question's. CRAG's baselines use 0, 5 and 50."),
    )
    context_tokens = forms.IntegerField(
        label=_("Most tokens of passages"), min_value=1, initial=SystemConfig.context_tokens
    )
    max_tokens = forms.IntegerField(label=_("Most tokens in an answer"), min_value=1, required=False)
    spending_cap = forms.FloatField(label=_("Spending cap"), min_value=0, required=False)
    prompt = forms.CharField(
        label=_("Instructions"), required=False, initial=DEFAULT_PROMPT, widget=forms.Textarea({"rows": 3})
    )


class ServiceChoiceForm(forms.Form):
    system = CollectForm.base_fields["system"]
    service = forms.ModelChoiceField(services.described(), label=_("Service"), empty_label=None)


def collect(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_project(request, slug, Role.MANAGER)
    asks_service = "service" in request.POST
    form = CollectForm(request.POST if request.method == "POST" and not asks_service else None)
    service_form = ServiceChoiceForm(request.POST if asks_service else None, auto_id="service-%s")
    if service_form.is_valid():
        with errors_on(service_form):
            start_service(project, service_form.cleaned_data["system"], service_form.cleaned_data["service"])
            return redirect("collect", slug)
    if form.is_valid():
        data = form.cleaned_data
        config = SystemConfig(**{each.name: data[each.name] for each in fields(SystemConfig) if each.name in data})
        with errors_on(form):
            start_collection(project, data["system"], data["endpoint"], config, spending_cap=data["spending_cap"])
            if found := PLACEHOLDER.search(data["prompt"]):
                message = _("The prompt is sent with %(name)s as it is written, and the question follows it.")
                messages.warning(request, message % {"name": found[0]})
            return redirect("collect", slug)
    context = {
        "project": project,
        "form": form,
        "service_form": service_form if services.described().exists() else None,
        "systems": _systems(project),
        "has_endpoint": Endpoint.objects.exists(),
    }
    return render(request, "judges/runs/collect.html", context)


def _command(run: Run) -> str:
    """For a system that only its owner's process can ask."""
    if not (function := run.options.get("function")):
        return ""
    flag = "--http" if run.endpoint_id else "--python"
    return shlex.join(["kappadesk", "answer", run.project.slug, "--system", str(run.system), flag, function])


def _systems(project: Project) -> list[dict[str, Any]]:
    """Each collected system with its latest run, newest first."""
    runs = project.runs.filter(kind=Run.Kind.COLLECT).select_related("system", "endpoint").order_by("pk")
    latest = {run.system: run for run in runs}
    return [
        {
            **shown(run),
            "system": system,
            "config": asdict(system_config_of(run)),
            "command": _command(run),
            "is_open": run.state in (Run.State.RUNNING, Run.State.PAUSED),
            "answered": (answered := system.submissions.count()),
            "left": max(project.question_count - answered, 0),
            "failures": commonest_failures(system.attempts.all(), 5),
        }
        for system, run in reversed(latest.items())
        if system
    ]
