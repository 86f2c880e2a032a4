"""Encrypts a value under the server's secret key and something that only one browser knows."""

import base64
import json
from typing import Any

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac


def encrypt(value: Any, known_to_browser: str) -> str:
    return _cipher(known_to_browser).encrypt(json.dumps(value).encode()).decode()


def decrypt(text: str, known_to_browser: str, max_seconds: int | None = None) -> Any:
    """None if the text is damaged, too old, or was made for another browser."""
    try:
        return json.loads(_cipher(known_to_browser).decrypt(text.encode(errors="replace"), max_seconds))
    except InvalidToken:
        return None


def _cipher(known_to_browser: str) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(salted_hmac(__name__, known_to_browser, algorithm="sha256").digest()))
