"""Tries an endpoint with one small verdict, and says what works."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from kappadesk.errors import JudgingError
from kappadesk.evaluators.asking import YES_OR_NO, record
from kappadesk.llm.capabilities import Capabilities
from kappadesk.llm.client import Client
from kappadesk.llm.errors import FatalError, TransientError
from kappadesk.llm.model import RecordingModel

_SCHEMA = record(verdict=YES_OR_NO)


@dataclass(frozen=True)
class Connection:
    chat: bool | None = None  # None: not tried
    chat_problem: str = ""
    capabilities: Capabilities | None = None  # where the chat model answered
    confidence: bool = False  # log-probabilities came back and could be read
    reported_model: str = ""
    latency_ms: int | None = None
    embeddings: bool | None = None  # None: not tried
    embeddings_problem: str = ""
    dimensions: int | None = None

    @property
    def ok(self) -> bool:
        tried = [works for works in (self.chat, self.embeddings) if works is not None]
        return bool(tried) and all(tried)


def check_connection(
    base_url: str,
    api_key: str,
    model: str = "",
    *,
    embedding_model: str = "",
    timeout: float = 30,
    extra_body: Mapping[str, Any] | None = None,
) -> Connection:
    """Never raises: a problem is part of the result."""
    found: dict = {}
    if model:
        try:
            with Client(base_url, api_key, model, timeout=timeout, extra_body=extra_body) as client:
                recorder = RecordingModel(client)
                reply = recorder.ask("Answer the question.", "Is ice colder than steam?", _SCHEMA, choice="verdict")
            call = recorder.calls[-1]
            found.update(chat=True, capabilities=client.capabilities, confidence=reply.confidence is not None)
            found.update(reported_model=call.model, latency_ms=call.latency_ms)
        except (JudgingError, TransientError, FatalError) as error:
            found.update(chat=False, chat_problem=str(error))
    if embedding_model:
        try:
            with Client(base_url, api_key, embedding_model, timeout=timeout) as client:
                found.update(embeddings=True, dimensions=len(RecordingModel(embedder=client).embed(["ice"])[0]))
        except (JudgingError, TransientError, FatalError) as error:
            found.update(embeddings=False, embeddings_problem=str(error))
    return Connection(**found)
