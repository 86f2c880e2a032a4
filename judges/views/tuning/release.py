"""The next release: what a system keeps from the others, and what it still needs."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from annotate.access import get_project
from annotate.models import Role
from judges.tuning.release import release_of
from judges.views.review.parameters import chosen_criterion, whole_number


def release(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_project(request, slug, Role.REVIEWER)
    asked = request.GET.get("system")
    system = get_object_or_404(project.systems, pk=whole_number(asked) or 0) if asked else project.systems.last()
    criterion = chosen_criterion(project, request.GET.get("criterion", ""))
    context = {
        "project": project,
        "systems": project.systems.order_by("-pk"),
        "criterion": criterion,
        "criteria": project.criteria.filter(retired=False),
        "release": release_of(system, criterion) if system else None,
    }
    return render(request, "judges/tuning/release.html", context)
