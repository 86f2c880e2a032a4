"""Roles, access to the site, and what a one-time link may do."""

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.models import Session
from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from annotate.accounts import audit, full_disk
from annotate.accounts.links import dead_link, issue_link, spend_link
from annotate.models import Label, Link, Membership, Project, Role, User
from annotate.web.access import allows, projects_of
from kappadesk.errors import ConflictError, InputError

DEMO_ACCOUNT = "demo"


def administrators() -> list[User]:
    """Those who have a way to sign in. The demo's account has no password until its visitor sets one."""
    return [user for user in User.objects.filter(is_superuser=True, is_active=True) if user.has_credentials]


def has_administrator() -> bool:
    return bool(administrators())


def can_sign_in(user: User) -> bool:
    """In a way that is switched on."""
    return (settings.PASSWORDS and user.has_usable_password()) or bool(settings.OIDC and user.sso_identity)


def set_role(project: Project, user: User, role: str, *, by: User | None) -> None:
    check_role(role)
    with transaction.atomic():
        before = project.memberships.filter(user=user).values_list("role", flat=True).first()
        if before != role:
            Membership.objects.update_or_create(project=project, user=user, defaults={"role": role})
            audit.record(by, project, "role-changed", person=user.username, before=before, after=role)
            keep_a_manager(project, by)


def accept_invitation(link: Link, user: User) -> Project:
    """An invitation never lowers a role."""
    project = link.project
    assert project is not None
    with transaction.atomic():
        spend_link(link)
        held = project.memberships.filter(user=user).values_list("role", flat=True).first()
        if not held and not user.is_superuser and _would_pass_for_an_imported_rater(project, user):
            message = _(
                "Imported labels here carry the name “%(name)s”. If they are yours, ask the administrator to add you."
            )
            raise ConflictError(message % {"name": user.username})
        if not (held and allows(held, Role(link.role))):
            set_role(project, user, link.role, by=link.issuer)
    return project


def reset_link(user: User, *, by: User | None) -> str:
    if not user.is_active:
        raise ConflictError(_("The account “%(name)s” is closed. Reopen it first.") % {"name": user.username})
    if by and not may_reset(by, user):
        message = _("“%(name)s” also works where you are not a manager. Ask the site's administrator for this link.")
        raise ConflictError(message % {"name": user.username})
    Link.objects.filter(user=user, purpose=Link.Purpose.RESET).delete()
    audit.record(by, None, "reset-link-made", person=user.username)
    return issue_link(Link.Purpose.RESET, user=user, issuer=by)


def may_reset(issuer: User, user: User) -> bool:
    """A reset link opens the account, so it must open nothing that its issuer does not already manage."""
    if issuer.is_superuser:
        return True
    managed = issuer.memberships.filter(role=Role.MANAGER).values("project")
    theirs = user.memberships.all()
    return not user.is_superuser and theirs.exists() and not theirs.exclude(project__in=managed).exists()


def check_still_allowed(link: Link) -> None:
    """A link is worth no more than its issuer's rights on the day that it is used."""
    issuer = link.issuer
    if link.purpose == Link.Purpose.SETUP:
        allowed = not has_administrator()
    elif link.purpose == Link.Purpose.INVITE:
        allowed = not issuer or projects_of(issuer).filter(pk=link.project_id, role=Role.MANAGER).exists()
    else:
        allowed = link.user is not None and link.user.is_active and (not issuer or may_reset(issuer, link.user))
    if not allowed or (issuer and not issuer.is_active):
        raise dead_link()


def set_access(user: User, *, active: bool, administrator: bool, by: User | None) -> None:
    """For the site's administrator. A closed account cannot sign in; its labels stay."""
    if user == by:
        raise ConflictError(_("You cannot change your own access. Ask another administrator."))
    was_active = user.is_active
    user.is_active, user.is_superuser = active, administrator
    with transaction.atomic():
        user.save(update_fields=["is_active", "is_superuser"])
        if not active or not was_active:  # on reopening too: an earlier release may have closed it
            revoke_credentials(user)
    audit.record(by, None, "access-changed", person=user.username, active=active, administrator=administrator)
    if active and administrator and by is None:
        # The demo's account has no password, and administers the site only while nobody else does.
        for demo in User.objects.filter(username=DEMO_ACCOUNT, is_superuser=True).exclude(pk=user.pk):
            if not demo.has_credentials:
                set_access(demo, active=demo.is_active, administrator=False, by=None)


def keep_only_password(user: User) -> None:
    """Call once a password is replaced. Whoever knew the old one, or used a link, may have added other ways in."""
    user.sso_identity = ""
    user.save(update_fields=["sso_identity", "password"])
    revoke_credentials(user)


def revoke_credentials(user: User) -> None:
    """Ends the account's tokens and sessions, and the links for it or made by it: others may have had the account."""
    user.tokens.all().delete()
    Link.objects.filter(Q(user=user) | Q(issuer=user)).delete()
    for session in Session.objects.filter(expire_date__gt=timezone.now()):
        if session.get_decoded().get(SESSION_KEY) == str(user.pk):
            session.delete()
    full_disk.sessions.clear()  # everyone's, since they cannot be listed. They are few and short


def _would_pass_for_an_imported_rater(project: Project, user: User) -> bool:
    """Labels go by name, so they could read and change that rater's. A former member is who they were before."""
    theirs = Label.including_hidden.filter(rater__project=project, rater__name=user.username)
    is_imported = theirs.filter(Q(batch__isnull=False) | Q(source=Label.Source.IMPORT)).exists()
    departures = audit.entries_of(project).filter(action="person-removed").values_list("detail", flat=True)
    return is_imported and all(detail["person"] != user.username for detail in departures)


def check_role(role: str) -> None:
    if role not in Role.values:
        raise InputError(_("The role must be one of: %(roles)s.") % {"roles": ", ".join(Role.values)})


def keep_a_manager(project: Project, by: User | None) -> None:
    if by and not by.is_superuser and not project.memberships.filter(role=Role.MANAGER).exists():
        raise ConflictError(_("The project needs a manager. Make someone else one first."))
