"""One judge's page."""

from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotate.models import Project, Role
from annotate.web.access import get_project, signed_in_user
from annotate.web.forms import ID
from judges.models import Judge, JudgeVersion, Run, Verdict
from judges.runs import control, scopes
from judges.runs.forecast import Coverage, commonest_failures, coverage_of, forecast
from judges.runs.missing_scale import scale_warning
from judges.runs.run_pages import cap_from, say_if_renewed, shown
from judges.versions import configs, editing
from judges.versions.exposure import reveal_verdicts
from judges.versions.following import changed_members, follow_members
from judges.versions.grading import command_for, evaluator_of, why_not_runnable
from judges.versions.retrieval import misses_notice
from judges.versions.setting_titles import setting_title
from kappadesk.errors import InputError


def judge_page(request: HttpRequest, slug: str, judge_id: int) -> HttpResponse:
    project = get_project(request, slug, Role.REVIEWER)
    judge, version = find_version(project, judge_id, request.GET.get("version", ""))
    coverage = coverage_of(version)
    outdated, later = configs.why_outdated(version), configs.successor(version)
    to_do = coverage_of(later) if later else Coverage(coverage.answers) if outdated else coverage
    runs = Run.objects.filter(version__judge=judge, kind=Run.Kind.JUDGE).select_related("version", "endpoint")
    under_way = Run.objects.open().filter(version__judge=judge).select_related("version", "endpoint").order_by("pk")
    context = {
        "project": project,
        "judge": judge,
        "version": version,
        "kind": evaluator_of(version),
        "settings": [(name, setting_title(version, name), value) for name, value in version.settings.items()],
        "coverage": coverage,
        "outdated": outdated,
        "changed_members": changed_members(version),
        "to_do": to_do,
        "forecast": forecast(version, to_do.left),
        "stale": version.verdicts.filter(repeat=0, status=Verdict.Status.STALE).count(),
        "scale_warning": scale_warning(version),
        "misses": misses_notice(version),
        "obstacle": why_not_runnable(version),
        "only_tried": editing.is_only_tried(version) and not command_for(version),
        "command": command_for(version),
        "under_way": [shown(run) for run in under_way],
        "own_states": {run.state for run in under_way if run.version == version},
        "history": runs.exclude(total=0).order_by("-pk")[:15],
        "failures": commonest_failures(version.verdicts.all(), 10),
        "versions": judge.versions.select_related("endpoint").defer("examples", "tuned_on").order_by("-number"),
        "trial": _trial(request, version),
        "most_repeats": scopes.MAX_REPEATS,
    }
    return render(request, "judges/runs/judge.html", context)


@require_POST
def start(request: HttpRequest, slug: str, judge_id: int) -> HttpResponse:
    project = get_project(request, slug, Role.MANAGER)
    _judge, version = find_version(project, judge_id, request.POST.get("version", ""))
    scope = request.POST.get("scope", "all")
    if scope in ("all", "labelled") and editing.is_only_tried(version):
        editing.use_version(version)
    return start_and_show(request, version, scope)


def start_and_show(request: HttpRequest, version: JudgeVersion, scope: str) -> HttpResponse:
    """`scope` is a run's, or empty for no run."""
    repeats, trial = ID.clean(request.POST.get("repeats") or "1") or 0, ""
    try:
        if scope:
            run = control.start_run(version, scope=scope, repeats=repeats, spending_cap=cap_from(request))
            trial = f"&trial={run.pk}" if run.options.get("trial") else ""
            say_if_renewed(request, version, run.version)
            version = run.version or version
    except InputError as error:
        messages.error(request, str(error))
    address = reverse("judge", args=[version.judge.project.slug, version.judge_id])
    return redirect(f"{address}?version={version.number}{trial}")


@require_POST
def change(request: HttpRequest, slug: str, judge_id: int) -> HttpResponse:
    project = get_project(request, slug, Role.MANAGER)
    judge, version = find_version(project, judge_id, request.POST.get("version", ""))
    action = request.POST.get("action")
    if action == "remove":
        editing.remove_judge(judge, signed_in_user(request))
        messages.success(request, _("“%(name)s” is out of lists and reports. Its verdicts stay.") % {"name": judge})
        return redirect("judges", slug)
    if action == "follow":
        return start_and_show(request, follow_members(version), "all")
    if action == "restore":
        editing.restore_judge(judge)
    elif action == "use":
        editing.use_version(version)
        messages.success(request, _("Reports and review now use version %(number)s.") % {"number": version.number})
    else:
        raise InputError(_("Choose what to do with the judge."))
    return redirect("judge", slug, judge.pk)


def find_version(project: Project, judge_id: int, number: str) -> tuple[Judge, JudgeVersion]:
    """Without a number, the current one."""
    judge = get_object_or_404(project.judges.select_related("criterion"), pk=judge_id)
    own = judge.versions.select_related("endpoint")
    if number:
        version = own.filter(number=ID.clean(number) or 0).first()
    else:
        version = own.filter(pk=judge.current_id or 0).first() or own.last()
    if version is None:
        raise Http404(_("The judge has no such version."))
    return judge, version


def _trial(request: HttpRequest, version: JudgeVersion) -> list[Any]:
    """Only on request, as seeing a verdict ends a person's blindness on that answer."""
    run = version.runs.filter(pk=ID.clean(request.GET.get("trial")) or 0).first()
    if run is None or not run.options.get("trial") or run.state == Run.State.RUNNING:
        return []
    tried = version.verdicts.filter(answer_id__in=run.options["answers"], repeat=0)
    tried = tried.exclude(status__in=(Verdict.Status.PENDING, Verdict.Status.STALE))
    tried = tried.select_related("answer__question").defer("answer__question__passages").order_by("pk")
    return reveal_verdicts(version.judge.project, signed_in_user(request), tried)
