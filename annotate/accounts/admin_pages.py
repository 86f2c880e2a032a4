"""The administrator's view of all accounts, and the audit log."""

from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from annotate.accounts import audit, people
from annotate.accounts.audit_wording import in_words
from annotate.models import AuditEntry, Role, User
from annotate.web.access import get_project, require_administrator, signed_in_user
from annotate.web.forms import TEXT, cleaned
from annotate.web.new_secrets import new_secret, redirect_with_secret


@never_cache
def everyone(request: HttpRequest) -> HttpResponse:
    require_administrator(request)
    users = User.objects.order_by("username").prefetch_related("memberships__project")
    return render(request, "annotate/accounts/everyone.html", {"users": users, **new_secret(request)})


@require_POST
def change_person(request: HttpRequest, user_id: int) -> HttpResponse:
    require_administrator(request)
    user, by = get_object_or_404(User, pk=user_id), signed_in_user(request)
    action = cleaned(request.POST, action=TEXT)["action"]
    if action == "reset":
        link = request.build_absolute_uri(people.reset_link(user, by=by))
        return redirect_with_secret(request, reverse("people"), link=link, link_for=user.username)
    active = {"close": False, "reopen": True}.get(action, user.is_active)
    administrator = {"promote": True, "demote": False}.get(action, user.is_superuser)
    people.set_access(user, active=active, administrator=administrator, by=by)
    return redirect("people")


def audit_log(request: HttpRequest) -> HttpResponse:
    require_administrator(request)
    return _log(request, AuditEntry.objects.order_by("-id"))


def project_audit_log(request: HttpRequest, slug: str) -> HttpResponse:
    return _log(request, audit.entries_of(get_project(request, slug, Role.MANAGER)))


def _log(request: HttpRequest, entries: QuerySet[AuditEntry]) -> HttpResponse:
    page = Paginator(entries, 100).get_page(cleaned(request.GET, page=TEXT)["page"])
    return render(
        request, "annotate/accounts/audit.html", {"page": page, "entries": [(each, *in_words(each)) for each in page]}
    )
