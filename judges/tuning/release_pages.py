"""The next release: what a system keeps from the others, and what it still needs."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from annotate.labels.criteria import find_criterion
from annotate.models import Role
from annotate.web.access import get_project
from annotate.web.forms import ID, TEXT, cleaned
from judges.tuning.release import release_of


def release(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_project(request, slug, Role.REVIEWER)
    asked = cleaned(request.GET, system=ID, criterion=TEXT)
    system = get_object_or_404(project.systems, pk=asked["system"]) if asked["system"] else project.systems.last()
    criterion = find_criterion(project, asked["criterion"])
    context = {
        "project": project,
        "systems": project.systems.order_by("-pk"),
        "criterion": criterion,
        "criteria": project.criteria.filter(retired=False),
        "release": release_of(system, criterion) if system else None,
    }
    return render(request, "judges/tuning/release.html", context)
