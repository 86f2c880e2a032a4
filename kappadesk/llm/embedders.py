"""Where a judge's embeddings come from: a model at its endpoint, or one in this process."""

from collections.abc import Mapping
from typing import Any

from kappadesk.errors import InputError
from kappadesk.evaluators.base import Evaluator
from kappadesk.llm import local
from kappadesk.llm.client import DEFAULT_TIMEOUT, Client
from kappadesk.llm.errors import FatalError


def with_embedding_model(evaluator: Evaluator, settings: Mapping[str, Any], model: str) -> dict[str, Any]:
    """The settings of a new judge version, naming its source of embeddings, so that later installs never change it.

    `model` is the judge's model at its endpoint, if it has one.
    """
    settings = dict(settings)
    at_endpoint = settings.get("embedding_model") or (model and not evaluator.chat_calls)
    if evaluator.embeds and at_endpoint and settings.get("local_model"):
        raise InputError("Take embeddings from a model at the endpoint or from “local_model”, not both.")
    if evaluator.embeds and not (settings.get("embedding_model") or settings.get("local_model")):
        if model and not (evaluator.chat_calls and local.is_installed()):
            settings["embedding_model"] = model
        else:
            settings["local_model"] = local.DEFAULT_EMBEDDING_MODEL
    if (evaluator.local or settings.get("local_model")) and not local.is_installed():
        raise InputError(local.MISSING_EXTRA + (" Or choose an endpoint and a model." if evaluator.embeds else ""))
    return settings


def open_embedder(
    settings: Mapping[str, Any], base_url: str = "", api_key: str = "", *, timeout: float = DEFAULT_TIMEOUT
) -> Client | local.LocalEmbedder:
    """Close it after the run."""
    if not settings.get("embedding_model"):
        return local.LocalEmbedder(settings.get("local_model", ""))
    if not base_url:
        raise FatalError(f"The embedding model “{settings['embedding_model']}” needs an endpoint.")
    return Client(base_url, api_key, settings["embedding_model"], timeout=timeout)
