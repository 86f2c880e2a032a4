"""The way to the OpenID provider and back."""

from urllib.parse import urlsplit

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.urls import is_valid_path, reverse
from django.utils.encoding import iri_to_uri
from django.utils.http import url_has_allowed_host_and_scheme, urlencode
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from annotate.accounts import sso
from annotate.models import User
from annotate.web.access import signed_in_user
from annotate.web.forms import TEXT, cleaned
from kappadesk.errors import InputError

_NEXT = "kappadesk_sso_next"  # a cookie, since the database must not hold a link's secret


@login_not_required
@never_cache
@require_GET
def start(request: HttpRequest) -> HttpResponse:
    """A link, not a form: the content policy lets no form lead to another site."""
    if not settings.OIDC:
        return redirect("sign-in")
    then = _on_this_site(cleaned(request.GET, next=TEXT)["next"])
    try:
        response = sso.go_to_provider(request)
    except sso.SignOnError as error:
        return _refused(request, error, then)
    response.set_cookie(_NEXT, then, 3600, secure=settings.BEHIND_HTTPS, httponly=True, samesite="Lax")
    return response


@login_not_required
@never_cache
@require_GET
def come_back(request: HttpRequest) -> HttpResponse:
    if not settings.OIDC:
        return redirect("sign-in")
    then = _on_this_site(request.COOKIES.get(_NEXT, ""))
    try:
        proof = sso.read_reply(request)
        if not request.user.is_authenticated:
            _sign_in(request, proof, then)
    except sso.SignOnError as error:
        return _refused(request, error, then)
    if _page_name(then) in ("link", "account"):
        sso.keep_proof(request, proof, urlsplit(then).path)
    response = HttpResponseRedirect(then)
    response.delete_cookie(_NEXT)
    return response


@require_POST
def connect(request: HttpRequest) -> HttpResponse:
    proof = sso.kept_proof(request, reverse("account"))
    if proof is None:
        raise InputError(_("This sign-in has been used, has expired, or began in another browser. Try again."))
    sso.drop_proof(request)
    sso.connect(signed_in_user(request), proof)
    return redirect("account")


def _sign_in(request: HttpRequest, proof: sso.Proof, then: str) -> None:
    user = User.objects.filter(sso_identity=proof.identity).first()
    if user and not user.is_active:
        raise sso.SignOnError(_("Your account is closed. Ask the site's administrator."))
    if user:
        login(request, user, "django.contrib.auth.backends.ModelBackend")
    elif _page_name(then) != "link":
        message = _(
            "“%(identity)s” is not connected to an account here. Ask a manager for an invitation, "
            "or, if you have an account, for a link to it."
        )
        raise sso.SignOnError(message % {"identity": proof.called})


def _refused(request: HttpRequest, error: Exception, then: str) -> HttpResponse:
    messages.error(request, str(error))
    if request.user.is_authenticated or _page_name(then) == "link":
        return HttpResponseRedirect(then)
    return HttpResponseRedirect(f"{reverse('sign-in')}?{urlencode({'next': then})}")


def _on_this_site(address: str) -> str:
    is_safe = address.startswith("/") and url_has_allowed_host_and_scheme(address, allowed_hosts=None)
    return iri_to_uri(address) if is_safe else reverse("projects")


def _page_name(address: str) -> str | None:
    match = is_valid_path(urlsplit(address).path)
    return match.url_name if match else None
