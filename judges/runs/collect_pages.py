"""Collecting a system's answers."""

import shlex
from dataclasses import asdict, fields
from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from annotate.models import Project, Role
from annotate.web.access import get_project
from annotate.web.forms import TEXT, cleaned, errors_on
from judges.models import Endpoint, Run, ToolService
from judges.runs.collecting import (
    DEFAULT_PROMPT,
    TOOLS_UNUSED,
    SystemConfig,
    start_collection,
    system_config_of,
    tools_went_unused,
)
from judges.runs.forecast import commonest_failures
from judges.runs.run_pages import shown
from judges.runs.service_runs import start_service
from judges.versions import services, tools
from judges.versions.tool_pages import operations_field
from kappadesk.errors import InputError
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
    tool_service = forms.ModelChoiceField(
        ToolService.objects.all(), label=_("Tools"), required=False, empty_label=_("No tools")
    )
    max_calls = forms.IntegerField(
        label=_("Most calls for a question"), min_value=1, required=False, initial=SystemConfig.max_calls
    )
    tool_tokens = forms.IntegerField(
        label=_("Most tokens of results"), min_value=1, required=False, initial=SystemConfig.tool_tokens
    )

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        for service in ToolService.objects.all():
            label = _("What it may call at %(name)s") % {"name": service.name}
            self.fields[f"operations_{service.pk}"] = operations_field(service.operations, label)

    def operation_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name.startswith("operations_")]

    def config(self) -> SystemConfig:
        data = self.cleaned_data
        given = {each.name: data[each.name] for each in fields(SystemConfig) if data.get(each.name) is not None}
        if service := data["tool_service"]:
            given |= {"tools": service.url, "operations": tools.checked(service, data[f"operations_{service.pk}"])}
        return SystemConfig(**given)


class ServiceChoiceForm(forms.Form):
    system = CollectForm.base_fields["system"]
    service = forms.ModelChoiceField(services.described(), label=_("Service"), empty_label=None)


def collect(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_project(request, slug, Role.MANAGER)
    if "again" in request.POST:
        return _ask_again(request, project, cleaned(request.POST, again=TEXT)["again"])
    asks_service = "service" in request.POST
    form = CollectForm(request.POST if request.method == "POST" and not asks_service else None)
    service_form = ServiceChoiceForm(request.POST if asks_service else None, auto_id="service-%s")
    if service_form.is_valid():
        with errors_on(service_form):
            start_service(project, service_form.cleaned_data["system"], service_form.cleaned_data["service"])
            return redirect("collect", slug)
    if form.is_valid():
        data = form.cleaned_data
        with errors_on(form):
            start_collection(
                project, data["system"], data["endpoint"], form.config(), spending_cap=data["spending_cap"]
            )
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


def _ask_again(request: HttpRequest, project: Project, system: str) -> HttpResponse:
    """With the settings of the system's latest run."""
    run = project.runs.filter(system__name=system).order_by("pk").last()
    if run is None or run.system is None or run.endpoint is None or _command(run):
        raise Http404
    config = system_config_of(run)
    try:
        if config.model:
            start_collection(project, run.system.name, run.endpoint, config, spending_cap=run.spending_cap)
        else:
            start_service(project, run.system.name, services.find_service(run.endpoint.name))
    except InputError as error:
        messages.error(request, str(error))
    return redirect("collect", project.slug)


def _command(run: Run) -> str:
    """For a system that only its owner's process can ask."""
    config, command = system_config_of(run), ["kappadesk", "answer", run.project.slug, "--system", str(run.system)]
    if config.function:
        return shlex.join([*command, "--http" if run.endpoint_id else "--python", config.function])
    return shlex.join(command) if config.tools and not tools.is_allowed(config.tools, config.operations) else ""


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
            "warning": TOOLS_UNUSED if tools_went_unused(run) else "",
            "failures": commonest_failures(system.attempts.all(), 5),
        }
        for system, run in reversed(latest.items())
        if system
    ]
