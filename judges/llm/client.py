"""One model at one OpenAI-compatible endpoint. A run's threads share one client."""

import math
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from judges.evaluators.base import JudgingError
from judges.llm.capabilities import Capabilities, ChatRequest, blamed_capability
from judges.llm.errors import Rejection, TransientError
from judges.llm.transport import Transport
from kappadesk.text.catalogue import _
from kappadesk.text.storable import storable
from kappadesk.text.tokens import estimate_tokens, fewest_tokens

DEFAULT_TIMEOUT = 120.0
_EMBEDDING_BATCH = 32
_MOST_TOKENS = 10**9  # a larger count is the server's mistake
_BROKEN_OFF = ("error", "abort", "insufficient_system_resource")  # from gateways, vLLM and DeepSeek


@dataclass
class Call:
    """A request that the model answered, and that was therefore paid for."""

    mode: str  # json_schema, json_object, text or embeddings
    model: str  # as the server reports it
    prompt_tokens: int = 0
    completion_tokens: int = 0
    tokens_estimated: bool = False  # the server sent no counts
    latency_ms: int = 0
    reply: str = ""
    finish_reason: str = ""


@dataclass
class Log:
    """The calls made for one verdict. `before_request` may wait, or raise to stop."""

    before_request: Callable[[], None] | None = None
    calls: list[Call] = field(default_factory=list)


@dataclass(frozen=True)
class Completion:
    text: str
    cut_off: bool
    logprobs: Sequence[Any]


class Client:
    def __init__(
        self,
        base_url: str,
        api_key: str,
        model: str,
        *,
        timeout: float = DEFAULT_TIMEOUT,
        capabilities: Capabilities | None = None,
    ) -> None:
        self.model = model
        self.capabilities = capabilities or Capabilities()
        self._transport = Transport(base_url, api_key, timeout)
        self._lock = threading.Lock()
        self._has_answered = False

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._transport.close()

    def learn(self, capabilities: Capabilities) -> None:
        with self._lock:
            self.capabilities = self.capabilities.merge(capabilities)

    def chat(self, request: ChatRequest, log: Log) -> Completion:
        """Sends the request, and again without whatever the server turns out not to accept."""
        can = self.capabilities
        unexplained: Exception | None = None
        while True:
            data, latency_ms = self._post("/chat/completions", request.body(self.model, can), log)
            if not isinstance(data, Rejection):
                break
            used = request.uses(can)
            error = data.error(self._transport.address, self.model)
            if blamed := blamed_capability(data, used):
                can = can.without(blamed)
                if unexplained is None:
                    self.learn(can)
                can = can.merge(self.capabilities)
            elif not isinstance(error, JudgingError) or data.blames_the_prompt:
                raise error
            elif used and not self._has_answered:
                # The server does not say what it dislikes. Guesses are kept only once one has worked.
                unexplained = unexplained or error
                can = can.without(used[0])
            else:
                raise unexplained or error
        self.learn(can)
        self._has_answered = True
        call = Call(can.mode if request.schema else "text", self._reported_model(data), latency_ms=latency_ms)
        log.calls.append(call)
        return self._read_completion(data, "\n".join(message["content"] for message in request.messages), call)

    def embed(self, texts: Sequence[str], log: Log) -> list[list[float]]:
        vectors: list[list[float]] = []
        for start in range(0, len(texts), _EMBEDDING_BATCH):
            batch = list(texts[start : start + _EMBEDDING_BATCH])
            body = {"model": self.model, "input": batch, "encoding_format": "float"}
            data, latency_ms = self._post("/embeddings", body, log)
            if isinstance(data, Rejection):
                raise data.embedding_error(self._transport.address, self.model)
            call = Call("embeddings", self._reported_model(data), latency_ms=latency_ms)
            _count_tokens(call, data, " ".join(batch))
            log.calls.append(call)
            vectors.extend(_read_vectors(data, len(batch)))
        return vectors

    def _post(self, path: str, body: Mapping[str, Any], log: Log) -> tuple[dict[str, Any] | Rejection, int]:
        if log.before_request:
            log.before_request()
        start = time.perf_counter()
        data = self._transport.post(path, body)
        return data, round(1000 * (time.perf_counter() - start))

    def _text(self, value: Any) -> str:
        if isinstance(value, list):  # content in parts
            value = "".join(str(part.get("text") or "") for part in value if _mapping(part).get("type") == "text")
        return storable(self._transport.hide_secret(value)) if isinstance(value, str) else ""

    def _reported_model(self, data: Mapping[str, Any]) -> str:
        return self._text(data.get("model"))[:200]

    def _read_completion(self, data: Mapping[str, Any], prompt: str, call: Call) -> Completion:
        choices = data.get("choices")
        choice = _mapping(choices[0] if isinstance(choices, list) and choices else None)
        message = _mapping(choice.get("message"))
        refusal = self._text(message.get("refusal"))
        call.reply = self._text(message.get("content")) or refusal
        call.finish_reason = self._text(choice.get("finish_reason"))
        _count_tokens(call, data, prompt)
        if not choice:
            raise JudgingError(_("The endpoint's reply has no choices."))
        if refusal:
            raise JudgingError(f"The model refused: {refusal[:300]}")
        if call.finish_reason == "content_filter":
            raise JudgingError(_("The endpoint's content filter blocked the reply."))
        if call.finish_reason in _BROKEN_OFF:
            raise TransientError(f"The endpoint broke its reply off ({call.finish_reason}).")
        if not message:
            raise JudgingError(f"{self._transport.address} sent a reply that has no chat message.")
        if _was_truncated(call, prompt, is_ollama=data.get("system_fingerprint") == "fp_ollama"):
            raise JudgingError(
                f"The prompt is too long for the model: the server read only {call.prompt_tokens} of about "
                f"{max(estimate_tokens(prompt), call.prompt_tokens + 1)} tokens. Give the model a longer context."
            )
        logprobs = _mapping(choice.get("logprobs")).get("content")
        return Completion(call.reply, call.finish_reason == "length", logprobs if isinstance(logprobs, list) else [])


def chat_to_the_end(client: Client, request: ChatRequest, log: Log) -> Completion:
    """A reply that is cut off gets one more try, with four times the budget."""
    can = client.capabilities
    usual = 4096 if can.long_replies or can.token_limit != "max_tokens" else 1024
    completion = client.chat(replace(request, budget=usual), log)
    if completion.cut_off:
        completion = client.chat(replace(request, budget=4 * usual), log)
        if completion.cut_off:
            raise JudgingError(_("The reply was cut off at the token limit, even with a larger one."))
        client.learn(Capabilities(long_replies=True))
    return completion


def _mapping(value: Any) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}


def _count_tokens(call: Call, data: Mapping[str, Any], prompt: str) -> None:
    usage = _mapping(data.get("usage"))
    read, written = usage.get("prompt_tokens"), usage.get("completion_tokens", 0)
    if isinstance(read, int) and isinstance(written, int) and 0 < read < _MOST_TOKENS and 0 <= written < _MOST_TOKENS:
        call.prompt_tokens, call.completion_tokens = read, written
    else:  # a spending cap must hold without the server's help
        call.prompt_tokens, call.completion_tokens = estimate_tokens(prompt), estimate_tokens(call.reply)
        call.tokens_estimated = True


def _was_truncated(call: Call, prompt: str, *, is_ollama: bool) -> bool:
    """Ollama drops what does not fit without a word. The only sign is the number of tokens that it read."""
    read = call.prompt_tokens
    if call.tokens_estimated or read < 256:  # no context is this small
        return False
    if is_ollama and read >= 2048 and read.bit_count() == 1:  # exactly a context's size
        return True
    return len(prompt) > 2048 and read < 0.9 * fewest_tokens(prompt)


def _read_vectors(data: Mapping[str, Any], count: int) -> list[list[float]]:
    try:
        items = sorted(data["data"], key=lambda item: item.get("index", 0))
        vectors = [[float(number) for number in item["embedding"]] for item in items]
    except (KeyError, TypeError, ValueError, AttributeError):
        vectors = []
    sizes = set(map(len, vectors))
    if len(vectors) != count or len(sizes) != 1 or 0 in sizes or not math.isfinite(sum(map(sum, vectors))):
        raise JudgingError(_("The endpoint did not send one embedding for each text."))
    return vectors
