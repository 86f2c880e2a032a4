"""The list of queues."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from annotate.models import Role
from annotate.queues.listing import listed_queues, set_closed
from annotate.web.access import get_project
from annotate.web.forms import ID, TEXT, cleaned


def queues(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_project(request, slug, Role.MANAGER)
    if request.method == "POST":
        sent = cleaned(request.POST, action=TEXT, queue=ID)
        closed = sent["action"] == "close"
        set_closed(project, sent["queue"] or 0, closed)
        messages.success(request, _("The queue is closed.") if closed else _("The queue is open again."))
        return redirect("queues", slug)
    asked = set(project.criteria.filter(retired=False).values_list("name", flat=True))
    listed = [
        (queue, criteria, project.systems.filter(pk__in=queue.systems))
        for queue in listed_queues(project)
        if (criteria := [name for name in queue.criteria if name in asked])
    ]
    return render(request, "annotate/queues/queues.html", {"project": project, "queues": listed})
