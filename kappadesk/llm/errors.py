"""What can go wrong with a request, sorted by what the caller should do about it.

`JudgingError` fails one verdict. `TransientError` and `FatalError` are not kinds of it, so they pass through an
evaluator.
"""

import json
import math
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

from kappadesk.errors import JudgingError
from kappadesk.text.language import gettext as _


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


class TokenLimitError(JudgingError):
    """The prompt and the reply's token limit together exceed the model's context."""

    def __init__(self, message: str, room: int | None) -> None:
        super().__init__(message)
        self.room = room  # at most this many tokens are left for the reply, where the server gave figures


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
_NO_TOOLS = re.compile(r"not support (tool|function)|tool.?(choice|use|call)\S*.{0,20}(requires|not supported)|--jinja")
_FILTERED = re.compile(
    r"content.(filter|policy|management policy)|content exists risk|data.?inspection.?failed|input was flagged"
)
_NAMES_THE_REPLY = re.compile(r"max_(new_)?tokens|completion|output")
_CONTEXT_TOKENS = re.compile(r"context length (?:is|of) (?:only )?(\d{1,9})")
_PROMPT_TOKENS = re.compile(r"(\d{1,9}) (?:in the messages|in your prompt|input tokens|tokens from the input)")


@dataclass(frozen=True)
class Rejection:
    """A reply whose status is not 2xx."""

    status: int
    message: str = ""
    code: str = ""
    param: str = ""
    retry_after: float | None = None
    flagged: bool = False  # by a gateway's moderation of this one input
    per_minute: bool = False  # a rate limit, even if it is worded as a spent quota

    @classmethod
    def read(cls, status: int, headers: Mapping[str, str], body: str) -> "Rejection":
        if 300 <= status < 400:
            return cls(status, headers.get("location", "").partition("?")[0])
        try:
            data = unwrapped(json.loads(body))
        except (ValueError, RecursionError):
            data = "" if body.lstrip().startswith("<") else body
        error = data.get("error") or data if isinstance(data, dict) else data
        if not isinstance(error, dict):
            error = {"message": error}
        message = str(error.get("message") or error.get("detail") or "")
        code = f"{error.get('type') or ''} {error.get('code') or ''}".strip()
        details = str(error.get("details"))  # Gemini names the quota and the wait here
        delay = re.search(r"'retryDelay': '(\d{1,9}(?:\.\d+)?)s'", details)
        short_lived = (delay or "PerMinute" in details or "#token-limit" in message) and "PerDay" not in details
        metadata = error.get("metadata")
        return cls(
            status,
            message,
            code[:200],
            str(error.get("param") or "")[:200],
            float(delay[1]) if delay else _retry_after(headers),
            flagged=status == 403 and isinstance(metadata, dict) and bool(metadata.get("reasons")),
            per_minute=status == 429 and bool(short_lived),
        )

    @property
    def text(self) -> str:
        return f"{self.code} {self.message}".casefold()

    @property
    def blames_the_prompt(self) -> bool:
        return self._filtered or self._too_long

    @property
    def _filtered(self) -> bool:
        return self.flagged or bool(_FILTERED.search(self.text))

    @property
    def _too_long(self) -> bool:
        if self.status == 429:  # one request is over a whole minute's allowance, so waiting cannot help
            return "request too large" in self.text
        return self.status == 413 or bool(_TOO_LONG.search(self.text))

    @property
    def _detail(self) -> str:
        said = " ".join(self.message.split())[:300]
        return f"(HTTP {self.status}: {said})" if said else f"(HTTP {self.status})"

    def error(self, address: str, model: str) -> Exception:
        detail = self._detail
        if not (self.flagged or self.per_minute) and (cause := self._fatal_cause(address, model)):
            return FatalError(_("%(cause)s %(detail)s.") % {"cause": cause, "detail": detail})
        if self.status == 429 and not self._too_long:
            message = _("The endpoint's rate limit was reached %(detail)s.") % {"detail": detail}
            return TransientError(message, retry_after=self.retry_after, rate_limited=True)
        if self._filtered:
            return JudgingError(_("The endpoint's content filter blocked the prompt %(detail)s.") % {"detail": detail})
        if self._too_long:
            message = _("The prompt is too long for the model %(detail)s.") % {"detail": detail}
            if self.status in (413, 429) or not _NAMES_THE_REPLY.search(self.text):
                return JudgingError(message)
            context, prompt = _CONTEXT_TOKENS.search(self.text), _PROMPT_TOKENS.search(self.text)
            return TokenLimitError(message, int(context[1]) - int(prompt[1]) if context and prompt else None)
        if self.status >= 500 or self.status in (408, 409):
            return TransientError(
                _("The endpoint had a server error %(detail)s.") % {"detail": detail},
                retry_after=self.retry_after,
            )
        return JudgingError(_("The endpoint rejected the request %(detail)s.") % {"detail": detail})

    def tools_error(self, model: str) -> Exception | None:
        """For a request that offered tools, if the server says that it cannot use any."""
        message = _("“%(model)s” cannot call tools at this endpoint %(detail)s.")
        return FatalError(message % {"model": model, "detail": self._detail}) if _NO_TOOLS.search(self.text) else None

    def probe_error(self, address: str, model: str) -> Exception:
        """For the rejection of a trivial request, which shows that no other will work."""
        error = self.error(address, model)
        message = _("The endpoint rejects even the plainest request %(detail)s.") % {"detail": self._detail}
        return FatalError(message) if isinstance(error, JudgingError) else error

    def embedding_error(self, address: str, model: str) -> Exception:
        if self.status == 501 or (self.status in (400, 403, 500) and _CANNOT_EMBED.search(self.text)):
            return FatalError(
                f"“{model}” gives no embeddings at this endpoint {self._detail}. "
                "Set the judge's “embedding_model” to one that does, or its “local_model”."
            )
        return self.error(address, model)

    def _fatal_cause(self, address: str, model: str) -> str:
        if self.status < 400:
            return _(
                "%(address)s redirects elsewhere, and a key is never sent on. Use the final address as the base URL"
            ) % {"address": address}
        if self.status == 402 or _QUOTA.search(self.text):
            return _("The account's quota or credit is used up")
        if self.status == 401 or _WRONG_KEY.search(self.text):
            return _("The endpoint refused the API key")
        if _UNKNOWN_MODEL.search(self.text) or (self.status == 404 and "model" in self.text):
            return _("The endpoint has no model named “%(model)s”") % {"model": model}
        if self.status == 403 and not self.blames_the_prompt:
            return _("The API key is not allowed to use “%(model)s” at this endpoint") % {"model": model}
        if self.status in (404, 405):
            return _("There is no such API at %(address)s. Check the base URL, which usually ends in /v1") % {
                "address": address
            }
        if self.status == 501:
            return _("The endpoint does not offer this kind of request")
        return ""


def unwrapped(data: Any) -> Any:
    """An error without the list that Gemini puts around it."""
    return data[0] if isinstance(data, list) and data and isinstance(data[0], dict) and "error" in data[0] else data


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
