"""The servers that models run on. Only the administrator, or someone at the command line, may set them."""

import json
import math
import os
import socket
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies

from django.db import IntegrityError, transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from annotate.accounts import audit
from annotate.models import User
from judges.models import Endpoint, Run, Verdict
from kappadesk.errors import ConflictError, InputError, NotFoundError
from kappadesk.llm.addresses import LOOPBACK
from kappadesk.llm.addresses import checked_base_url as checked_base_url
from kappadesk.llm.addresses import environment_url as environment_url
from kappadesk.llm.capabilities import OWN_FIELDS, Capabilities
from kappadesk.llm.connection import Connection, check_connection
from kappadesk.text.storable import storable

# The least and the most that each number may be.
LIMITS: dict[str, tuple[float, float]] = {
    "concurrency": (1, 512),
    "requests_per_minute": (1, 1_000_000),
    "timeout_seconds": (1, 3600),
    "input_price": (0, 1_000_000),
    "output_price": (0, 1_000_000),
    "spending_cap": (0, 1_000_000_000),
}
LONGEST_EXTRA_BODY = 4000  # characters of JSON
_MOVED = gettext_noop("The administrator changed the endpoint's address.")
DELETED = gettext_noop("The administrator deleted the endpoint.")


def find_endpoint(name: str) -> Endpoint:
    if endpoint := Endpoint.objects.filter(name=storable(name.strip())).first():
        return endpoint
    known = ", ".join(Endpoint.objects.order_by("name").values_list("name", flat=True)) or "–"
    raise NotFoundError(
        _("There is no endpoint “%(name)s”. The endpoints are: %(names)s.") % {"name": name, "names": known}
    )


def save_endpoint(endpoint: Endpoint | None, by: User | None, *, api_key: str | None = None, **fields: Any) -> Endpoint:
    """`fields` are name, base_url, extra_body and the LIMITS. Without `api_key`, only a new address drops the key."""
    if unknown := fields.keys() - LIMITS.keys() - {"name", "base_url", "extra_body", "is_service", "service"}:
        raise InputError(_("“%(name)s” is not a setting that can be changed.") % {"name": min(unknown)})
    try:
        with transaction.atomic():
            saved = Endpoint.every_kind.select_for_update(no_key=True).get(pk=endpoint.pk) if endpoint else Endpoint()
            address, extra_body = saved.base_url, saved.extra_body
            vars(saved).update(fields, automatic=saved.automatic and by is None)
            saved.name = storable(saved.name).strip()
            saved.base_url = saved.base_url if saved.is_service else checked_base_url(saved.base_url)
            if endpoint and saved.base_url != address:
                saved.api_key, saved.capabilities, saved.next_request_at = "", {}, timezone.now()
                _pause_runs(saved, _MOVED)
            if endpoint and (saved.base_url, saved.extra_body) != (address, extra_body):
                saved.revision += Verdict.objects.filter(version__endpoint=saved).exists()
            if api_key is not None:
                saved.api_key = checked_key(api_key)
            _check(saved)
            saved.save()
            audit.record(by, None, "endpoint-saved", name=saved.name, base_url=saved.base_url)
    except IntegrityError:
        raise ConflictError(_("There is already an endpoint “%(name)s”.") % {"name": saved.name}) from None
    return saved


def delete_endpoint(endpoint: Endpoint, by: User | None) -> None:
    """Its verdicts stay. Its judges need a new version before they can run again."""
    with transaction.atomic():
        audit.record(by, None, "endpoint-deleted", name=endpoint.name, base_url=endpoint.base_url)
        Endpoint.every_kind.select_for_update().filter(pk=endpoint.pk).first()  # first, as a run's turn locks it
        _pause_runs(endpoint, DELETED)
        endpoint.delete()


def endpoint_at(base_url: str) -> Endpoint:
    """The endpoint with this address, made without a key if there is none."""
    address = checked_base_url(base_url)
    return Endpoint.objects.filter(base_url=address).order_by("pk").first() or add_automatic(address)


def add_automatic(address: str, **fields: Any) -> Endpoint:
    """For a command, and named after the address."""
    name = address.split("://", 1)[-1][:500]
    while Endpoint.every_kind.filter(name=name).exists():
        name += "′"
    return Endpoint.every_kind.get_or_create(name=name, base_url=address, defaults={"automatic": True, **fields})[0]


def checked_key(key: str) -> str:
    key = key.strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(_("The API key has a character that cannot be sent. Enter it again."))
    return key


def key_for(endpoint: Endpoint) -> str:
    """Its own key, or else OPENAI_API_KEY if OPENAI_BASE_URL names this very address."""
    if endpoint.api_key or environment_url() != endpoint.base_url:
        return endpoint.api_key
    return os.environ.get("OPENAI_API_KEY", "")


def model_label(endpoint: Endpoint | None, reported: str) -> str:
    """What a verdict records as its model.

    A new address or extra body may put another model behind the same name, so the endpoint's revision is added.
    """
    if reported and endpoint and endpoint.revision > 1:
        return f"{reported} (endpoint revision {endpoint.revision})"
    return reported


def cost_of(endpoint: Endpoint | None, input_tokens: float, output_tokens: float) -> float | None:
    if endpoint is None or endpoint.input_price is None or endpoint.output_price is None:
        return None
    return (input_tokens * endpoint.input_price + output_tokens * endpoint.output_price) / 1e6


def try_endpoint(endpoint: Endpoint, model: str = "", embedding_model: str = "") -> Connection:
    """Sends one small request for each model. What it learns replaces what earlier runs had found."""
    model, embedding_model = storable(model).strip(), storable(embedding_model).strip()
    if not (model or embedding_model):
        raise InputError(_("Name a model to test the connection with."))
    timeout = min(endpoint.timeout_seconds, 60)
    options: dict[str, Any] = {"embedding_model": embedding_model, "extra_body": endpoint.extra_body}
    found = check_connection(endpoint.base_url, key_for(endpoint), model, timeout=timeout, **options)
    if found.capabilities:
        with transaction.atomic():
            same = Endpoint.objects.filter(pk=endpoint.pk, base_url=endpoint.base_url)
            for stored in same.select_for_update(no_key=True):
                same.update(capabilities={**stored.capabilities, model: found.capabilities.to_json()})
    return found


def capabilities_of(endpoint: Endpoint, model: str) -> Capabilities:
    return Capabilities.from_json(endpoint.capabilities.get(model))


def why_unreachable(base_url: str) -> str:
    """Opens a connection and sends nothing. Empty if that works, or if a proxy stands between."""
    url = urlsplit(base_url)
    if url.hostname not in LOOPBACK and getproxies().keys() & {url.scheme, "all"}:
        return ""
    try:
        socket.create_connection((url.hostname, url.port or (443 if url.scheme == "https" else 80)), timeout=10).close()
    except OSError as error:
        return f"Cannot reach {base_url} ({error.strerror or error}). Check the base URL and the server."
    return ""


def check_number(name: str, value: float) -> None:
    least, most = LIMITS[name]
    if not (math.isfinite(value) and least <= value <= most):
        raise InputError(
            _("%(name)s must be from %(least)s to %(most)s.")
            % {"name": name.replace("_", " "), "least": least, "most": most}
        )


def _check(endpoint: Endpoint) -> None:
    if not 0 < len(endpoint.name) <= 520:
        raise InputError(_("An endpoint needs a short name."))
    for name in LIMITS:
        if (value := getattr(endpoint, name)) is not None:
            check_number(name, value)
    _check_extra_body(endpoint.extra_body)
    if (endpoint.input_price is None) != (endpoint.output_price is None):
        raise InputError(_("Give both prices, or neither. A price may be 0."))
    if endpoint.spending_cap is not None and not endpoint.has_prices:
        raise InputError(_("A spending cap needs the endpoint's prices."))


def _check_extra_body(body: Any) -> None:
    try:
        text = json.dumps(body, allow_nan=False, ensure_ascii=False)
    except (ValueError, RecursionError):
        text = ""
    storable_text = storable(text) == text and "\\u0000" not in text
    if not (isinstance(body, dict) and 0 < len(text) <= LONGEST_EXTRA_BODY and storable_text):
        message = _("The extra request body must be a JSON object of up to %(most)s characters.")
        raise InputError(message % {"most": LONGEST_EXTRA_BODY})
    if taken := OWN_FIELDS & body.keys():
        message = _("The extra request body cannot set “%(name)s”: Kappadesk decides it.")
        raise InputError(message % {"name": min(taken)})


def _pause_runs(endpoint: Endpoint, cause: str) -> None:
    endpoint.runs.filter(state=Run.State.RUNNING).update(state=Run.State.PAUSED, cause=cause)
