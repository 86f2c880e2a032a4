"""The addresses of models' servers and of other services."""

import os
from urllib.parse import urlsplit

from kappadesk.errors import InputError
from kappadesk.text.language import gettext as _

LOOPBACK = ("localhost", "127.0.0.1", "::1")


def is_http_address(text: str) -> bool:
    try:
        url = urlsplit(text)
        usable = url.scheme in ("http", "https") and (url.hostname or "").encode("idna") and url.port != 0
    except ValueError:
        return False
    return bool(usable) and text.isprintable()


def checked_base_url(text: str) -> str:
    """In one spelling, so that addresses can be compared. A message never repeats it, as it may hold a secret."""
    text = text.strip()
    if not is_http_address(text) or " " in text or len(text) > 500:
        raise InputError(_("The base URL must be an http or https address, such as http://localhost:11434/v1."))
    url = urlsplit(text)
    if "@" in url.netloc or url.query or url.fragment:
        raise InputError(_("The base URL cannot hold a user name, a password, “?” or “#”. Give the key by itself."))
    return f"{url.scheme}://{url.netloc.lower()}{url.path.rstrip('/').removesuffix('/chat/completions')}"


def environment_url() -> str:
    """OPENAI_BASE_URL, or nothing if it is unset or is no address."""
    try:
        return checked_base_url(os.environ.get("OPENAI_BASE_URL", ""))
    except InputError:
        return ""
