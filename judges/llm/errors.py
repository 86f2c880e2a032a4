"""What can go wrong with a request, sorted by what the caller should do about it.

`JudgingError` fails one verdict. The two errors here are not kinds of it, so they pass through an evaluator.
"""

import json
import math
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

from judges.evaluators.base import JudgingError
from kappadesk.text.language import gettext


class TransientError(Exception):
    """The same request may work later: a rate limit, a server error or a time-out."""

    def __init__(self, message: str, *, retry_after: float | None = None, rate_limited: bool = False) -> None:
        super().__init__(message)
        self.retry_after = retry_after  # seconds, where the server named them
        self.rate_limited = rate_limited


class UnreachableError(TransientError):
    """No connection could be made."""


class FatalError(Exception):
    """No request will work until a person acts: a wrong key, URL or model, or a spent quota."""


_QUOTA = re.compile(
    r"insufficient.(quota|balance|credit|funds)|credit.balance|exceeded your current quota"
    r"|(spend(ing)?|usage|billing|hard).limit"
)
_WRONG_KEY = re.compile(r"(invalid|incorrect).api.key|api.key.(is.)?(not.valid|invalid)")
_UNKNOWN_MODEL = re.compile(
    r"model.not.(found|exist)|deploymentnotfound|(unknown|invalid|no such).model|model \S+ (does not exist|not found)"
)
_TOO_LONG = re.compile(
    r"context.(length|size|window)|maximum model length|(prompt|input) (is )?too long|too many (input )?tokens"
)
_CANNOT_EMBED = re.compile(r"not (support|allowed to generate) embedding|embeddings? operation does not work")
_FILTERED = re.compile(r"content.(filter|policy|management policy)|content exists risk")


@dataclass(frozen=True)
class Rejection:
    """A reply whose status is not 2xx."""

    status: int
    message: str = ""
    code: str = ""
    param: str = ""
    retry_after: float | None = None

    @classmethod
    def read(cls, status: int, headers: Mapping[str, str], body: str) -> "Rejection":
        if 300 <= status < 400:
            return cls(status, headers.get("location", "").partition("?")[0])
        try:
            data = json.loads(body)
        except (ValueError, RecursionError):
            data = "" if body.lstrip().startswith("<") else body
        error = data.get("error") or data if isinstance(data, dict) else data
        if not isinstance(error, dict):
            error = {"message": error}
        message = error.get("message") or error.get("detail") or ""
        code = f"{error.get('type') or ''} {error.get('code') or ''}".strip()
        return cls(status, str(message), code, str(error.get("param") or ""), _retry_after(headers))

    @property
    def text(self) -> str:
        return f"{self.code} {self.message}".casefold()

    @property
    def blames_the_prompt(self) -> bool:
        return self.status == 413 or bool(_TOO_LONG.search(self.text) or _FILTERED.search(self.text))

    @property
    def _detail(self) -> str:
        said = " ".join(self.message.split())[:300]
        return f"(HTTP {self.status}: {said})" if said else f"(HTTP {self.status})"

    def error(self, address: str, model: str) -> Exception:
        detail = self._detail
        if cause := self._fatal_cause(address, model):
            return FatalError(gettext("%(cause)s %(detail)s.") % {"cause": cause, "detail": detail})
        if self.status == 429:
            message = gettext("The endpoint's rate limit was reached %(detail)s.") % {"detail": detail}
            return TransientError(message, retry_after=self.retry_after, rate_limited=True)
        if _FILTERED.search(self.text):
            return JudgingError(
                gettext("The endpoint's content filter blocked the prompt %(detail)s.") % {"detail": detail}
            )
        if self.blames_the_prompt:
            return JudgingError(gettext("The prompt is too long for the model %(detail)s.") % {"detail": detail})
        if self.status >= 500 or self.status in (408, 409):
            return TransientError(
                gettext("The endpoint had a server error %(detail)s.") % {"detail": detail},
                retry_after=self.retry_after,
            )
        return JudgingError(gettext("The endpoint rejected the request %(detail)s.") % {"detail": detail})

    def embedding_error(self, address: str, model: str) -> Exception:
        if self.status == 501 or (self.status in (400, 403, 500) and _CANNOT_EMBED.search(self.text)):
            return FatalError(
                f"“{model}” gives no embeddings at this endpoint {self._detail}. "
                "Set the judge's “embedding_model” to one that does, or its “local_model”."
            )
        return self.error(address, model)

    def _fatal_cause(self, address: str, model: str) -> str:
        if self.status < 400:
            return gettext(
                "%(address)s redirects elsewhere, and a key is never sent on. Use the final address as the base URL"
            ) % {"address": address}
        if self.status == 402 or _QUOTA.search(self.text):
            return gettext("The account's quota or credit is used up")
        if self.status == 401 or _WRONG_KEY.search(self.text):
            return gettext("The endpoint refused the API key")
        if _UNKNOWN_MODEL.search(self.text) or (self.status == 404 and "model" in self.text):
            return gettext("The endpoint has no model named “%(model)s”") % {"model": model}
        if self.status == 403 and not self.blames_the_prompt:
            return gettext("The API key is not allowed to use “%(model)s” at this endpoint") % {"model": model}
        if self.status in (404, 405):
            return gettext("There is no such API at %(address)s. Check the base URL, which usually ends in /v1") % {
                "address": address
            }
        if self.status == 501:
            return gettext("The endpoint does not offer this kind of request")
        return ""


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        value = headers.get(name, "")
        try:
            seconds = float(value) * unit
        except ValueError:
            try:
                seconds = parsedate_to_datetime(value).timestamp() - time.time()
            except ValueError:
                continue
        if math.isfinite(seconds):
            return max(seconds, 0.0)
    return None
