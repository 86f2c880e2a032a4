"""Single sign-on by OpenID Connect. The provider says who someone is, and only a one-time link gives them an account.

An identity is the provider's issuer and subject. Names and addresses can be reassigned, so they join nothing.
"""

import hashlib
import logging
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _

from annotate.accounts import audit
from annotate.models import User
from kappadesk.errors import ConflictError, InputError
from kappadesk.text.storable import storable

logger = logging.getLogger(__name__)
PROOF_SECONDS = 900
_PROOF = "sso_proof"


class SignOnError(InputError):
    """The provider has not vouched for anyone."""


class Proof(NamedTuple):
    """Who the provider says that someone is."""

    identity: str
    called: str  # to show, and to suggest a name

    @property
    def suggested_name(self) -> str:
        return re.sub(r"[^\w.+-]+", "-", self.called.partition("@")[0])[:150]


def for_templates(request: HttpRequest) -> dict[str, Any]:
    return {"sso_name": settings.OIDC["NAME"] if settings.OIDC else "", "passwords": settings.PASSWORDS}


def provider() -> Any:
    return _provider(settings.OIDC["ISSUER"], settings.OIDC["CLIENT_ID"], settings.OIDC["CLIENT_SECRET"])


@cache
def _provider(issuer: str, client_id: str, client_secret: str) -> Any:
    try:
        from authlib.integrations.django_client import OAuth
    except ImportError:
        raise InputError("KAPPADESK_OIDC_ISSUER needs an extra: pip install 'kappadesk[sso]'") from None
    return OAuth().register(
        "sso",
        client_id=client_id,
        client_secret=client_secret,
        server_metadata_url=f"{issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={"scope": "openid profile email", "code_challenge_method": "S256", "default_timeout": 10},
    )


def go_to_provider(request: HttpRequest) -> HttpResponse:
    back = reverse("sso-return")
    client, back = provider(), settings.PUBLIC_URL + back if settings.PUBLIC_URL else request.build_absolute_uri(back)
    with _explained():
        return client.authorize_redirect(request, back)


def read_reply(request: HttpRequest) -> Proof:
    """Authlib checks the state, which works once, and the ID token's signature, issuer, audience, nonce and expiry."""
    client, ours = provider(), {"essential": True, "values": [settings.OIDC["CLIENT_ID"]]}
    with _explained():
        token = client.authorize_access_token(request, claims_options={"aud": ours})
        if "id_token" not in token:
            raise ValueError("The provider sent no ID token.")
    claims = token["userinfo"]
    called = claims.get("preferred_username") or claims.get("email") or claims.get("name") or claims["sub"]
    return Proof(f"{claims['iss']} {claims['sub']}", storable(str(called)))


@contextmanager
def _explained() -> Iterator[None]:
    """The provider's own words go only to the log, since anyone can put words in the address of a reply."""
    from authlib.common.errors import AuthlibBaseError
    from joserfc.errors import JoseError

    try:
        yield
    except (AuthlibBaseError, JoseError, OSError, ValueError) as error:
        logger.warning("Single sign-on failed: %r", str(error))
        messages = {
            "access_denied": _("%(provider)s refused the sign-in, or it was cancelled."),
            "mismatching_state": _("This sign-in has been used, has expired, or began in another browser. Try again."),
        }
        other = _("Signing in with %(provider)s failed. Try again, or ask the administrator to read the server's log.")
        message = messages.get(getattr(error, "error", ""), other)
        raise SignOnError(message % {"provider": settings.OIDC["NAME"]}) from error


def keep_proof(request: HttpRequest, proof: Proof, page: str) -> None:
    """Until the person confirms on that page what it is to be used for. A visit alone must not join anything."""
    request.session.cycle_key()
    request.session[_PROOF] = [*proof, _digest(page), time.time() + PROOF_SECONDS]


def kept_proof(request: HttpRequest, page: str) -> Proof | None:
    if not settings.OIDC or _PROOF not in request.session:
        return None
    identity, called, meant_for, expires = request.session[_PROOF]
    return Proof(identity, called) if meant_for == _digest(page) and time.time() < expires else None


def drop_proof(request: HttpRequest) -> None:
    request.session.pop(_PROOF, None)


def connect(user: User, proof: Proof) -> None:
    """From now on this identity, and no earlier one, signs in to the account."""
    if other := User.objects.filter(sso_identity=proof.identity).exclude(pk=user.pk).first():
        message = _("“%(identity)s” already signs in to the account “%(name)s”.")
        raise ConflictError(message % {"identity": proof.called, "name": other.username})
    user.sso_identity = proof.identity
    user.save(update_fields=["sso_identity"])
    audit.record(user, None, "sso-connected", identity=proof.called)


def _digest(page: str) -> str:
    """A link's address is its secret."""
    return hashlib.sha256(page.encode()).hexdigest()
