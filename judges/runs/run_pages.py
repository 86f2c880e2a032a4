"""A run's live progress, and its pause, resume and cancel buttons."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from annotate.models import Project, Role
from annotate.web.access import get_project
from annotate.web.forms import way_back
from judges.models import JudgeVersion, Run
from judges.runs import control
from judges.runs.waits import wait_of
from judges.versions import configs
from kappadesk.errors import InputError


def shown(run: Run) -> dict[str, Any]:
    """What `run.html` needs."""
    return {"run": run, "wait": wait_of(run), "is_moving": _is_moving(run)}


def _is_moving(run: Run) -> bool:
    """A paused run still finishes the answers that were under way, and its count follows them."""
    if run.state != Run.State.PAUSED:
        return run.state == Run.State.RUNNING
    under_way = run.rows.filter(status="pending", lease_until__gt=timezone.now()).exists()
    run.refresh_from_db(fields=["done", "failed", "spent"])  # the last of them may have come back just now
    return under_way


def cap_from(request: HttpRequest) -> float | None:
    try:
        return forms.FloatField(required=False).clean(request.POST.get("spending_cap", "").strip())
    except forms.ValidationError:
        raise InputError(_("The spending cap must be a number.")) from None


def say_if_renewed(request: HttpRequest, asked: JudgeVersion | None, running: JudgeVersion | None) -> None:
    if asked and running and running != asked:
        messages.info(request, configs.renewal_notice(asked, running))


def progress(request: HttpRequest, slug: str, run_id: int) -> HttpResponse:
    run = _find(get_project(request, slug, Role.REVIEWER), run_id)
    if not (facts := shown(run))["is_moving"] and request.headers.get("HX-Request"):
        return HttpResponseClientRefresh()  # the counts and buttons around it have changed too
    return render(request, "judges/runs/run.html#progress", {"shown": facts})


@require_POST
def change(request: HttpRequest, slug: str, run_id: int) -> HttpResponse:
    run = _find(get_project(request, slug, Role.MANAGER), run_id)
    action = request.POST.get("action")
    try:
        if action == "pause":
            control.pause(run)
        elif action == "cancel":
            control.cancel(run)
        elif action == "resume":
            if "spending_cap" in request.POST:
                control.set_cap(run, cap_from(request))
            say_if_renewed(request, run.version, control.resume(run).version)
        else:
            raise InputError(_("Choose pause, resume or cancel."))
    except InputError as error:
        messages.error(request, str(error))
    return redirect(way_back(request, reverse("judges", args=[slug])))


def _find(project: Project, run_id: int) -> Run:
    return get_object_or_404(project.runs.exclude(kind=Run.Kind.TUNE).select_related("endpoint"), pk=run_id)
