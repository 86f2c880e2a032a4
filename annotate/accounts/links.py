"""Links that work once and expire, and API tokens. Only their hashes are stored."""

import hashlib
import secrets
from datetime import timedelta
from typing import Any

from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from annotate.accounts import audit
from annotate.models import ApiToken, Link, User, direct
from kappadesk.errors import NotFoundError

LIFETIMES = {
    Link.Purpose.SETUP: timedelta(days=1),
    Link.Purpose.SIGN_IN: timedelta(days=1),
    Link.Purpose.RESET: timedelta(days=2),
    Link.Purpose.INVITE: timedelta(days=7),
}


def issue_link(purpose: Link.Purpose, **fields: Any) -> str:
    """Returns the link's path. `fields` are its user, or its project and role, and its issuer."""
    secret = secrets.token_urlsafe(24)
    Link.objects.filter(expires__lt=timezone.now()).delete()
    Link.objects.create(digest=_digest(secret), purpose=purpose, expires=timezone.now() + LIFETIMES[purpose], **fields)
    return reverse("link", args=[secret])


def find_link(secret: str) -> Link:
    link = Link.objects.filter(digest=_digest(secret), expires__gt=timezone.now()).first()
    if link is None:
        raise dead_link()
    return link


def spend_link(link: Link) -> None:
    """Call in the transaction that does what the link allows. Of two people who use it at once, one is refused."""
    if not Link.objects.filter(pk=link.pk).delete()[0]:
        raise dead_link()


def dead_link() -> NotFoundError:
    return NotFoundError(_("This link has been used, withdrawn or has expired. Ask for a new one."))


def issue_token(user: User, name: str = "", *, by: User | None = None) -> str:
    secret = f"kd_{secrets.token_urlsafe(32)}"
    ApiToken.objects.create(user=user, name=name, digest=_digest(secret))
    audit.record(by, None, "token-made", person=user.username, name=name)
    return secret


def revoke_token(user: User, token_id: int) -> None:
    token = user.tokens.filter(pk=token_id).first()
    if token is None:
        raise NotFoundError(_("You have no such token."))
    token.delete()
    audit.record(user, None, "token-revoked", name=token.name)


def user_of_token(secret: str) -> User | None:
    holder = "is_active AND id IN (SELECT user_id FROM annotate_apitoken WHERE digest = %s)"
    return next(iter(direct.select(User, holder, _digest(secret))), None)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
