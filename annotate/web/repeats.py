"""Makes every page's form idempotent: a form that is sent twice is done once, and both requests get the same reply.

The idempotency key is a hash of the address and all fields. Among them is the CSRF token, which Django masks anew for
each page, and a nonce, which `base.js` renews at each visit and edit. A view that changes something redirects, and that
is replayed for a minute. A page, such as a model's reply or a refusal, goes only to a repeat that is already waiting.
The API and the labelling screen send no token among their fields, and pass straight through.
"""

import hashlib
import json
import time
from collections.abc import Callable
from datetime import timedelta

from django.conf import settings
from django.db import Error, OperationalError
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from annotate.models import SentForm
from annotate.web.encryption import decrypt, encrypt
from annotate.web.middleware import is_disk_full, problem_response

WAIT_SECONDS = 90  # for the first request to end. After that its process is taken to have died
REDIRECT_KEPT, PAGE_KEPT = timedelta(minutes=1), timedelta(seconds=5)
_REDIRECTS = ("Location", "HX-Redirect")
_COOKIES = (settings.CSRF_COOKIE_NAME, settings.SESSION_COOKIE_NAME)


class RepeatedFormMiddleware:
    """Comes before sessions and CSRF, since signing in changes both cookies and the first reply may never arrive."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response
        self._unrecorded: set[str] = set()  # keys whose request has ended while the database could not be written

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if request.method != "POST" or request.path.startswith("/api/") or "csrfmiddlewaretoken" not in request.POST:
            return self.get_response(request)
        content = _content_hash(request)
        key = _digest(content)
        try:
            sent = self._claim(key, _digest(request.COOKIES.get(settings.CSRF_COOKIE_NAME, "")))
        except OperationalError as error:
            if not is_disk_full(error):
                raise
            return self.get_response(request)  # signing in and downloads need no room, and other views say so
        if sent is None:
            return self._answer_first(request, key, content)
        if sent.reply not in SentForm.UNANSWERED:
            return _replay(request, sent.reply, content) or self.get_response(request)
        message = _("This was sent before, and is still being done. Open the page again in a moment to see the result.")
        return problem_response(request, 409, message)

    def _claim(self, key: str, browser: str) -> SentForm | None:
        """None for the first request with this key. A repeat gets that one's record, and waits for its reply."""
        # Close, reopen, go back and close again: with another form in between, the same one is meant anew.
        superseded = Q(browser=browser) & ~Q(key=key) & ~Q(reply__in=SentForm.UNANSWERED)
        ended, now = self._unrecorded.copy(), timezone.now()
        SentForm.objects.filter(Q(expires__lt=now) | superseded | Q(key__in=ended)).delete()
        self._unrecorded -= ended
        while True:
            defaults = {"browser": browser, "expires": timezone.now() + timedelta(seconds=WAIT_SECONDS)}
            sent, is_first = SentForm.objects.get_or_create(key=key, defaults=defaults)
            if is_first:
                return None
            if sent.reply not in SentForm.UNANSWERED or sent.expires < timezone.now():
                return sent
            if not sent.reply:
                SentForm.objects.filter(key=key, reply="").update(reply=SentForm.AWAITED)
            time.sleep(0.05)

    def _answer_first(self, request: HttpRequest, key: str, content: str) -> HttpResponse:
        response, sent = self.get_response(request), SentForm.objects.filter(key=key)
        redirects = any(header in response for header in _REDIRECTS)
        is_page = not response.streaming and response.get("Content-Type", "").startswith("text/html")
        try:
            if redirects or (is_page and sent.filter(reply=SentForm.AWAITED).exists()):
                reply, kept = _record(request, response, content), REDIRECT_KEPT if redirects else PAGE_KEPT
                sent.update(reply=reply, expires=timezone.now() + kept)
            else:
                sent.delete()
        except Error:  # what the view did is done, and its reply must say so
            self._unrecorded.add(key)
        return response


def _record(request: HttpRequest, response: HttpResponse, content: str) -> str:
    """Encrypted, as it may hold a session's cookie or the way to a new secret. Only the same form can open it."""
    after = request.COOKIES | {name: cookie.value for name, cookie in response.cookies.items()}
    reply = {
        "status": response.status_code,
        "headers": {name: value for name, value in response.items() if name != "Content-Length"},
        "cookies": [cookie.OutputString() for cookie in response.cookies.values()],
        "body": response.content.decode(),
        "senders": [_sender(request.COOKIES), _sender(after)],
    }
    return encrypt(reply, content)


def _replay(request: HttpRequest, recorded: str, content: str) -> HttpResponse | None:
    """None for any other browser: a foreign site could otherwise sign its visitors in to an account of its own."""
    reply = decrypt(recorded, content)
    if not reply or _sender(request.COOKIES) not in reply["senders"]:
        return None
    response = HttpResponse(reply["body"], status=reply["status"], headers=reply["headers"])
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
