"""Carries a new link or token to the page that shows it, so that the page can be reloaded or put in another language.

Nothing is stored. The secret is in the page's address, encrypted for one browser and session, for a short time.
"""

from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import get_token
from django.shortcuts import redirect

from annotate.web.encryption import decrypt, encrypt

SHOWN_SECONDS = 600


def redirect_with_secret(request: HttpRequest, address: str, **context: str) -> HttpResponse:
    return redirect(f"{address}?{urlencode({'new': encrypt(context, _browser(request))})}")


def new_secret(request: HttpRequest) -> dict[str, str]:
    """The context that `redirect_with_secret` was given, or an empty one. Never let the page be cached."""
    return decrypt(request.GET.get("new", ""), _browser(request), SHOWN_SECONDS) or {}


def _browser(request: HttpRequest) -> str:
    get_token(request)  # makes the CSRF cookie if there is none. Unlike the session's key, it is not in the database
    return f"{request.META['CSRF_COOKIE']}:{request.session.session_key}"
