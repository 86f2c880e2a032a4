"""Calls a service's operations for a model. Every call goes to the server that gave the description."""

import json
from collections.abc import Sequence
from contextlib import closing, suppress
from typing import Any
from urllib.parse import urlsplit

from kappadesk.errors import InputError
from kappadesk.llm.addresses import is_http_address
from kappadesk.llm.errors import UnreachableError
from kappadesk.llm.same_origin import SameOriginClient, failed_to_connect
from kappadesk.llm.tools.openapi import Operation, choose, read_operations
from kappadesk.text.language import gettext as _
from kappadesk.text.storable import storable

USUAL_TIMEOUT = 30.0
_HEADERS = {"Accept": "application/json"}


def checked_url(text: str) -> str:
    """Managers see the address, so it can hold no secret."""
    url = text.strip()
    if not is_http_address(url) or len(url) > 500 or set(url) & set(" @?#"):
        message = _("Give the description's address, such as http://localhost:8000/openapi.json, without “@” or “?”.")
        raise InputError(message)
    return url


def fetch_operations(url: str) -> list[Operation]:
    with closing(SameOriginClient(url := checked_url(url), USUAL_TIMEOUT)) as http:
        try:
            response = http.send("GET", url, _HEADERS, None)
        except Exception as error:  # the HTTP library's own
            raise InputError(_unreachable(url, error)) from None
    if not response.is_success:
        message = _("%(url)s replied with HTTP %(status)s, and no description.")
        raise InputError(message % {"url": url, "status": response.status_code})
    return read_operations(_parsed(response.content), url)


class Toolbox:
    """A run's threads share one. Raises InputError if the service does not describe the wanted operations."""

    def __init__(self, url: str, wanted: Sequence[str] = (), timeout: float = USUAL_TIMEOUT) -> None:
        self.url = checked_url(url)
        self.operations = {each.name: each for each in choose(fetch_operations(self.url), wanted)}
        self._origin = "{}://{}".format(*urlsplit(self.url)[:2])
        self._http = SameOriginClient(self.url, timeout)

    def close(self) -> None:
        self._http.close()

    def call(self, name: str, arguments: Any) -> str:
        """The result, or an error that the model can act on. A service that is down is no result, and raises."""
        if name not in self.operations:
            return f"Error: There is no tool “{name}”."
        if not isinstance(arguments, dict):
            return "Error: The arguments must be a JSON object."
        try:
            target, body = self.operations[name].request(arguments)
        except ValueError as error:
            return f"Error: {error}"
        try:
            response = self._http.send(self.operations[name].method, self._origin + target, _HEADERS, body)
        except TimeoutError:
            return f"Error: No reply within {self._http.timeout:g} seconds."
        except Exception as error:  # the HTTP library's own
            if failed_to_connect(error):
                raise UnreachableError(_unreachable(self._origin, error)) from None
            return f"Error: The request failed ({str(error) or type(error).__name__})."
        if 300 <= response.status_code < 400:
            return f"Error: The service redirects elsewhere (HTTP {response.status_code}), which is not followed."
        data = _parsed(response.content)
        text = response.text.strip() if data is None else json.dumps(data, ensure_ascii=False)  # no \u escapes
        return text if response.is_success else f"Error: HTTP {response.status_code}. {text}".strip()


def _parsed(content: bytes) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(content)
    return None


def _unreachable(address: str, error: Exception) -> str:
    cause = storable(str(error)) or type(error).__name__
    return _("Cannot reach the tools at %(address)s (%(cause)s).") % {"address": address, "cause": cause}
