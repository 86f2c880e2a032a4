"""Making, finding, changing and deleting projects."""

import secrets
from collections.abc import Sequence
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import IntegrityError, transaction
from django.utils.text import slugify
from django.utils.translation import gettext as _

from annotate.accounts import audit
from annotate.db.project_lock import project_lock
from annotate.labels.guidelines import keep_version
from annotate.models import Batch, Link, Membership, Project, Question, Role, User
from annotate.projects.rubric import save_criteria
from annotate.queues import planning
from kappadesk.errors import ConflictError, InputError, NotFoundError
from kappadesk.report.periods import check_period
from kappadesk.rubrics.scale import GRADE, Scale

# The settings that a manager may change, with the least and the most that each may be.
LIMITS: dict[str, tuple[float, float]] = {
    "labels_wanted": (1, 50),
    "overlap_share": (0, 1),
    "reservation_minutes": (1, 7 * 24 * 60),
    "gold_share": (0, 0.5),
    "good_kappa": (0, 1),
    "poor_kappa": (0, 1),
    "target_margin": (0.001, 10),
    "alt_test_epsilon": (0, 0.5),
}
CHOICES = ("period",)
TEXTS = ("name", "description", "guidelines")
QUESTIONS_AT_ONCE = 500


def slug_for(name: str) -> str:
    return slugify(name.replace(".", "-"), allow_unicode=True)[:80]


def find_project(name: str) -> Project:
    """For the command line, which has no roles. Pages and the API use `access.get_project`."""
    project = Project.objects.filter(slug=slug_for(name)).first()
    if project is None:
        known = ", ".join(Project.objects.order_by("slug").values_list("slug", flat=True))
        hint = f"The projects are: {known}." if known else "Make one with `kappadesk import`."
        raise NotFoundError(f"There is no project “{name}”. {hint}")
    return project


def may_create_projects(user: User) -> bool:
    return user.is_superuser or user.memberships.filter(role=Role.MANAGER).exists()


def require_project_creator(user: User) -> None:
    if not may_create_projects(user):
        raise PermissionDenied(_("Only the site's administrator and the managers of projects can make one."))


def create_project(
    name: str, *, slug: str = "", owner: User | None = None, scales: Sequence[Scale] = (GRADE,), **settings: Any
) -> Project:
    """`settings` are fields of the project. The seed is random unless it is among them."""
    settings.setdefault("seed", secrets.token_hex(8))
    project = Project(slug=slug_for(slug or name), name=name.strip(), **settings)
    if not project.slug:
        raise InputError(_("A project's name needs at least one letter or digit."))
    _check(project)
    try:
        with transaction.atomic():
            project.save()
            save_criteria(project, scales)
            planning.sync(project)
            if owner:
                Membership.objects.create(project=project, user=owner, role=Role.MANAGER)
    except IntegrityError:
        raise ConflictError(_("There is already a project “%(slug)s”.") % {"slug": project.slug}) from None
    return project


def change_project(project: Project, *, by: User | None = None, **settings: Any) -> None:
    """What a person changes is audited. An import, which has its own record, passes no `by`."""
    if unknown := settings.keys() - LIMITS.keys() - {*TEXTS, *CHOICES}:
        raise InputError(_("“%(name)s” is not a setting that can be changed.") % {"name": min(unknown)})
    planned = project.labels_wanted, project.overlap_share, project.period
    changes = {
        name: "edited" if name in TEXTS else " → ".join(map(_shown, (getattr(project, name), value)))
        for name, value in settings.items()
        if value != getattr(project, name)
    }
    vars(project).update(settings)
    _check(project)
    with transaction.atomic():
        if "guidelines" in changes:
            keep_version(project, project.guidelines)
        project.save(update_fields=list(settings))
        if by and changes:
            audit.record(by, project, "settings-changed", **changes)
    if planned != (project.labels_wanted, project.overlap_share, project.period):
        planning.recount(project)


def delete_project(project: Project, typed_name: str, user: User | None) -> None:
    """In short transactions, so that other projects' labels never wait. After a crash, delete what is left."""
    if typed_name.strip() not in (project.name, project.slug):
        raise InputError(_("To delete the project, type its name exactly: %(name)s") % {"name": project.name})
    with project_lock(project.slug), transaction.atomic():
        audit.record(user, project, "project-deleted", name=project.name, answers=project.answer_count)
        # From here on nobody works in it, or takes its remains for the project.
        project.memberships.all().delete()
        Link.objects.filter(project=project).delete()
        project.removal_steps.all().delete()
        project.batches.filter(state__in=[Batch.State.UPLOADED, Batch.State.WAITING]).delete()
        Project.objects.filter(pk=project.pk).update(slug=f"deleting-{secrets.token_hex(8)}")
    questions = Question.including_hidden.filter(project=project)
    while chunk := list(questions.values_list("pk", flat=True)[:QUESTIONS_AT_ONCE]):
        Question.including_hidden.filter(pk__in=chunk).delete()
    project.delete()


def _shown(value: str | float) -> str:
    return value if isinstance(value, str) else f"{value:g}"


def _check(project: Project) -> None:
    check_period(project.period)
    if not project.name.strip():
        raise InputError(_("A project needs a name."))
    for name, (least, most) in LIMITS.items():
        if not least <= getattr(project, name) <= most:
            message = _("%(name)s must be from %(least)s to %(most)s.")
            raise InputError(message % {"name": name, "least": least, "most": most})
    if project.poor_kappa > project.good_kappa:
        raise InputError(_("The kappa for “agrees poorly” cannot be above the one for “agrees well”."))
