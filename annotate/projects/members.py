"""Inviting people to a project, and removing them."""

from django.db import transaction
from django.utils.translation import gettext as _

from annotate.accounts import audit
from annotate.accounts.links import issue_link
from annotate.accounts.people import check_role, keep_a_manager
from annotate.models import Link, Membership, Project, User
from annotate.queues.annotator import AnnotatorContext
from annotate.queues.reservations import release_all
from annotate.web.access import rater_for
from kappadesk.errors import NotFoundError
from kappadesk.text.storable import storable


def find_member(project: Project, name: str) -> Membership:
    membership = project.memberships.select_related("user").filter(user__username=storable(name)).first()
    if membership is None:
        raise NotFoundError(_("“%(name)s” is not in this project.") % {"name": storable(name)})
    return membership


def remove_member(project: Project, user: User, *, by: User | None) -> None:
    """Their labels stay, and what they held goes back to the queue."""
    with transaction.atomic():
        project.memberships.filter(user=user).delete()
        audit.record(by, project, "person-removed", person=user.username)
        keep_a_manager(project, by)
    release_all(AnnotatorContext(project, rater_for(project, user)))


def invite(project: Project, role: str, *, by: User) -> str:
    check_role(role)
    audit.record(by, project, "invited", role=role)
    return issue_link(Link.Purpose.INVITE, project=project, role=role, issuer=by)


def withdraw_invitations(project: Project) -> None:
    Link.objects.filter(project=project, purpose=Link.Purpose.INVITE).delete()
