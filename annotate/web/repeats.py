"""Makes every page's form idempotent: a form that is sent twice is done once, and both requests get the same reply.

The idempotency key is a hash of the address and all fields. Among them is the CSRF token, which Django masks anew for
each page. A view that changes something redirects, so only a redirect is replayed: after a refusal the view runs again.
The API and the labelling screen send no such field, and pass straight through.
"""

import hashlib
import json
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta

from django.conf import settings
from django.db import Error
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from annotate.models import SentForm
from annotate.web.encryption import decrypt, encrypt
from annotate.web.middleware import problem_response

WAIT_SECONDS = 30  # for the first request to end
REPLAYED_FOR = timedelta(minutes=1)
ABANDONED_AFTER = timedelta(minutes=15)  # its process has died
_REDIRECTS = ("Location", "HX-Redirect")
_COOKIES = (settings.CSRF_COOKIE_NAME, settings.SESSION_COOKIE_NAME)


class RepeatedFormMiddleware:
    """Comes before sessions and CSRF, since signing in changes both cookies and the first reply may never arrive."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if request.method != "POST" or request.path.startswith("/api/") or "csrfmiddlewaretoken" not in request.POST:
            return self.get_response(request)
        content, deadline = _content_hash(request), time.monotonic() + WAIT_SECONDS
        key, browser = _digest(content), _digest(request.COOKIES.get(settings.CSRF_COOKIE_NAME, ""))
        # Close, reopen, go back and close again: with another form in between, the same one is meant anew.
        superseded = Q(browser=browser) & ~Q(key=key) & ~Q(reply="")
        SentForm.objects.filter(Q(expires__lt=timezone.now()) | superseded).delete()
        while time.monotonic() < deadline:
            defaults = {"browser": browser, "expires": timezone.now() + ABANDONED_AFTER}
            sent, is_first = SentForm.objects.get_or_create(key=key, defaults=defaults)
            if is_first:
                return self._answer_first(request, key, content)
            if sent.reply:
                return _replay(request, sent.reply, content) or self.get_response(request)
            time.sleep(0.05)
        message = _("This was sent before, and is still being done. Open the page again in a moment to see the result.")
        return problem_response(request, 409, message)

    def _answer_first(self, request: HttpRequest, key: str, content: str) -> HttpResponse:
        response, sent = self.get_response(request), SentForm.objects.filter(key=key)
        with suppress(Error):  # what the view did is done, and its reply must say so
            if any(header in response for header in _REDIRECTS):
                sent.update(reply=_record(request, response, content), expires=timezone.now() + REPLAYED_FOR)
            else:
                sent.delete()
        return response


def _record(request: HttpRequest, response: HttpResponse, content: str) -> str:
    """Encrypted, as it may hold a session's cookie or the way to a new secret. Only the same form can open it."""
    after = request.COOKIES | {name: cookie.value for name, cookie in response.cookies.items()}
    reply = {
        "status": response.status_code,
        "headers": {name: value for name, value in response.items() if name != "Content-Length"},
        "cookies": [cookie.OutputString() for cookie in response.cookies.values()],
        "senders": [_sender(request.COOKIES), _sender(after)],
    }
    return encrypt(reply, content)


def _replay(request: HttpRequest, recorded: str, content: str) -> HttpResponse | None:
    """None for any other browser: a foreign site could otherwise sign its visitors in to an account of its own."""
    reply = decrypt(recorded, content)
    if not reply or _sender(request.COOKIES) not in reply["senders"]:
        return None
    response = HttpResponse(status=reply["status"], headers=reply["headers"])
    for cookie in reply["cookies"]:
        response.cookies.load(cookie)
    return response


def _sender(cookies: dict[str, str]) -> list[str]:
    return [cookies.get(name, "") for name in _COOKIES]


def _content_hash(request: HttpRequest) -> str:
    asked = [request.get_full_path(), "HX-Request" in request.headers, sorted(request.POST.lists())]
    content = hashlib.sha256(json.dumps(asked).encode())
    for field in request.FILES:
        for file in request.FILES.getlist(field):
            content.update(json.dumps([field, file.name, file.size]).encode())
            for chunk in file.chunks():
                content.update(chunk)
            file.seek(0)
    return content.hexdigest()


def _digest(text: str) -> str:
    return salted_hmac(__name__, text, algorithm="sha256").hexdigest()
