"""One model at one OpenAI-compatible endpoint. A run's threads share one client."""

import json
import math
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from secrets import token_hex
from typing import Any

from kappadesk.errors import JudgingError
from kappadesk.llm.capabilities import Capabilities, ChatRequest, blamed_capability
from kappadesk.llm.errors import Rejection, TokenLimitError, TransientError
from kappadesk.llm.transport import Transport
from kappadesk.text.language import gettext_noop as _
from kappadesk.text.storable import storable
from kappadesk.text.tokens import estimate_tokens, fewest_tokens

DEFAULT_TIMEOUT = 120.0
_EMBEDDING_BATCH = 32
LONGEST_TEXT = 1_000_000  # characters in a reply's message
_SMALLEST_BUDGET = 32  # tokens; no verdict fits in fewer
_REJECTIONS_BEFORE_PROBE = 3  # in a row and unexplained, from a server that used to answer
_PROBE = "Say OK."
_MOST_TOKENS = 10**9  # a larger count is the server's mistake
_BROKEN_OFF = ("error", "abort", "insufficient_system_resource")  # from gateways, vLLM and DeepSeek


@dataclass
class ModelCall:
    """A request that the model answered, and that was therefore paid for."""

    mode: str  # json_schema, json_object, text or embeddings
    model: str  # as the server reports it, or else as it was asked for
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
    calls: list[ModelCall] = field(default_factory=list)


@dataclass(frozen=True)
class Completion:
    text: str
    cut_off: bool
    logprobs: Sequence[Any]
    calling: Mapping[str, Any] = field(default_factory=dict)  # its `tool_calls`, and what must be sent back with them


class Client:
    def __init__(
        self,
        base_url: str,
        api_key: str,
        model: str,
        *,
        timeout: float = DEFAULT_TIMEOUT,
        capabilities: Capabilities | None = None,
        extra_body: Mapping[str, Any] | None = None,
    ) -> None:
        """`extra_body` holds a server's own fields, which go with every chat request."""
        self.model = model
        self.capabilities = capabilities or Capabilities()
        self._transport = Transport(base_url, api_key, timeout)
        self._lock = threading.Lock()
        self._extra_body = dict(extra_body or {})
        self._has_answered = False
        self._rejections_in_a_row = 0
        self._batch_size = _EMBEDDING_BATCH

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
        guessing = not self._has_answered
        unexplained: Exception | None = None
        while True:
            body = self._extra_body | request.body(self.model, can)
            data, latency_ms = self._post("/chat/completions", body, log)
            if not isinstance(data, Rejection):
                break
            if request.tools and (no_tools := data.tools_error(self.model)):
                raise no_tools
            used = request.uses(can)
            error = data.error(self._transport.address, self.model)
            if blamed := blamed_capability(data, used):
                can = can.without(blamed)
                if unexplained is None:
                    self.learn(can)
                can = can.merge(self.capabilities)
            elif not isinstance(error, JudgingError) or data.blames_the_prompt:
                raise error
            else:
                if unexplained is None and self._may_reject_everything():
                    plainest = ChatRequest([{"role": "user", "content": _PROBE}], temperature=None)
                    self._probe("/chat/completions", self._extra_body | plainest.body(self.model, can), "text", log)
                # The server does not say what it dislikes. Guesses are kept only once one has worked.
                unexplained = unexplained or error
                if not (used and guessing):
                    raise unexplained
                can = can.without(used[0])
        self.learn(can)
        self._has_answered, self._rejections_in_a_row = True, 0
        call = ModelCall(can.mode if request.schema else "text", self._reported_model(data), latency_ms=latency_ms)
        log.calls.append(call)
        return self._read_completion(data, request.text, call)

    def embed(self, texts: Sequence[str], log: Log) -> list[list[float]]:
        """A batch that the server rejects is halved, and a size that worked is kept."""
        vectors: list[list[float]] = []
        size = self._batch_size
        while batch := list(texts[len(vectors) : len(vectors) + size]):
            body = {"model": self.model, "input": batch, "encoding_format": "float"}
            data, latency_ms = self._post("/embeddings", body, log)
            if isinstance(data, Rejection):
                error = data.embedding_error(self._transport.address, self.model)
                if not isinstance(error, JudgingError):
                    raise error
                if size := len(batch) // 2:
                    continue
                if not data.blames_the_prompt and self._may_reject_everything():
                    self._probe("/embeddings", body | {"input": [_PROBE]}, "embeddings", log)
                raise error
            self._has_answered, self._rejections_in_a_row = True, 0
            call = ModelCall("embeddings", self._reported_model(data), latency_ms=latency_ms)
            _count_tokens(call, data, " ".join(batch))
            log.calls.append(call)
            vectors.extend(_read_vectors(data, len(batch)))
        self._batch_size = size
        return vectors

    def _may_reject_everything(self) -> bool:
        """Counts a rejection that names no cause, and says whether to probe the server."""
        self._rejections_in_a_row += 1
        return not self._has_answered or self._rejections_in_a_row >= _REJECTIONS_BEFORE_PROBE

    def _probe(self, path: str, body: Mapping[str, Any], mode: str, log: Log) -> None:
        """Sends a trivial request, to tell a server that rejects one answer from one that rejects all."""
        data, _latency_ms = self._post(path, body, log)
        if isinstance(data, Rejection):
            raise data.probe_error(self._transport.address, self.model)
        self._rejections_in_a_row = 0
        log.calls.append(ModelCall(mode, self._reported_model(data)))
        _count_tokens(log.calls[-1], data, _PROBE)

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
        return self._text(data.get("model")).strip()[:200] or self.model

    def _read_completion(self, data: Mapping[str, Any], prompt: str, call: ModelCall) -> Completion:
        choices = data.get("choices")
        choice = _mapping(choices[0] if isinstance(choices, list) and choices else None)
        message = _mapping(choice.get("message"))
        refusal = self._text(message.get("refusal"))
        call.reply = self._text(message.get("content")) or refusal
        call.finish_reason = self._text(choice.get("finish_reason"))[:200]
        _count_tokens(call, data, prompt)
        if len(call.reply) > LONGEST_TEXT:
            call.reply = call.reply[:2000]
            raise JudgingError(_("The reply is longer than a million characters."))
        if not choice:
            raise JudgingError(_("The endpoint's reply has no choices."))
        if refusal:
            raise JudgingError(_("The model refused: %(reply)s") % {"reply": refusal[:300]})
        if call.finish_reason == "content_filter":
            raise JudgingError(_("The endpoint's content filter blocked the reply."))
        if call.finish_reason in _BROKEN_OFF:
            raise TransientError(f"The endpoint broke its reply off ({call.finish_reason}).")
        if not message:
            raise JudgingError(
                _("%(address)s sent a reply that has no chat message.") % {"address": self._transport.address}
            )
        if _was_truncated(call, prompt, is_ollama=data.get("system_fingerprint") == "fp_ollama"):
            raise JudgingError(
                f"The prompt is too long for the model: the server read only {call.prompt_tokens} of about "
                f"{max(estimate_tokens(prompt), call.prompt_tokens + 1)} tokens. Give the model a longer context."
            )
        logprobs = _mapping(choice.get("logprobs")).get("content")
        logprobs = logprobs if isinstance(logprobs, list) else []
        return Completion(call.reply, call.finish_reason == "length", logprobs, self._calling(message))

    def _calling(self, message: Mapping[str, Any]) -> dict[str, Any]:
        """Calls in the standard form. Other fields stay, since Gemini and DeepSeek want their reasoning back."""
        given = message.get("tool_calls")
        calls = []
        for call in map(_mapping, given if isinstance(given, list) else ()):
            name, arguments = (_mapping(call.get("function")).get(key) for key in ("name", "arguments"))
            arguments = arguments if isinstance(arguments, str) else json.dumps(arguments or {})
            function = {"name": self._text(name), "arguments": self._text(arguments)}
            calls.append({**call, "id": call.get("id") or token_hex(8), "type": "function", "function": function})
        reasoning = {key: message[key] for key in ("reasoning_content", "reasoning_details") if message.get(key)}
        return {"tool_calls": calls, **reasoning} if calls else {}


def chat_to_the_end(client: Client, request: ChatRequest, log: Log) -> Completion:
    """A reply that is cut off gets one more try, with four times the budget."""
    can = client.capabilities
    usual = 4096 if can.long_replies or can.token_limit != "max_tokens" else 1024
    completion = _chat_within_context(client, request, usual, log)
    if completion.cut_off:
        completion = _chat_within_context(client, request, 4 * usual, log)
        if completion.cut_off:
            raise JudgingError(_("The reply was cut off at the token limit, even with a larger one."))
        client.learn(Capabilities(long_replies=True))
    return completion


def _chat_within_context(client: Client, request: ChatRequest, budget: int, log: Log) -> Completion:
    """Lowers the budget until it fits beside the prompt. At least by half: vLLM may count only part of a prompt."""
    while True:
        try:
            return client.chat(replace(request, budget=budget), log)
        except TokenLimitError as error:
            budget = budget // 2 if error.room is None else min(budget // 2, error.room)
            if budget < _SMALLEST_BUDGET:
                raise


def _mapping(value: Any) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}


def _count_tokens(call: ModelCall, data: Mapping[str, Any], prompt: str) -> None:
    usage = _mapping(data.get("usage"))
    read, written, total = (_count(usage.get(f"{name}_tokens")) for name in ("prompt", "completion", "total"))
    if read and (written is not None or total is not None or call.mode == "embeddings"):
        # Some servers count reasoning, which is billed as output, in the total alone.
        call.prompt_tokens, call.completion_tokens = read, max(written or 0, (total or 0) - read)
    else:  # a spending cap must hold without the server's help
        call.prompt_tokens, call.completion_tokens = estimate_tokens(prompt), estimate_tokens(call.reply)
        call.tokens_estimated = True


def _count(value: Any) -> int | None:
    return value if isinstance(value, int) and 0 <= value < _MOST_TOKENS else None


def _was_truncated(call: ModelCall, prompt: str, *, is_ollama: bool) -> bool:
    """Ollama drops what does not fit without a word. The only sign is the number of tokens that it read."""
    read = call.prompt_tokens
    if call.tokens_estimated or read < 256:  # no context is this small
        return False
    contexts = read, read + 1, 2 * (read - 2)  # by version, it keeps all of a context, one token less, or half and two
    if is_ollama and any(size >= 2048 and size.bit_count() == 1 for size in contexts):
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
