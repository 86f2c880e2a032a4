"""Where a command sends OPENAI_API_KEY. The key itself is never stored."""

import os
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.utils.crypto import salted_hmac

from judges.models import Endpoint
from judges.versions import endpoints
from kappadesk.home import private_file


def may_go_to(endpoint: Endpoint, key: str, *, named: bool) -> bool:
    """To OPENAI_BASE_URL. Where that is unset, to an address that a command names now, or named with this very key."""
    if os.environ.get("OPENAI_BASE_URL"):
        return endpoints.environment_url() == endpoint.base_url
    return named or (not endpoint.api_key and _fingerprint(endpoint.base_url, key) in _pairs())


def note_pair(address: str, key: str) -> None:
    if (pair := _fingerprint(address, key)) not in _pairs():
        with suppress(OSError), private_file(_path()).open("a") as file:
            print(pair, file=file)


def _pairs() -> list[str]:
    try:
        return _path().read_text(errors="replace").split()
    except OSError:
        return []


def _fingerprint(address: str, key: str) -> str:
    return salted_hmac("lent key", ascii([address, key]), algorithm="sha256").hexdigest()


def _path() -> Path:
    return settings.HOME / "key-fingerprints"
