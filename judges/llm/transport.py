"""One POST through the openai SDK. The key goes to the base URL only, and appears in nothing that comes back."""

import json
import re
import ssl
from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from judges.evaluators.base import JudgingError
from judges.llm.errors import FatalError, Rejection, TransientError, UnreachableError
from kappadesk.text.catalogue import _
from kappadesk.text.language import gettext
from kappadesk.text.storable import storable

LOOPBACK = ("localhost", "127.0.0.1", "::1")
_HEADERS = {"host", "accept", "accept-encoding", "connection", "content-length", "content-type", "user-agent"}
_CONNECT_SECONDS = 10
_HIDDEN = "[key]"
_SHORTEST_SECRET = 8  # shorter keys are placeholders such as "none", which a reply may use as a word


class Transport:
    def __init__(self, base_url: str, api_key: str, timeout: float) -> None:
        self._key = api_key.strip()
        self._timeout = timeout
        if not (self._key.isascii() and self._key.isprintable()):
            raise FatalError("The API key has a character that cannot be sent. Enter it again.")
        try:
            url = urlsplit(base_url.strip())
            usable = url.scheme in ("http", "https") and url.hostname and url.port != 0
        except ValueError:
            usable = False
        if not usable:
            raise FatalError("The base URL must be an http or https address, such as http://localhost:11434/v1.")
        self.address = self._hide_key(f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}")

        import openai

        # Loading the certificates takes as long as ten requests, and plain HTTP on this machine needs none.
        plain = url.scheme == "http" and url.hostname in LOOPBACK
        try:
            self._sdk = openai.OpenAI(
                base_url=base_url.strip(),
                api_key=self._key or "unused",
                timeout=openai.Timeout(timeout, connect=min(timeout, _CONNECT_SECONDS)),
                max_retries=0,
                http_client=openai.DefaultHttpxClient(
                    follow_redirects=False,
                    verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if plain else True,
                    trust_env=url.hostname not in LOOPBACK,  # proxies are for other machines
                    event_hooks={"request": [self._set_headers]},
                ),
            )
        except Exception as error:  # the HTTP library has errors of its own for bad addresses and proxies
            raise FatalError(f"{self.address} cannot be used: {self._hide_key(str(error))}") from None

    def close(self) -> None:
        self._sdk.close()

    def post(self, path: str, body: Mapping[str, Any]) -> dict[str, Any] | Rejection:
        import openai

        try:
            # Not `chat.completions.create`, which spends milliseconds converting types in both directions.
            text = self._sdk.post(path, body=body, cast_to=str)
        except openai.APIStatusError as error:
            return self._rejection(error.status_code, error.response.headers, error.response.text)
        except openai.APIConnectionError as error:
            raise self._connection_error(error, timed_out=isinstance(error, openai.APITimeoutError)) from None
        except UnicodeEncodeError:
            raise JudgingError(_("The text has a character that is not valid Unicode.")) from None
        try:
            data = json.loads(text)
        except (ValueError, RecursionError):
            data = None
        if not isinstance(data, dict):
            kind = gettext("an HTML page") if text.lstrip().startswith("<") else gettext("something else")
            raise JudgingError(
                gettext("%(address)s sent %(kind)s instead of the API's JSON. Check the base URL.")
                % {"address": self.address, "kind": kind}
            )
        if error_body := data.get("error"):  # gateways report an upstream failure with status 200
            code = error_body.get("code") if isinstance(error_body, dict) else None
            return self._rejection(code if isinstance(code, int) and 400 <= code < 600 else 502, {}, text)
        return data

    def hide_secret(self, text: str) -> str:
        """For a model's own words, which must otherwise stay as they are."""
        return text.replace(self._key, _HIDDEN) if len(self._key) >= _SHORTEST_SECRET else text

    def _hide_key(self, text: str) -> str:
        if len(self._key) >= _SHORTEST_SECRET:  # servers also echo the start of a key, or its ends around stars
            text = re.sub(rf"{re.escape(self._key[:_SHORTEST_SECRET])}[\w*.-]*", _HIDDEN, self.hide_secret(text))
        elif self._key:
            text = re.sub(rf"(?<![\w/.]){re.escape(self._key)}(?![\w/])", _HIDDEN, text)
        return re.sub(r"(?<![\w-])[\w-]*\*{3,}[\w-]*", _HIDDEN, text)

    def _set_headers(self, request: Any) -> None:
        # The SDK adds headers from OPENAI_* variables, which are not meant for every endpoint.
        for name in [name for name in request.headers if name.lower() not in _HEADERS]:
            del request.headers[name]
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"

    def _rejection(self, status: int, headers: Mapping[str, str], body: str) -> Rejection:
        rejection = Rejection.read(status, headers, body)
        return replace(rejection, message=storable(self._hide_key(rejection.message)[:4000]))

    def _connection_error(self, error: Exception, *, timed_out: bool) -> Exception:
        cause = error.__cause__ or error
        said = self._hide_key(str(cause)) or type(cause).__name__
        if type(cause).__name__ in ("ConnectError", "ConnectTimeout", "ProxyError"):
            return UnreachableError(
                gettext("Cannot reach %(address)s (%(cause)s). Check the base URL and the server.")
                % {"address": self.address, "cause": said}
            )
        if timed_out:
            return TransientError(
                gettext("The request timed out: no reply within %(seconds)s seconds.")
                % {"seconds": f"{self._timeout:g}"}
            )
        return TransientError(
            gettext("The connection to %(address)s broke (%(cause)s).") % {"address": self.address, "cause": said}
        )
