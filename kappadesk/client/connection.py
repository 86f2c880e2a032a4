"""Requests to a server's REST API: retries, and errors that name their cause. The token goes to that server alone."""

import math
import re
import time
import weakref
from collections.abc import Callable, Iterator
from typing import Any

import httpx2

from kappadesk import __version__
from kappadesk.errors import AccessError, ConflictError, InputError, NotFoundError, ServerError
from kappadesk.llm.addresses import LOOPBACK

__tracebackhide__ = True  # pytest would print these functions' arguments, and so the token, in a CI log

_FIRST_WAIT, _LONGEST_WAIT = 0.1, 5
_TRIES_BEFORE_CONTACT = 3  # a wrong address should not take the whole timeout to show
_CONNECT_SECONDS = 10
_PASSING = (408, 429, 502, 503, 504)
_ERRORS = {400: InputError, 401: AccessError, 403: AccessError, 404: NotFoundError, 409: ConflictError}


class Connection:
    def __init__(self, url: str, token: str, timeout: float) -> None:
        address, self._token = _checked_address(url), _checked_token(token)
        if not (isinstance(timeout, int | float) and 0 < timeout < math.inf):
            raise InputError("The timeout must be a number of seconds above 0.")
        self.url, self.timeout = str(address).rstrip("/").removesuffix("/api/v1"), timeout
        self.reached = False
        self._http = httpx2.Client(
            base_url=f"{self.url}/api/v1/",
            headers={"Authorization": f"Token {self._token}", "User-Agent": f"kappadesk/{__version__}"},
            follow_redirects=False,
            trust_env=address.scheme == "https" and address.host not in LOOPBACK,  # a proxy can read plain HTTP
        )
        self.close = weakref.finalize(self, self._http.close)

    def get(self, path: str, **query: Any) -> Any:
        return self.call("GET", path, params=given(query))

    def post(self, path: str, body: dict[str, Any], *, done: Callable[[], Any] | None = None) -> Any:
        return self.call("POST", path, json=given(body), done=done)

    def pages(self, path: str) -> Iterator[Any]:
        """Every entry of a list. Only the cursor is taken from `next`, as a proxy can give it another host."""
        page = self.get(path, limit=500)
        if not {"results", "next"} <= page.keys():
            raise ServerError(f"{self.url} sent JSON that is not Kappadesk's API. Check the address.")
        yield from page["results"]
        while page["next"]:
            page = self.get(path, limit=500, after=httpx2.URL(page["next"]).params["after"])
            yield from page["results"]

    def call(self, method: str, path: str, *, done: Callable[[], Any] | None = None, **request: Any) -> Any:
        """The reply's JSON. A request is sent again after a passing fault, so it must be harmless twice.

        If it is not, `done` looks for what an earlier try has stored, and what it finds stands for the lost reply.
        """
        return self._retrying(self._json, method, path, done, **request)

    def download(self, path: str, **query: Any) -> bytes:
        return self._retrying(self._attachment, "GET", path, None, params=given(query))

    def _retrying(
        self, read: Callable[[Any], Any], method: str, path: str, done: Callable[[], Any] | None, **request: Any
    ) -> Any:
        retries = _Retries(self, request.pop("patience", self.timeout))
        while True:
            try:
                return read(self._send(method, path, retries, **request))
            except _PassingError as fault:
                retries.wait(fault)
                if done and (found := done()):
                    return found
            except ConflictError:
                if retries.count and done and (found := done()):  # the earlier try was still under way
                    return found
                raise

    def _send(
        self, method: str, path: str, retries: "_Retries", *, seconds: float = math.inf, **request: Any
    ) -> httpx2.Response:
        """`seconds` shortens the wait for one reply, which leaves time to ask again."""
        seconds = min(seconds, retries.patience)
        timeout = httpx2.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS))
        try:
            reply = self._http.request(method, path, timeout=timeout, **request)
        except httpx2.RequestError as error:
            raise _PassingError(self._hidden(self._fault(error, seconds))) from None
        if reply.status_code in _PASSING:
            raise _PassingError(str(self._refusal(reply)), reply.headers.get("Retry-After", ""))
        if not reply.is_success:
            raise self._refusal(reply)
        self.reached = True
        return reply

    def _fault(self, error: httpx2.RequestError, seconds: float) -> str:
        cause = str(error).rstrip(".") or type(error).__name__
        if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
            return f"Cannot reach {self.url} ({cause}). Check the address, and that the server is running."
        if isinstance(error, httpx2.TimeoutException):
            return f"{self.url} did not reply within {seconds:g} seconds. If it needs longer, raise Client's timeout."
        return f"The connection to {self.url} broke ({cause})."

    def _refusal(self, reply: httpx2.Response) -> Exception:
        status = reply.status_code
        if reply.has_redirect_location:
            target = re.split(r"/api/v1/|\?", str(reply.url.join(reply.headers["Location"])))[0]
            return ServerError(
                self._hidden(f"{self.url} redirects to {target}, and the token is never sent on. ")
                + "If that is the server, use its address. If it is a sign-in page, let /api/ through the proxy."
            )
        try:
            problem = reply.json()
            detail, fields = self._hidden(problem["detail"]), dict(problem["fields"])
        except (ValueError, LookupError, TypeError, AttributeError):
            return self._not_the_api(reply)
        if status == 401:
            return AccessError(f"{self.url} refused the token. {detail} Make one on your account page.")
        asked = f"{reply.request.method} {reply.url.path}"
        # A route that exists says which methods it allows, also when what it names does not exist.
        if status == 405 or (status == 404 and "Allow" not in reply.headers):
            return ServerError(f"The server at {self.url} is older than this client, and lacks {asked}. Upgrade it.")
        if any("no such field" in str(each) for each in fields.values()):
            return ServerError(f"The server is older than this client, or an argument is misspelt. {asked}: {detail}")
        return _ERRORS[status](detail) if status in _ERRORS else ServerError(f"{self.url} failed ({status}): {detail}")

    def _json(self, reply: httpx2.Response) -> Any:
        try:
            found = reply.json()
        except ValueError:
            found = None
        if not isinstance(found, dict):
            raise self._not_the_api(reply)
        return found

    def _attachment(self, reply: httpx2.Response) -> bytes:
        if "attachment" not in reply.headers.get("Content-Disposition", ""):
            raise self._not_the_api(reply)
        return reply.content

    def _not_the_api(self, reply: httpx2.Response) -> ServerError:
        text = self._hidden(reply.content[:20_000].decode(errors="replace"))
        title = re.search(r"<title[^>]*>([^<]{1,100})", text, re.IGNORECASE)
        sent = "an HTML page" if text.lstrip().startswith("<") else "something else"
        sent += f", “{' '.join(title[1].split())}”," if title else ""
        advice = "Check that this is the address of the site's front page, and that no proxy answers in its place."
        if reply.status_code == 413:
            advice = "The upload is larger than the server, or a proxy before it, allows. Compress it with gzip."
        elif reply.status_code in _PASSING:
            advice = "A proxy may be answering for a server that is down or busy."
        return ServerError(f"{self.url} sent {sent} with status {reply.status_code}, not Kappadesk's API. {advice}")

    def _hidden(self, text: str) -> str:
        return text.replace(self._token, "[token]") if len(self._token) >= 8 else text


class _PassingError(Exception):
    def __init__(self, message: str, retry_after: str = "") -> None:
        super().__init__(message)
        self.retry_after = int(retry_after) if retry_after.isdecimal() else 0


class _Retries:
    def __init__(self, connection: Connection, patience: float) -> None:
        self.count, self.patience, self._deadline = 0, patience, time.monotonic() + patience
        self._most = math.inf if connection.reached else _TRIES_BEFORE_CONTACT
        self._waits = pauses(_FIRST_WAIT, _LONGEST_WAIT)

    def wait(self, fault: _PassingError) -> None:
        """Until the next try is due. Raises ServerError where there is to be none."""
        seconds = max(next(self._waits), fault.retry_after)
        self.count += 1
        if self.count >= self._most or time.monotonic() + seconds > self._deadline:
            raise ServerError(str(fault)) from None
        time.sleep(seconds)


def given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def pauses(seconds: float = 0.05, longest: float = 1) -> Iterator[float]:
    """Ever longer waits."""
    while True:
        yield seconds
        seconds = min(seconds * 2, longest)


def _checked_address(url: str) -> httpx2.URL:
    """The message does not quote it, since swapped arguments would make it the token."""
    try:
        address = httpx2.URL(url.strip())
    except (httpx2.InvalidURL, AttributeError, ValueError):
        address = httpx2.URL()
    if address.scheme not in ("http", "https") or not address.host or not 0 < (address.port or 1) < 2**16:
        raise InputError("The first argument must be the server's address, such as http://127.0.0.1:8000.")
    if address.userinfo or address.query or address.fragment:
        raise InputError("The server's address cannot hold a user name, a password, “?” or “#”.")
    return address


def _checked_token(token: str) -> str:
    token = token.strip().removeprefix("Token ") if isinstance(token, str) else ""
    if not token:
        raise AccessError("No token was given. Make one on your account page.")
    if not re.fullmatch(r"[!-~]+", token):
        raise AccessError("The token has a space, or a character that no token has. Copy it again.")
    return token
