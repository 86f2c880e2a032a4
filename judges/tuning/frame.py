"""What the pages about one judge's tuning share."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from annotate.models import Role
from annotate.web.access import get_project
from annotate.web.forms import TEXT, cleaned
from judges.models import JudgeVersion
from judges.runs.judge_pages import find_version
from judges.tuning.workbench import working_version
from judges.versions.grading import evaluator_of


def chosen_version(request: HttpRequest, slug: str, judge_id: int, *, draft: bool = True) -> JudgeVersion:
    """The one that the request names, or else the latest draft, or the one in use."""
    project = get_project(request, slug, Role.MANAGER)
    number = cleaned(request.POST, version=TEXT)["version"] or cleaned(request.GET, version=TEXT)["version"]
    judge, version = find_version(project, judge_id, number)
    return working_version(judge) if draft and not number else version


def address_of(route: str, version: JudgeVersion) -> str:
    return f"{reverse(route, args=[version.judge.project.slug, version.judge_id])}?version={version.number}"


def go_to(route: str, version: JudgeVersion) -> HttpResponse:
    return redirect(address_of(route, version))


def page(request: HttpRequest, section: str, version: JudgeVersion, **context: Any) -> HttpResponse:
    judge = version.judge
    shared = {
        "project": judge.project,
        "judge": judge,
        "version": version,
        "scale": judge.criterion.scale,
        "kind": evaluator_of(version),
        "numbers": judge.versions.order_by("-number").values_list("number", flat=True),
        "section": section,
    }
    return render(request, f"judges/tuning/{section}.html", shared | context)
