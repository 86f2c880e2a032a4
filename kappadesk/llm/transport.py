"""One POST through the openai SDK, within a deadline and a size limit.

The key goes to the base URL only, and appears in nothing that comes back. Requests run on an event loop, where they can
be cancelled: a blocking client times each read alone, so a server that trickles would hold it for ever.
"""

import atexit
import json
import re
from collections.abc import Mapping
from concurrent.futures import CancelledError
from contextlib import ExitStack
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from kappadesk.errors import JudgingError
from kappadesk.llm.addresses import is_http_address
from kappadesk.llm.errors import FatalError, Rejection, TransientError, UnreachableError, unwrapped
from kappadesk.text.language import gettext as _
from kappadesk.text.language import gettext_noop
from kappadesk.text.storable import storable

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
        if not is_http_address(base_url.strip()):
            raise FatalError("The base URL must be an http or https address, such as http://localhost:11434/v1.")
        url = urlsplit(base_url.strip())
        self.address = self._hide_key(f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}")

        import openai
        from anyio.from_thread import start_blocking_portal

        from kappadesk.llm.bounded import BoundedClient

        try:
            self._sdk = openai.AsyncOpenAI(
                base_url=base_url.strip(),
                api_key=self._key or "unused",
                timeout=openai.Timeout(None, connect=min(timeout / 2, _CONNECT_SECONDS)),
                max_retries=0,
                http_client=BoundedClient(base_url.strip(), event_hooks={"request": [self._set_headers]}),
            )
        except Exception as error:  # the HTTP library has errors of its own for bad addresses and proxies
            raise FatalError(f"{self.address} cannot be used: {self._hide_key(str(error))}") from None
        self._closed = False
        self._resources = ExitStack()
        self._loop = self._resources.enter_context(start_blocking_portal())
        self._resources.callback(self._loop.call, self._loop.stop, True)
        self._resources.callback(self._loop.call, self._sdk.close)
        atexit.register(self.close)  # an open event loop would keep the program from ending

    def close(self) -> None:
        """Requests that are under way end with a TransientError."""
        self._closed = True
        atexit.unregister(self.close)
        self._resources.close()

    def post(self, path: str, body: Mapping[str, Any]) -> dict[str, Any] | Rejection:
        import openai

        from kappadesk.llm.bounded import LARGEST_REPLY

        try:
            content = self._loop.call(self._send, path, body)
        except openai.APIStatusError as error:
            return self._rejection(error.status_code, error.response.headers, error.response.text)
        except openai.APIConnectionError as error:
            raise self._connection_error(error) from None
        except TimeoutError:
            message = _("The request timed out: no reply within %(seconds)s seconds.")
            raise TransientError(message % {"seconds": f"{self._timeout:g}"}) from None
        except UnicodeEncodeError:
            raise JudgingError(gettext_noop("The text has a character that is not valid Unicode.")) from None
        except (CancelledError, RuntimeError) as error:
            if not self._closed:
                raise
            raise self._connection_error(error) from None
        if len(content) > LARGEST_REPLY:
            raise JudgingError(_("The reply is larger than %(size)s MB.") % {"size": LARGEST_REPLY // 10**6})
        text = content.decode("utf-8-sig", "replace")
        if not text.strip():  # a busy server sends blank lines to keep the connection, and may then give up
            raise TransientError(_("The endpoint closed the connection without a reply."))
        try:
            data = json.loads(text)
        except (ValueError, RecursionError):
            data = None
        data = unwrapped(data)
        if not isinstance(data, dict):
            kind = _("an HTML page") if text.lstrip().startswith("<") else _("something else")
            raise JudgingError(
                _("%(address)s sent %(kind)s instead of the API's JSON. Check the base URL.")
                % {"address": self.address, "kind": kind}
            )
        if error_body := data.get("error"):  # gateways report an upstream failure with status 200
            code = error_body.get("code") if isinstance(error_body, dict) else None
            return self._rejection(code if isinstance(code, int) and 400 <= code < 600 else 502, {}, text)
        return data

    async def _send(self, path: str, body: Mapping[str, Any]) -> bytes:
        from anyio import fail_after

        with fail_after(self._timeout):
            # Not `chat.completions.create`, which spends milliseconds converting types in both directions.
            return await self._sdk.post(path, body=body, cast_to=bytes)

    def hide_secret(self, text: str) -> str:
        """For a model's own words, which must otherwise stay as they are."""
        return text.replace(self._key, _HIDDEN) if len(self._key) >= _SHORTEST_SECRET else text

    def _hide_key(self, text: str) -> str:
        if len(self._key) >= _SHORTEST_SECRET:  # servers also echo the start of a key, or its ends around stars
            text = re.sub(rf"{re.escape(self._key[:_SHORTEST_SECRET])}[\w*.-]*", _HIDDEN, self.hide_secret(text))
        elif self._key:
            text = re.sub(rf"(?<![\w/.]){re.escape(self._key)}(?![\w/])", _HIDDEN, text)
        return re.sub(r"(?<![\w-])[\w-]*\*{3,}[\w-]*", _HIDDEN, text)

    async def _set_headers(self, request: Any) -> None:
        # The SDK adds headers from OPENAI_* variables, which are not meant for every endpoint.
        for name in [name for name in request.headers if name.lower() not in _HEADERS]:
            del request.headers[name]
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"

    def _rejection(self, status: int, headers: Mapping[str, str], body: str) -> Rejection:
        rejection = Rejection.read(status, headers, body)
        return replace(rejection, message=storable(self._hide_key(rejection.message[:8000])[:4000]))

    def _connection_error(self, error: Exception) -> Exception:
        cause = error.__cause__ or error
        said = self._hide_key(str(cause)) or type(cause).__name__
        if type(cause).__name__ in ("ConnectError", "ConnectTimeout", "ProxyError"):
            return UnreachableError(
                _("Cannot reach %(address)s (%(cause)s). Check the base URL and the server.")
                % {"address": self.address, "cause": said}
            )
        return TransientError(
            _("The connection to %(address)s broke (%(cause)s).") % {"address": self.address, "cause": said}
        )
