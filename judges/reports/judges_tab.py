"""The list of a project's judges, each with its figures from the latest report."""

from typing import TYPE_CHECKING

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotate.models import Role
from annotate.web.access import get_project
from judges.models import Judge, Run
from judges.reports.stored import latest_report
from judges.runs.forecast import coverage_of
from judges.runs.run_pages import shown
from judges.versions import configs
from judges.versions.following import changed_members
from judges.versions.grading import evaluator_of, why_not_runnable

if TYPE_CHECKING:
    from kappadesk.report.blocks import Block
    from kappadesk.report.values import Report


def judge_list(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_project(request, slug, Role.REVIEWER)
    judges = list(project.judges.select_related("criterion", "current__endpoint", "current__judge__project"))
    runs = list(Run.objects.open().filter(project=project, kind=Run.Kind.JUDGE).select_related("version", "endpoint"))
    criteria = {judge.criterion.name for judge in judges if judge.current and not judge.removed}
    latest = {name: latest_report(project, name) for name in sorted(criteria)}
    rows = [
        {
            "judge": judge,
            "figures": _figures(judge, latest[judge.criterion.name].report),
            "kind": evaluator_of(judge.current),
            "coverage": coverage_of(judge.current),
            "can_run": not why_not_runnable(judge.current),
            "outdated": configs.why_outdated(judge.current),
            "changed_members": changed_members(judge.current),
            "is_busy": any(run.version == judge.current for run in runs),
            "runs": [shown(run) for run in runs if run.version and run.version.judge_id == judge.pk],
        }
        for judge in judges
        if judge.current and not judge.removed
    ]
    context: dict[str, object] = {
        "project": project,
        "rows": rows,
        "removed": [judge for judge in judges if judge.removed],
        "latest": next((each for each in reversed(latest.values()) if each.error or not each.fresh), None),
        "renews_on_request": bool(runs),  # no report stays fresh while a judge runs, and a paused run has a form
    }
    return render(request, "judges/runs/judges.html", context)


def _figures(judge: Judge, report: "Report | None") -> list["Block"]:
    """Never those of an earlier version."""
    from kappadesk.report.sections.judges import at_a_glance

    if report is None or judge.current is None:
        return []
    same = (each for each in report.judges if (each.name, each.version) == (judge.name, judge.current.number))
    return [at_a_glance(report, each) for each in same]
