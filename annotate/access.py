"""Who may see a project. Every page and API view of a project starts with `get_project`."""

from typing import Any, cast

from django.core.exceptions import PermissionDenied
from django.db.models import F, QuerySet, Value
from django.http import Http404, HttpRequest
from django.utils import timezone
from django.utils.translation import gettext as _

from annotate.models import Project, Rater, Role, User


def signed_in_user(request: HttpRequest) -> User:
    return cast(User, request.user)


def projects_of(user: User) -> QuerySet[Any]:
    """The user's projects, each annotated with their `role` in it."""
    if user.is_superuser:
        return Project.objects.annotate(role=Value(Role.MANAGER.value))
    return Project.objects.filter(memberships__user=user).annotate(role=F("memberships__role"))


def allows(role: str, needed: Role) -> bool:
    return Role.values.index(role) >= Role.values.index(needed)


def get_project(request: HttpRequest, slug: str, needed: Role) -> Project:
    """404 for an outsider, who should not learn that the project exists; 403 for a member whose role is too low.

    Leaves `request.project`, `request.can_review` and `request.can_manage` for the templates.
    """
    try:
        project = projects_of(signed_in_user(request)).get(slug=slug)
    except Project.DoesNotExist:
        raise Http404(_("There is no such project, or you are not a member of it.")) from None
    vars(request).update(
        project=project,
        can_review=allows(project.role, Role.REVIEWER),
        can_manage=allows(project.role, Role.MANAGER),
    )
    if not allows(project.role, needed):
        raise PermissionDenied(_("This needs the role “%(role)s” in the project.") % {"role": needed.label})
    return project


def require_administrator(request: HttpRequest) -> None:
    if not signed_in_user(request).is_superuser:
        raise PermissionDenied(_("Only the site's administrator can do this."))


def rater_for(project: Project, user: User) -> Rater:
    rater, _created = Rater.including_hidden.get_or_create(project=project, name=user.username)
    if rater.batch_id is not None:
        # An import brought this name first. Detached, the rater and their new labels outlive its failure.
        rater.batch_id = None
        rater.save(update_fields=["batch"])
    return rater


def note_verdicts_seen(project: Project, user: User) -> None:
    """Call from whatever shows a verdict on a particular answer."""
    rater = rater_for(project, user)
    rater.last_saw_verdicts_at = timezone.now()
    rater.saw_verdicts_at = rater.saw_verdicts_at or rater.last_saw_verdicts_at
    rater.save(update_fields=["saw_verdicts_at", "last_saw_verdicts_at"])
