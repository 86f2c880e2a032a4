"""Requests to a user's own HTTP service, within a deadline and a size limit. No redirect leads to another server."""

from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

from anyio import fail_after
from anyio.from_thread import start_blocking_portal

_MOST_REDIRECTS = 3


class SameOriginClient:
    """A run's threads share one."""

    def __init__(self, address: str, timeout: float) -> None:
        from kappadesk.llm.bounded import BoundedClient

        self.timeout = timeout
        self._http = BoundedClient(address, timeout=None)
        self._resources = ExitStack()
        self._loop = self._resources.enter_context(start_blocking_portal())
        self._resources.callback(self._loop.call, self._loop.stop, True)
        self._resources.callback(self._loop.call, self._http.aclose)

    def close(self) -> None:
        self._resources.close()

    def send(self, method: str, url: str, headers: Mapping[str, str], body: bytes | None) -> Any:
        """The response, which may be a redirect that was not followed. Raises TimeoutError, or the HTTP library's."""
        return self._loop.call(self._send, method, url, headers, body)

    async def _send(self, method: str, url: str, headers: Mapping[str, str], body: bytes | None) -> Any:
        with fail_after(self.timeout):
            for _redirect in range(1 + _MOST_REDIRECTS):
                self._http.cookies.clear()  # a session would carry one question over into the next
                request = self._http.build_request(method, url, headers=headers, content=body)
                if body is not None:
                    request.headers.setdefault("Content-Type", "application/json")
                response = await self._http.send(request)
                if not (response.has_redirect_location and (method == "GET" or response.status_code in (307, 308))):
                    break
                onward = request.url.join(response.headers["Location"])
                if (onward.scheme, onward.netloc) != (request.url.scheme, request.url.netloc):
                    break
                url = str(onward)
        return response


def failed_to_connect(error: Exception) -> bool:
    return type(error).__name__ in ("ConnectError", "ProxyError")
