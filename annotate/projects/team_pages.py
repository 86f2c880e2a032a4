"""The team page: who is in a project, and how each person labels."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.http import urlencode
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from annotate.accounts import people
from annotate.labels.criteria import find_criterion
from annotate.labels.preferences import choosers
from annotate.models import Link, Project, Role
from annotate.projects import exclusions, members
from annotate.web.access import get_project, signed_in_user
from annotate.web.forms import TEXT, cleaned
from annotate.web.new_secrets import new_secret, redirect_with_secret


@never_cache
def team(request: HttpRequest, slug: str) -> HttpResponse:
    return _page(request, get_project(request, slug, Role.MANAGER))


@require_POST
def invite(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_project(request, slug, Role.MANAGER)
    sent = cleaned(request.POST, action=TEXT, role=TEXT)
    if sent["action"] == "withdraw":
        members.withdraw_invitations(project)
        messages.success(request, _("The unused invitations no longer work."))
        return redirect("team", slug)
    path = members.invite(project, sent["role"], by=signed_in_user(request))
    return redirect_with_secret(request, reverse("team", args=[slug]), link=request.build_absolute_uri(path))


@require_POST
def change_member(request: HttpRequest, slug: str) -> HttpResponse:
    project, by = get_project(request, slug, Role.MANAGER), signed_in_user(request)
    sent = cleaned(request.POST, name=TEXT, action=TEXT, role=TEXT)
    user = members.find_member(project, sent["name"]).user
    if sent["action"] == "reset":
        link = request.build_absolute_uri(people.reset_link(user, by=by))
        return redirect_with_secret(request, reverse("team", args=[slug]), link=link, link_for=user.username)
    if sent["action"] == "remove":
        members.remove_member(project, user, by=by)
        messages.success(request, _("%(name)s has left the project. Their labels stay.") % {"name": user.username})
    else:
        people.set_role(project, user, sent["role"], by=by)
        messages.success(request, _("The role of %(name)s is saved.") % {"name": user.username})
    return redirect("projects") if user == by and not by.is_superuser else redirect("team", slug)


def _page(request: HttpRequest, project: Project) -> HttpResponse:
    from annotate.labels.team import team_figures  # NumPy would slow the server's start

    criterion = find_criterion(project, cleaned(request.GET, criterion=TEXT)["criterion"])
    context = {
        "criterion": criterion,
        "criteria": project.criteria.all(),
        "figures": (figures := team_figures(criterion)),
        "unclear": [each.name for each in figures if each.finding == "unclear"],
        "exclusions": [
            (each, urlencode(each.fields), count, each.preferences.filter(is_excluded=True).count())
            for each, count in exclusions.in_force(project)
        ],
        "choosers": choosers(project),
        "members": project.memberships.select_related("user").order_by("user__username"),
        "roles": Role.choices,
        "invitations": Link.objects.filter(project=project, purpose="invite", expires__gt=timezone.now()).count(),
        **new_secret(request),
    }
    return render(request, "annotate/projects/team.html", context)
