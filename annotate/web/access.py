"""Who may see a project. Every page and API view of a project starts with `get_project`."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, cast

from django.core.exceptions import PermissionDenied
from django.db.models import F, QuerySet, Value
from django.http import Http404, HttpRequest
from django.utils import timezone
from django.utils.translation import gettext as _

from annotate.models import Project, Rater, Role, User, direct

_RANKS = {role: rank for rank, role in enumerate(Role.values)}


def signed_in_user(request: HttpRequest) -> User:
    return cast(User, request.user)


def projects_of(user: User) -> QuerySet[Any]:
    """The user's projects, each annotated with their `role` in it."""
    if user.is_superuser:
        return Project.objects.annotate(role=Value(Role.MANAGER.value))
    return Project.objects.filter(memberships__user=user).annotate(role=F("memberships__role"))


def role_in(project: Project, user: User) -> str:
    """Empty for an outsider."""
    if user.is_superuser:
        return Role.MANAGER.value
    sql = "SELECT role FROM annotate_membership WHERE project_id = %s AND user_id = %s"
    return next((role for (role,) in direct.execute(sql, project.pk, user.pk)), "")


def allows(role: str, needed: Role) -> bool:
    return _RANKS[role] >= _RANKS[needed]


def get_project(request: HttpRequest, slug: str, needed: Role) -> Project:
    """404 for an outsider, who should not learn that the project exists; 403 for a member whose role is too low.

    Leaves `request.project`, `request.can_review` and `request.can_manage` for the templates.
    """
    project = next(iter(direct.select(Project, "slug = %s", slug)), None)
    if project is None or not (role := role_in(project, signed_in_user(request))):
        raise Http404(_("There is no such project, or you are not a member of it."))
    vars(project)["role"] = role
    vars(request).update(project=project, can_review=allows(role, Role.REVIEWER), can_manage=allows(role, Role.MANAGER))
    if not allows(role, needed):
        raise PermissionDenied(_("This needs the role “%(role)s” in the project.") % {"role": needed.label})
    return project


def require_administrator(request: HttpRequest) -> None:
    if not signed_in_user(request).is_superuser:
        raise PermissionDenied(_("Only the site's administrator can do this."))


def rater_for(project: Project, user: User) -> Rater:
    known = direct.select(Rater, "project_id = %s AND name = %s", project.pk, user.username)
    rater = known[0] if known else Rater.including_hidden.get_or_create(project=project, name=user.username)[0]
    if rater.batch_id is not None:
        # An import brought this name first. Detached, the rater and their new labels outlive its failure.
        rater.batch_id = None
        rater.save(update_fields=["batch"])
    return rater


def note_verdicts_seen(project: Project, user: User) -> Rater:
    """Call from whatever shows a verdict on a particular answer."""
    rater = rater_for(project, user)
    rater.last_saw_verdicts_at = timezone.now()
    rater.saw_verdicts_at = rater.saw_verdicts_at or rater.last_saw_verdicts_at
    rater.save(update_fields=["saw_verdicts_at", "last_saw_verdicts_at"])
    return rater


def note_labels_seen(project: Project, user: User, shown: Iterable[tuple[int, str]]) -> None:
    """Call with the (answer id, rater's name) of each label shown.

    Whoever has read a colleague's label beside their own can no longer change their earlier labels blind.
    """
    names = defaultdict(set)
    for answer_id, name in shown:
        names[answer_id].add(name)
    if any(raters > {user.username} for raters in names.values()):
        note_grades_seen(project, user)


def note_grades_seen(project: Project, user: User) -> None:
    """From now on, a change to one of the person's earlier labels is not blind."""
    project.raters.filter(name=user.username).update(last_saw_verdicts_at=timezone.now())
