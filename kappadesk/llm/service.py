"""Asks a user's HTTP service a question, within a deadline and a size limit. No secret is in what comes back."""

import json
import re
import time
from collections.abc import Mapping
from string import Template
from typing import Any
from urllib.parse import quote

import jmespath

from kappadesk.errors import JudgingError, NotApplicableError
from kappadesk.functions.roles import SystemReply, reply_of
from kappadesk.llm.errors import FatalError, Rejection, TransientError, UnreachableError
from kappadesk.llm.same_origin import SameOriginClient, failed_to_connect
from kappadesk.llm.service_file import ServiceFile
from kappadesk.text.language import gettext_noop as _
from kappadesk.text.replies import excerpt

_SHORTEST_SECRET = 8  # in an answer. A shorter value, such as a port or a language, may be one of its words


class Service:
    """A run's threads share one. Raises InputError for a variable that the environment lacks."""

    def __init__(self, file: ServiceFile, environment: Mapping[str, str], timeout: float) -> None:
        self._file, self._secrets = file, file.secrets_in(environment)
        self._http = SameOriginClient(Template(file.url).safe_substitute(self._secrets), timeout)

    def close(self) -> None:
        self._http.close()

    def __call__(self, row: Mapping[str, Any]) -> SystemReply:
        """Raises JudgingError, TransientError or FatalError, as a model's client does."""
        try:
            url, body = self._file.filled_url(row, self._secrets), self._file.filled_body(row, self._secrets)
        except NotApplicableError as error:
            raise JudgingError(str(error)) from None
        method = self._file.method or ("GET" if body is None else "POST")
        started = time.perf_counter()
        try:
            response = self._http.send(method, url, self._file.filled_headers(self._secrets), body)
        except TimeoutError:
            raise TransientError(f"The request timed out: no reply within {self._http.timeout:g} seconds.") from None
        except Exception as error:  # the HTTP library's own, whose text may hold the URL
            cause = self._hide(str(error)) or type(error).__name__
            if failed_to_connect(error):
                raise UnreachableError(f"Cannot reach {self._file.address} ({cause}).") from None
            raise TransientError(f"The connection to the service broke ({cause}).") from None
        latency_ms = (time.perf_counter() - started) * 1000
        if not response.is_success:
            raise self._refusal(response)
        return reply_of(self._read(response), latency_ms)

    def _refusal(self, response: Any) -> Exception:
        status = response.status_code
        if status < 400:
            return FatalError(f"The service redirects elsewhere (HTTP {status}). Use the final address as its URL.")
        said = excerpt(self._hide(response.text))
        message = f"The service replied with HTTP {status}" + (f": {said}" if said else ".")
        if status >= 500 or status in (408, 429):
            retry_after = Rejection.read(status, response.headers, "").retry_after
            return TransientError(message, retry_after=retry_after, rate_limited=status == 429)
        return FatalError(message) if status in (401, 405) else JudgingError(message)

    def _read(self, response: Any) -> dict[str, Any]:
        from kappadesk.llm.bounded import LARGEST_REPLY

        if len(response.content) > LARGEST_REPLY:
            raise JudgingError(_("The reply is larger than %(size)s MB.") % {"size": LARGEST_REPLY // 10**6})
        try:
            data = self._cleaned(json.loads(response.text.removeprefix("\ufeff")))
        except (ValueError, RecursionError):
            raise JudgingError(
                _("The service's reply is not JSON: “%(reply)s”") % {"reply": excerpt(self._hide(response.text))}
            ) from None
        try:
            answer = jmespath.search(self._file.answer, data)
            contexts = jmespath.search(self._file.contexts, data) if self._file.contexts else None
        except jmespath.exceptions.JMESPathError as error:
            raise JudgingError(
                _("The service's reply cannot be read: %(error)s") % {"error": excerpt(self._hide(str(error)))}
            ) from None
        if type(answer) not in (str, int, float):
            reply = excerpt(self._hide(response.text))
            raise JudgingError(
                _("The service's reply has no text at “%(path)s”: %(reply)s")
                % {"path": self._file.answer, "reply": reply}
            )
        return {"answer": str(answer), "contexts": contexts}

    def _cleaned(self, data: Any) -> Any:
        if isinstance(data, dict):
            return {self._cleaned(key): self._cleaned(each) for key, each in data.items()}
        if isinstance(data, list):
            return list(map(self._cleaned, data))
        return self._hide(data, _SHORTEST_SECRET) if isinstance(data, str) else data

    def _hide(self, text: str, shortest: int = 0) -> str:
        """Puts `${NAME}` back, also where the service echoes a value inside a URL or JSON."""
        names = {
            spelling: name
            for name, value in self._secrets.items()
            for spelling in (value, quote(value, safe=""), json.dumps(value)[1:-1], value.replace("/", "\\/"))
            if len(value) >= shortest
        }
        longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
        return re.sub(longest_first, lambda found: f"${{{names[found[0]]}}}", text) if names else text
