"""The list of projects, a new one, a project's first page, and the health check."""

import tempfile

from django import forms
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import OperationalError, connection
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache

from annotate.models import ConsensusLabel, Project, Queue, Role
from annotate.projects.lifecycle import LIMITS, create_project, may_create_projects, require_project_creator
from annotate.web.access import get_project, projects_of, signed_in_user
from annotate.web.forms import errors_on
from annotate.web.middleware import is_disk_full
from judges.reports.stored import latest_report
from judges.runs.drafts import waiting_drafts
from kappadesk.rubrics.presets import PRESETS, translated


def _preset_choices() -> list[tuple[str, str]]:
    wording, comma = _("%(name)s: %(values)s"), str(_(", "))
    return [
        (name, wording % {"name": translated(name), "values": comma.join(map(translated, scales[0].values))})
        for name, scales in PRESETS.items()
    ]


class NewProjectForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=80, widget=forms.TextInput({"autofocus": True}))
    presets = forms.MultipleChoiceField(
        label=_("What people are asked"),
        choices=_preset_choices,
        initial=["grade"],
        widget=forms.CheckboxSelectMultiple,
        help_text=_("You can edit these, or write your own, under Settings."),
    )
    labels_wanted = forms.IntegerField(
        label=_("Labels per answer"),
        initial=1,
        min_value=int(LIMITS["labels_wanted"][0]),
        max_value=int(LIMITS["labels_wanted"][1]),
        help_text=_("With two or more, the report also shows how well people agree with each other."),
    )


def project_list(request: HttpRequest) -> HttpResponse:
    user = signed_in_user(request)
    projects = list(projects_of(user).order_by("-created"))
    passes = {
        queue.project_id: queue for queue in Queue.objects.filter(project__in=projects, kind="random").order_by("-id")
    }
    context = {
        "projects": [(project, passes.get(project.pk)) for project in projects],
        "may_create": may_create_projects(user),
    }
    return render(request, "site/projects.html", context)


def new_project(request: HttpRequest) -> HttpResponse:
    user = signed_in_user(request)
    require_project_creator(user)
    form = NewProjectForm(request.POST or None)
    if form.is_valid():
        chosen = form.cleaned_data
        scales = [scale for name, preset in PRESETS.items() if name in chosen["presets"] for scale in preset]
        with errors_on(form, "name"):
            project = create_project(chosen["name"], owner=user, scales=scales, labels_wanted=chosen["labels_wanted"])
            return redirect("project", project.slug)
    return render(request, "site/new_project.html", {"form": form})


def overview(request: HttpRequest, slug: str) -> HttpResponse:
    """Reads only counts that are kept or indexed, and a stored report, so it opens as fast at a million answers."""
    project = get_project(request, slug, Role.ANNOTATOR)
    criteria = [criterion for criterion in project.criteria.all() if not criterion.retired]
    passes = [queue for queue in project.queues.filter(kind=Queue.Kind.RANDOM) if queue.wanted]
    context = {"project": project, "criteria": criteria, "passes": passes}
    if vars(request)["can_review"]:
        context |= {
            "systems": list(project.systems.all()),
            "judges": list(project.judges.filter(removed=False)),
            "disputes": ConsensusLabel.objects.filter(criterion__in=criteria, disputed=True)[:1000].count(),
            "drafts_wait": waiting_drafts(project).exists(),
        }
        if project.answer_count:
            context |= _latest_scores(project)
    return render(request, "site/overview.html", context)


def _latest_scores(project: Project) -> dict[str, object]:
    """On the first criterion. Scores show no verdict, so whoever sees them still labels blind."""
    from kappadesk.report.addresses import Addresses
    from kappadesk.report.sections.opening import scores_headline

    try:
        latest = latest_report(project)
    except OperationalError as error:
        if not is_disk_full(error):
            raise
        return {}  # this page is the way to the export
    if latest.report is None:
        return {"latest": latest}
    headline = scores_headline(latest.report, Addresses(), most=5)
    return {"latest": latest, "report": latest.report, "headline": headline if headline.pictures else None}


@login_not_required
@never_cache
def health(request: HttpRequest) -> HttpResponse:
    """200 while the database answers, and SQLite's disk has room. A failure becomes a 503 or 507, as on any page."""
    Project.objects.exists()
    if connection.vendor == "sqlite":
        with tempfile.TemporaryFile(dir=settings.HOME) as probe:
            probe.write(bytes(256 * 1024))  # about what a few labels add to the database's log
    return HttpResponse("ok\n", content_type="text/plain")
